#include <algorithm>
#include <utility>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/result_paths.h"
#include "workflows/shards/merge.h"

namespace verilane::cli {
namespace {

/// Without the mark, the line would write over the results of the shard that it was taken from.
std::string rerun_line(const std::vector<std::string>& words, const Shard& shard) {
  const auto has_mark = [](const std::string& word) { return word.find(kShardMark) != std::string::npos; };
  return std::ranges::any_of(words, has_mark) ? shard_command(words, shard.text()) : "";
}

/// `--out` stands for the option that wrote the results that were named, if it has their ending.
void redirect_out(Arguments& arguments, const GatheredShard& shard) {
  RunOptions& run = arguments.run;
  const ResultFile& named = shard.files[0];
  if (shard.named != 1 || run.rows.empty() || run.rows.extension() != fs::path(named.path).extension())
    return;
  if (named.kind == ResultKind::Coverage) run.coverage.files.push_back(std::exchange(run.rows, {}));
  if (named.kind == ResultKind::Summary && run.summary.empty()) run.summary.swap(run.rows);
  if (named.kind == ResultKind::Junit && run.junit.empty()) run.junit.swap(run.rows);
  if (named.kind == ResultKind::Report && arguments.report.empty()) arguments.report.swap(run.rows);
}

MergeOptions options_for(const Arguments& arguments, const GatheredShard& shard) {
  const RunOptions& run = arguments.run;
  MergeOptions options{run.rows, run.summary, run.junit, run.coverage};
  const bool asks_nothing = arguments.words.size() == 1 + arguments.design.size();
  for (const ResultFile& file : std::span(shard.files).first(shard.named))
    if (asks_nothing &&
        (file.kind == ResultKind::Rows || (file.kind == ResultKind::Summary && !options.printed)))
      options.printed = file.kind;
  return options;
}

/// Prints what the one run would have, which depends on its options.
Status show_as_one_run(const ShardRecord& whole, const MergeOptions& options) {
  Invocation call;
  Arguments& arguments = call.arguments;
  arguments.words = whole.words;
  static_cast<void>(parse_options(all_syntaxes(arguments), arguments.words));
  arguments.run.rows = options.rows;
  arguments.setup.stimulus.record = options.printed || !options.rows.empty();
  if (const auto* result = std::get_if<RunResult>(&whole.outcome)) return show_run(call, *result);
  if (const auto* result = std::get_if<SimResult>(&whole.outcome))
    return options.printed ? (result->failing() == 0 ? Status::Success : Status::DesignFailed)
                           : show_sim(call, *result);
  if (const auto* result = std::get_if<EquivResult>(&whole.outcome)) return show_equiv(call, *result);
  return options.printed ? Status::Success : show_faults(call, std::get<FaultResult>(whole.outcome));
}

/// Files in Verilator's format that no shard wrote come from separate runs.
bool names_runs(std::span<const std::string> results) {
  return std::ranges::all_of(results, is_coverage_data) &&
         std::ranges::none_of(
             results, [](const std::string& path) { return fs::exists(path + std::string(kRecordEnding)); });
}

Status merge_runs(Invocation& call) {
  Arguments& arguments = call.arguments;
  RunOptions& run = arguments.run;
  if (!run.summary.empty() || !run.junit.empty() || !arguments.report.empty())
    throw input_error("conflicting-options", "", "coverage files with no shard records give only coverage");
  protect_inputs(call.arguments, {arguments.design.begin(), arguments.design.end()});
  if (!run.rows.empty()) run.coverage.files.push_back(run.rows);
  Coverage coverage = read_coverage_data(arguments.design);
  prepare_merged(coverage, run.coverage);
  save_coverage(coverage, run.coverage, counted(arguments.design.size(), "run"), arguments.words);
  print(coverage_summary(coverage, false));
  return Status::Success;
}

}  // namespace

Status merge_command(Invocation& call) {
  Arguments& arguments = call.arguments;
  if (arguments.design.empty())
    throw input_error("bad-usage", "", "no results were given", "name one of each shard, as in part*.csv");
  if (names_runs(arguments.design)) return merge_runs(call);
  const ShardSet set(arguments.design, rerun_line);
  std::vector<fs::path> inputs;
  for (const GatheredShard& shard : set.shards())
    for (const ResultFile& file : shard.files)
      inputs.insert(inputs.end(), {file.path, file.path + std::string(kRecordEnding)});
  protect_inputs(call.arguments, inputs);
  redirect_out(arguments, set.shards()[0]);

  std::optional<OutputFile> report;
  if (!arguments.report.empty()) report.emplace(arguments.report);
  const MergeOptions options = options_for(arguments, set.shards()[0]);
  const ShardRecord whole = merge_shards(set, options);
  std::visit(
      [&](const auto& result) {
        if constexpr (requires { result.coverage.points; })
          save_coverage(result.coverage, options.coverage, result.top, whole.words);
      },
      whole.outcome);
  if (report) {
    const ProgramTimes times{whole.elaborate_seconds, whole.program_seconds};
    report->write(std::visit([&](const auto& result) { return to_json(result, times); }, whole.outcome));
    report->commit();
  }
  return show_as_one_run(whole, options);
}

}  // namespace verilane::cli
