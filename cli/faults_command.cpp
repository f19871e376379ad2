#include <fmt/format.h>

#include <algorithm>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "workflows/shards/job_facts.h"

namespace verilane::cli {
namespace {

std::string table(std::string_view title, const std::map<std::string, OutcomeCounts>& rows) {
  size_t width = title.size();
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string text = fmt::format("{:{}} {:>9}\n", title, width, fmt::join(kFaultOutcomeNames, " "));
  for (const auto& [name, counts] : rows)
    text += fmt::format("{:{}} {:>9}\n", name, width, fmt::join(counts, " "));
  return text + '\n';
}

std::string totals(const FaultResult& result) {
  std::vector<std::string> parts;
  parts.reserve(result.totals.size());
  for (size_t i = 0; i < result.totals.size(); ++i)
    parts.push_back(fmt::format("{} {}", result.totals.at(i), kFaultOutcomeNames.at(i)));
  return fmt::format(
      "{}{}: {}\n", counted(result.effort.lanes, "fault"),
      result.effort.lanes < result.population ? fmt::format(" drawn from {}", result.population) : "",
      fmt::join(parts, ", "));
}

std::string replay_hint(const Arguments& arguments, const FaultResult& result) {
  if (result.first_harmful.empty()) return "";
  if (!has_stimulus(arguments.words))
    return fmt::format(
        "to see the first that the bench missed:\n  {}\n",
        replay_command(arguments.words, {"--fault", result.first_harmful, "--vcd", "fault.vcd"}));
  return fmt::format(
      "to see the first that did harm:\n  {}\n",
      replay_command(arguments.words, {"--fault", result.first_harmful, "--no-rows", "--vcd", "fault.vcd"}));
}

}  // namespace

Status show_faults(Invocation& call, const FaultResult& result) {
  print(table("site", result.by_site) + table("module", result.by_module) + totals(result) +
        replay_hint(call.arguments, result));
  return Status::Success;
}

Status faults_command(Invocation& call) {
  const Arguments& arguments = call.arguments;
  FaultResult result;
  if (std::optional<Testbench> bench = call.open_any_testbench()) {
    call.claim_results([&] { return job_facts(*bench, arguments.sim, arguments.faults); });
    result = inject_faults(std::move(*bench), arguments.sim, arguments.faults, call.terminal);
  } else {
    const Design design = call.open_design();
    call.claim_results([&] { return job_facts(design, arguments.setup, arguments.faults); });
    result = inject_faults(design, arguments.setup, arguments.faults, call.terminal);
  }
  call.report(result);
  return show_faults(call, result);
}

}  // namespace verilane::cli
