#include <fmt/core.h>

#include "cli/commands.h"

namespace verilane::cli {
namespace {

std::string summary(const RunResult& result) {
  const Effort& effort = result.effort;
  return fmt::format("ran {} for {} on {} in {:.3f} s\n", counted(effort.lanes, "lane"),
                     counted(effort.cycles, "cycle"), backend_name(effort.backend),
                     effort.stats.pipeline_seconds);
}

}  // namespace

Status run_command(Invocation& call) {
  const Setup& setup = call.arguments.setup;
  const RunFiles& files = call.arguments.files;
  const bool generated = setup.stimulus.random || setup.stimulus.exhaustive;
  call.record_as_run_does();
  const RunResult result = run(call.open_design(), setup, files, call.terminal);
  call.report(result);
  if (generated && setup.stimulus.record) std::fputs(summary(result).c_str(), stderr);
  if (!setup.stimulus.record) print(summary(result));
  if (result.timed_out == 0) return Status::Success;
  call.terminal.note({Severity::Error, "timed-out", "",
                      fmt::format("{} never met --until", counted(result.timed_out, "lane"))});
  return Status::DesignFailed;
}

}  // namespace verilane::cli
