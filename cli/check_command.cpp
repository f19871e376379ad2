#include <fmt/format.h>

#include "cli/commands.h"

namespace verilane::cli {
namespace {

std::string describe_sample(const Sample& sample, const Effort& job) {
  if (sample.lanes() == job.lanes && sample.cycles == job.cycles) return "the whole run";
  std::vector<std::string> ranges;
  for (const auto& [first, count] : sample.ranges)
    ranges.push_back(count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1));
  return fmt::format("a sample: cycles 0-{} of lane{} {}", sample.cycles - 1, sample.lanes() == 1 ? "" : "s",
                     fmt::join(ranges, ", "));
}

std::string agreement(const CheckResult& result) {
  std::string text;
  std::vector<std::string_view> agreeing;
  for (const Contender& contender : result.contenders) {
    if (contender.dropped && contender.rows == 0) continue;
    text += fmt::format("{:10} {} compared, from {}", backend_name(contender.kind),
                        counted(contender.rows, "row"), describe_sample(contender.sample, result.effort));
    if (contender.unknown_bits > 0)
      text += fmt::format("; {} skipped", counted(contender.unknown_bits, "x bit"));
    text += '\n';
    if (contender.known_bits > 0) agreeing.push_back(backend_name(contender.kind));
  }
  return text + fmt::format("{} agree\n", fmt::join(agreeing, ", "));
}

std::string difference(const Mismatch& mismatch) {
  std::string text = fmt::format("mismatch in lane {}, cycle {}: {}\n", mismatch.lane, mismatch.cycle,
                                 mismatch.signal.empty() ? "the lane's end" : mismatch.signal);
  for (const auto& [backend, value] : mismatch.values)
    text += fmt::format("  {:10} {}\n", backend_name(backend), value);
  return text;
}

std::string account(const BenchCheckResult& result) {
  std::string text;
  if (const std::optional<BenchCheckResult::Difference>& found = result.difference) {
    text = fmt::format("mismatch in lane {}: {}\n", found->lane, found->what);
    for (const auto& [backend, value] : found->values)
      text += fmt::format("  {:10} {}\n", backend_name(backend), value);
    return text;
  }
  std::vector<std::string_view> agreeing;
  for (const auto& [kind, lanes, skipped] : result.entrants) {
    text += fmt::format("{:10} {} compared{}{}\n", backend_name(kind), counted(lanes, "lane"),
                        skipped.empty() ? "" : ": ", skipped);
    if (lanes != 0) agreeing.push_back(backend_name(kind));
  }
  return text + fmt::format("{} agree\n", fmt::join(agreeing, ", "));
}

}  // namespace

Status show_check(Invocation& call, const CheckResult& result) {
  print(result.mismatch ? difference(*result.mismatch) : agreement(result));
  for (const Diagnostic& note : result.explanations) call.terminal.note(note);
  return result.mismatch ? Status::DesignFailed : Status::Success;
}

Status check_command(Invocation& call) {
  if (const std::optional<Testbench> bench = call.open_any_testbench()) {
    const BenchCheckResult result =
        check_bench(*bench, call.arguments.sim, call.arguments.check, call.terminal);
    call.report(result);
    print(account(result));
    if (result.difference && result.difference->values.back().first == BackendKind::Icarus &&
        !call.arguments.four_state)
      call.terminal.note({Severity::Note, "two-state", "", "Icarus keeps x and z, which read as 0 here", "",
                          "add --four-state"});
    return result.difference ? Status::DesignFailed : Status::Success;
  }
  const CheckResult result =
      check(call.open_design(), call.arguments.setup, call.arguments.check, call.terminal);
  call.report(result);
  return show_check(call, result);
}

}  // namespace verilane::cli
