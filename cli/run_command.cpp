#include <fmt/core.h>

#include <algorithm>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "workflows/shards/job_facts.h"

namespace verilane::cli {
namespace {

/// A waveform of more cycles than this is slow to write and to view, so only the last are suggested.
constexpr uint64_t kLongestWaveform = 10000;

std::string replay(const Arguments& arguments, const LaneEnd& end) {
  std::vector<std::string> more = {"--lane", std::to_string(end.lane), "--no-rows", "--vcd",
                                   fmt::format("lane{}.vcd", end.lane)};
  if (end.cycle >= kLongestWaveform)
    more.insert(more.end(),
                {"--vcd-window", fmt::format("{}:{}", end.cycle + 1 - kLongestWaveform, end.cycle)});
  if (const std::optional<BackendKind> backend = arguments.setup.backend; backend && is_reference(*backend))
    more.insert(more.end(), {"--backend", std::string(backend_name(*backend))});
  return replay_command(arguments.words, more);
}

std::string describe_group(const Arguments& arguments, const Verdicts& verdicts, const EndGroup& group) {
  const LaneEnd& end = group.earliest;
  const std::string where = verdicts.where(end);
  const std::string title = end.ending ? fmt::format("{}: {}{}{}", verdict_name(end.verdict),
                                                     verdicts.reason(end), where.empty() ? "" : " at ", where)
                                       : "timed out: --until was never met";
  const std::string text = fmt::format("{}\n  {}; first in cycle {} of lane {}\n", title,
                                       counted(group.lanes, "lane"), end.cycle, end.lane);
  const std::string command =
      end.verdict == Verdict::Discarded ? "" : fmt::format("  {}\n", replay(arguments, end));
  return text + command + message_lines(end.message.empty() ? "" : "message: " + end.message);
}

std::string summary(const Arguments& arguments, const RunResult& result) {
  const Effort& effort = result.effort;
  const Verdicts& verdicts = result.verdicts;
  std::string text =
      fmt::format("ran {} for {} on {} in {:.3f} s{}\n", counted(effort.lanes, "lane"),
                  counted(effort.cycles, "cycle"), backend_name(effort.backend),
                  effort.stats.pipeline_seconds, result.cut_short ? ", and stopped at --max-failures" : "");
  text += fmt::format("{} and {} active\n", counted(result.assertions, "assertion"),
                      counted(result.assumptions, "assumption"));
  text += coverage_summary(result.coverage, !result.cut_short && !arguments.setup.shard);
  if (verdicts.endings.empty()) return text;
  for (const EndGroup& group : verdicts.groups) text += describe_group(arguments, verdicts, group);
  return text + fmt::format("{} passed, {} failed, {} discarded, {} timed out\n",
                            verdicts.count(Verdict::Passed), verdicts.count(Verdict::Failed),
                            verdicts.count(Verdict::Discarded), verdicts.count(Verdict::TimedOut));
}

}  // namespace

Status show_run(Invocation& call, const RunResult& result) {
  const Arguments& arguments = call.arguments;
  const StimulusOptions& stimulus = arguments.setup.stimulus;
  if (stimulus.random || stimulus.exhaustive || !stimulus.record || !result.verdicts.endings.empty() ||
      result.coverage.is_counted) {
    if (stimulus.record && arguments.run.rows.empty()) {
      call.terminal.display(summary(arguments, result));
    } else {
      print(summary(arguments, result));
    }
  }
  if (!arguments.setup.shard && result.verdicts.count(Verdict::Discarded) == result.effort.lanes)
    call.terminal.note({Severity::Warning, "all-discarded", "",
                        "every lane broke an assumption, so none passed", "",
                        "constrain the inputs with --range, --weight or a test bench"});
  return result.verdicts.failing() == 0 ? Status::Success : Status::DesignFailed;
}

Status run_command(Invocation& call) {
  call.record_as_run_does();
  const Arguments& arguments = call.arguments;
  const Design design = call.open_design();
  call.claim_results([&] { return job_facts(design, arguments.setup, arguments.run); },
                     arguments.setup.stimulus.record && arguments.run.rows.empty());
  const RunResult result = run(design, arguments.setup, arguments.run, call.terminal);
  save_coverage(result.coverage, arguments.run.coverage, result.top, arguments.words);
  call.report(result);
  return show_run(call, result);
}

}  // namespace verilane::cli
