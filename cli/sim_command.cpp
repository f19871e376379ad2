#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "support/interrupt.h"
#include "workflows/shards/job_facts.h"

namespace verilane::cli {
namespace {

class StandardStreams final : public Console {
 public:
  explicit StandardStreams(Terminal& terminal) : terminal_(terminal) {}

  void print(std::string_view text) override { out_.write(text); }
  void flush() override { out_.commit(); }
  void note(const Diagnostic& diagnostic) override { terminal_.note(diagnostic); }
  void display(std::string_view text) override { terminal_.display(text); }
  Progress begin_run(std::string_view backend, double lanes) override {
    return terminal_.begin_run(backend, lanes);
  }
  void tally(uint64_t passed, uint64_t failing) override { terminal_.tally(passed, failing); }
  void end_run() override { terminal_.end_run(); }

 private:
  Terminal& terminal_;
  OutputFile out_;
};

std::string verdict_line(const SimEnd& end) {
  return fmt::format("{}: {}", end.verdict == Verdict::TimedOut ? "timed out" : verdict_name(end.verdict),
                     end.cause());
}

std::string sim_summary(const Arguments& arguments, const SimResult& result) {
  const Effort& effort = result.effort;
  std::string text = fmt::format("ran {} on {} in {:.3f} s{}\n", counted(effort.lanes, "lane"),
                                 backend_name(effort.backend), effort.stats.pipeline_seconds,
                                 result.is_interrupted ? ", and was interrupted"
                                 : result.cut_short    ? ", and stopped at --max-failures"
                                                       : "");
  text += coverage_summary(result.coverage, !result.cut_short && !arguments.setup.shard);
  for (const auto& [lanes, end] : result.groups) {
    std::vector<std::string> more = {"--lane", std::to_string(end.lane)};
    if (is_reference(effort.backend))
      more.insert(more.end(), {"--backend", std::string(backend_name(effort.backend))});
    if (!is_reference(effort.backend))
      more.insert(more.end(), {"--vcd", fmt::format("lane{}.vcd", end.lane)});
    text += fmt::format(
        "{}\n{}  {}; first at {} in lane {}{}\n  {}\n", verdict_line(end), message_lines(end.message),
        counted(lanes, "lane"), time_text(end.time, result.precision), end.lane,
        end.test.empty() ? "" : fmt::format(" ({})", end.test), replay_command(arguments.words, more));
  }
  return text + fmt::format("{} passed, {} failed, {} timed out\n", result.count(Verdict::Passed),
                            result.count(Verdict::Failed), result.count(Verdict::TimedOut));
}

}  // namespace

Status show_sim(Invocation& call, const SimResult& result) {
  if (const std::optional<SimEnd>& end = result.alone)
    call.terminal.display(
        fmt::format("{}{}, at {}\n{}", coverage_summary(result.coverage, !call.arguments.sim.lane),
                    verdict_line(*end), time_text(end->time, result.precision), message_lines(end->message)));
  else
    print(sim_summary(call.arguments, result));
  return result.failing() == 0 ? Status::Success : Status::DesignFailed;
}

Status sim_command(Invocation& call) {
  const Testbench bench = call.open_testbench();
  const SimOptions& options = call.arguments.sim;
  call.claim_results([&] { return job_facts(bench, options); });
  StandardStreams streams(call.terminal);
  const SimResult result = sim(bench, options, streams);
  streams.flush();
  if (result.is_interrupted && !SimPlan(bench, options).is_alone())
    print(sim_summary(call.arguments, result));
  end_if_interrupted();
  if (!result.errors.empty()) {
    if (result.effort.lanes != 0) print(sim_summary(call.arguments, result));
    for (const Diagnostic& error : std::span(result.errors).first(result.errors.size() - 1))
      call.terminal.note(error);
    throw Error(Fault::Input, result.errors.back());
  }
  save_coverage(result.coverage, options.coverage, result.top, call.arguments.words);
  call.report(result);
  return show_sim(call, result);
}

}  // namespace verilane::cli
