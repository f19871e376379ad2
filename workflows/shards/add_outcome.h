#pragma once
#include "workflows/shards/record.h"

namespace verilane {

/// Makes `whole`, which holds the shards so far, what one run of their lanes and those of `next` gives. Each
/// time is the longest of any shard's. Throws the input error `bad-shard` at `where` if the two do not fit.
void add_outcome(ShardRecord& whole, const ShardRecord& next, const std::string& where);

}  // namespace verilane
