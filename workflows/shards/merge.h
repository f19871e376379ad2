#pragma once
#include "workflows/shards/gather.h"
#include "workflows/shards/record.h"

namespace verilane {

/// Makes `whole`, which holds the shards so far, what one run of their lanes and those of `next` gives. Each
/// time is the longest of any shard's. Throws the input error `bad-shard` at `where` if the two do not fit.
void add_outcome(ShardRecord& whole, const ShardRecord& next, const std::string& where);

/// What `merge` is asked for. An empty path asks for nothing.
struct MergeOptions {
  fs::path rows;  ///< `.npz` or CSV, as the shards wrote them.
  fs::path summary;
  fs::path junit;
  CoverageOptions coverage;           ///< The caller writes its files.
  std::optional<ResultKind> printed;  ///< The CSV files to join on standard output.
};

/// Refuses what the options ask of it in vain, and takes out what they exclude.
void prepare_merged(Coverage& coverage, const CoverageOptions& options);

/// Writes the files that one run of the whole job would have, and gives that run's record. It reads one shard
/// at a time, and writes nothing until it has checked all that it needs.
[[nodiscard]] ShardRecord merge_shards(const ShardSet& set, const MergeOptions& options);

}  // namespace verilane
