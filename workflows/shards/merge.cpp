#include "workflows/shards/merge.h"

#include "workflows/shards/add_outcome.h"
#include "workflows/shards/join_files.h"

namespace verilane {

ShardRecord merge_shards(const ShardSet& set, const MergeOptions& options) {
  std::optional<ShardRecord> whole;
  std::vector<bool> has_lanes;
  for (const GatheredShard& shard : set.shards()) {
    ShardRecord record = parse_record(read_file(shard.record), shard.record);
    has_lanes.push_back(
        std::visit([](const auto& result) { return result.effort.lanes > 0; }, record.outcome));
    if (whole) add_outcome(*whole, record, shard.record);
    if (!whole) whole = std::move(record);
  }
  const auto* run = std::get_if<RunResult>(&whole->outcome);
  if (run == nullptr && !options.junit.empty())
    throw input_error("conflicting-options", "--junit", "only the shards of a run have test cases");
  if (!options.coverage.empty() && (run == nullptr || run->coverage.empty()))
    throw input_error("conflicting-options", "--coverage", "the shards were run without --coverage");

  // Each step waits until all have found their files.
  std::vector<std::function<void()>> steps;
  const auto add_csv = [&](ResultKind kind, const fs::path& path) {
    steps.emplace_back([path, parts = set.files_of(kind)] {
      OutputFile file = path.empty() ? OutputFile() : OutputFile(path);
      join_csv(parts, file);
    });
  };
  if (names_npz(options.rows)) {
    std::vector<fs::path> parts;
    for (size_t i = 0; const fs::path& part : set.files_of(ResultKind::Arrays))
      if (has_lanes[i++]) parts.push_back(part);
    steps.emplace_back([&options, parts] { join_npz(parts, options.rows); });
  } else if (!options.rows.empty()) {
    add_csv(ResultKind::Rows, options.rows);
  }
  if (options.printed) add_csv(*options.printed, "");
  if (!options.summary.empty()) add_csv(ResultKind::Summary, options.summary);
  if (!options.junit.empty())
    steps.emplace_back([&, parts = set.files_of(ResultKind::Junit)] {
      OutputFile file(options.junit);
      join_junit(parts, run->top, run->verdicts, file);
    });
  for (const auto& step : steps) step();
  for (const fs::path& path : options.coverage) write_coverage(path, run->coverage, run->top);
  return std::move(*whole);
}

}  // namespace verilane
