#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/commands.h"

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
  void end_run() override { terminal_.end_run(); }

 private:
  Terminal& terminal_;
  OutputFile out_;
};

std::string verdict_line(const SimEnd& end) {
  return fmt::format("{}: {}", end.verdict == Verdict::TimedOut ? "timed out" : verdict_name(end.verdict),
                     end.cause());
}

std::string sim_summary(const Arguments& arguments, const Testbench& bench, const SimResult& result) {
  std::string text = fmt::format("ran {} on interp in {:.3f} s{}\n", counted(result.lanes, "lane"),
                                 result.seconds, result.cut_short ? ", and stopped at --max-failures" : "");
  for (const auto& [lanes, end] : result.groups)
    text += fmt::format("{}\n{}  {}; first at {} in lane {}{}\n  {}\n", verdict_line(end),
                        message_lines(end.message), counted(lanes, "lane"), bench.time_text(end.time),
                        end.lane, end.test.empty() ? "" : fmt::format(" ({})", end.test),
                        replay_command(arguments.words, {"--lane", std::to_string(end.lane)}));
  return text + fmt::format("{} passed, {} failed, {} timed out\n", result.count(Verdict::Passed),
                            result.count(Verdict::Failed), result.count(Verdict::TimedOut));
}

}  // namespace

Status sim_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (const BackendKind backend = arguments.setup.backend.value_or(BackendKind::Interp);
      backend != BackendKind::Interp)
    throw input_error("bad-option", "--backend", fmt::format("sim does not run on {}", backend_name(backend)),
                      "use interp");
  const Testbench bench = call.open_testbench();
  StandardStreams streams(call.terminal);
  const SimResult result = sim(bench, arguments.sim, streams);
  streams.flush();
  call.report(result);
  if (const std::optional<SimEnd>& end = result.alone)
    call.terminal.display(fmt::format("{}, at {}\n{}", verdict_line(*end), bench.time_text(end->time),
                                      message_lines(end->message)));
  else
    print(sim_summary(arguments, bench, result));
  return result.failing() == 0 ? Status::Success : Status::DesignFailed;
}

}  // namespace verilane::cli
