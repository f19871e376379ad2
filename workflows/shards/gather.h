#pragma once
#include "workflows/shards/record.h"

namespace verilane {

/// One shard's files, as far as they are known.
struct GatheredShard {
  std::string record;
  std::vector<ResultFile> files;  ///< With paths that can be opened. Those that were named come first.
  size_t named = 0;               ///< How many those are. Their contents have been checked.
};

/// A line to paste into a shell, that runs a shard of the job that the command line `words` was part of.
/// Empty if there is none to suggest.
using RerunLine = std::function<std::string(const std::vector<std::string>& words, const Shard& shard)>;

/// Every shard of one job, from results or records that are named in any order. Each error names the shards
/// at fault: `mismatched-shard`, `repeated-shard`, `missing-shard`, or `bad-shard` for a file that is
/// damaged.
class ShardSet {
 public:
  ShardSet(std::span<const std::string> names, RerunLine rerun_line);

  /// In order.
  [[nodiscard]] const std::vector<GatheredShard>& shards() const { return shards_; }
  /// Each shard's file of a kind that is joined, whether or not it was named, with its contents checked.
  [[nodiscard]] std::vector<fs::path> files_of(ResultKind kind) const;

 private:
  /// Adds how to run the shards with those indices again.
  [[nodiscard]] Error with_rerun(const Error& error, const std::vector<uint64_t>& indices,
                                 std::string detail) const;

  RerunLine rerun_line_;
  std::vector<std::string> words_;
  std::vector<GatheredShard> shards_;
};

}  // namespace verilane
