#include "workflows/shards/merge.h"

#include <algorithm>

#include "workflows/shards/join_files.h"

namespace verilane {
namespace {

void keep_longest(double& seconds, double other) { seconds = std::max(seconds, other); }

template <size_t Size>
void add_counts(std::array<uint64_t, Size>& sums, const std::array<uint64_t, Size>& more) {
  for (size_t i = 0; i < Size; ++i) sums.at(i) += more.at(i);
}

void add_effort(Effort& whole, const Effort& next) {
  if (whole.lanes == 0) whole.backend = next.backend;
  whole.lanes += next.lanes;
  whole.stats.lane_cycles += next.stats.lane_cycles;
  for (const auto seconds : {&RunStats::compile_seconds, &RunStats::generate_seconds,
                             &RunStats::compute_seconds, &RunStats::pipeline_seconds})
    keep_longest(whole.stats.*seconds, next.stats.*seconds);
}

void add_verdicts(Verdicts& whole, const Verdicts& next) {
  add_counts(whole.counts, next.counts);
  const auto order = [](const EndGroup& group) { return group.earliest.ending.value_or(SIZE_MAX); };
  for (const EndGroup& group : next.groups) {
    const auto at = std::ranges::lower_bound(whole.groups, order(group), {}, order);
    if (at == whole.groups.end() || order(*at) != order(group)) {
      whole.groups.insert(at, group);
      continue;
    }
    at->lanes += group.lanes;
    if (group.earliest.cycle < at->earliest.cycle) at->earliest = group.earliest;
  }
  for (const LaneEnd& end : next.failures)
    if (whole.failures.size() < Verdicts::kMostListed) whole.failures.push_back(end);
}

// Each of these says whether the two fit together.

bool add_result(RunResult& whole, const RunResult& next) {
  if (whole.verdicts.endings.size() != next.verdicts.endings.size() ||
      whole.coverage.points.size() != next.coverage.points.size())
    return false;
  add_effort(whole.effort, next.effort);
  keep_longest(whole.prepare_seconds, next.prepare_seconds);
  add_verdicts(whole.verdicts, next.verdicts);
  whole.coverage.sums.add(next.coverage.sums);
  return true;
}

bool add_result(EquivResult& whole, EquivResult next) {
  if (whole.counterexample) next.effort.stats.lane_cycles = 0;
  add_effort(whole.effort, next.effort);
  if (!whole.counterexample) whole.counterexample = next.counterexample;
  whole.vectors = whole.counterexample ? 0 : whole.vectors + next.vectors;
  return true;
}

bool add_result(FaultResult& whole, const FaultResult& next) {
  add_effort(whole.effort, next.effort);
  add_counts(whole.totals, next.totals);
  for (const auto& [name, counts] : next.by_site) add_counts(whole.by_site[name], counts);
  for (const auto& [name, counts] : next.by_module) add_counts(whole.by_module[name], counts);
  if (whole.first_harmful.empty()) whole.first_harmful = next.first_harmful;
  return true;
}

bool add_result(SimResult& whole, const SimResult& next) {
  // A shard that was cut short may have no points.
  if (whole.coverage.points.size() != next.coverage.points.size() && !whole.cut_short && !next.cut_short)
    return false;
  if (whole.coverage.points.size() == next.coverage.points.size())
    whole.coverage.sums.add(next.coverage.sums);
  add_effort(whole.effort, next.effort);
  add_counts(whole.counts, next.counts);
  whole.cut_short |= next.cut_short;
  for (const SimGroup& group : next.groups) whole.add(group);
  for (const SimEnd& end : next.failures)
    if (whole.failures.size() < SimResult::kMostListed) whole.failures.push_back(end);
  return true;
}

}  // namespace

void add_outcome(ShardRecord& whole, const ShardRecord& next, const std::string& where) {
  keep_longest(whole.elaborate_seconds, next.elaborate_seconds);
  keep_longest(whole.program_seconds, next.program_seconds);
  const auto add = [&]<class Result>(Result& result) {
    const Result* more = std::get_if<Result>(&next.outcome);
    return more != nullptr && add_result(result, *more);
  };
  if (!std::visit(add, whole.outcome))
    throw input_error("bad-shard", where, "the record does not fit those of the shards before it");
}

void prepare_merged(Coverage& coverage, const CoverageOptions& options) {
  options.check();
  if (!options.lcov.empty() && std::ranges::none_of(coverage.points, &Point::is_code))
    throw input_error("conflicting-options", "--lcov", "no line or branch was counted",
                      "run with --coverage-kinds line,branch");
  if (!options.exclusions.empty()) coverage.exclude(options.exclusions);
}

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
  auto* run = std::get_if<RunResult>(&whole->outcome);
  auto* sim = std::get_if<SimResult>(&whole->outcome);
  if (run == nullptr && sim == nullptr && !options.junit.empty())
    throw input_error("conflicting-options", "--junit", "only the shards of run and sim have test cases");
  Coverage* coverage = run != nullptr ? &run->coverage : sim != nullptr ? &sim->coverage : nullptr;
  if (options.coverage.is_wanted() && (coverage == nullptr || !coverage->is_counted))
    throw input_error("conflicting-options", "--coverage", "the shards were run without --coverage");
  if (coverage != nullptr) prepare_merged(*coverage, options.coverage);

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
      join_junit(parts, sim != nullptr ? sim->top : run->top,
                 sim != nullptr ? Verdicts{.counts = sim->counts} : run->verdicts, file);
    });
  for (const auto& step : steps) step();
  return std::move(*whole);
}

}  // namespace verilane
