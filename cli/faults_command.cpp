#include <fmt/format.h>

#include <algorithm>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "workflows/shards/job_facts.h"

namespace verilane::cli {
namespace {

using Rows = std::map<std::string, OutcomeCounts>;

constexpr size_t kMostRows = 40;

std::string table(std::string_view title, const Rows& rows) {
  if (rows.empty() || rows.size() > kMostRows) return "";
  size_t width = title.size();
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string text = fmt::format("{:{}} {:>9}\n", title, width, fmt::join(kFaultOutcomeNames, " "));
  for (const auto& [name, counts] : rows)
    text += fmt::format("{:{}} {:>9}\n", name, width, fmt::join(counts, " "));
  return text + '\n';
}

/// Adds the deepest modules into their parents, until the table is short. A netlist has one for each cell.
Rows outer_modules(Rows rows) {
  while (rows.size() > kMostRows) {
    const auto depth_of = [](const Rows::value_type& row) { return std::ranges::count(row.first, '.'); };
    const auto deepest = depth_of(*std::ranges::max_element(rows, {}, depth_of));
    if (deepest == 0) break;
    Rows fewer;
    for (const Rows::value_type& row : rows) {
      OutcomeCounts& sum =
          fewer[depth_of(row) == deepest ? row.first.substr(0, row.first.rfind('.')) : row.first];
      std::ranges::transform(sum, row.second, sum.begin(), std::plus());
    }
    rows = std::move(fewer);
  }
  return rows;
}

std::string coverage(const FaultResult& result) {
  if (result.effort.lanes == 0) return "";
  const uint64_t hundredths =
      result.covered() * 10'000 / result.effort.lanes;  // Down, so that 100 means all.
  return fmt::format("fault coverage: {}.{:02}% ({} of {} are detected, corrupted or hung)\n",
                     hundredths / 100, hundredths % 100, result.covered(), result.effort.lanes);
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
  print(table("site", result.by_site) + table("module", outer_modules(result.by_module)) + coverage(result) +
        totals(result) + replay_hint(call.arguments, result));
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
  if (result.simulated != 0 && result.simulated < result.faults.size())
    call.terminal.display(fmt::format("ran {} for {}: equivalent ones share a lane\n",
                                      counted(result.simulated, "lane"),
                                      counted(result.faults.size(), "fault")));
  if (result.by_site.size() > kMostRows && arguments.faults.summary.empty())
    call.terminal.display(fmt::format("{} sites are too many to list; --summary FILE.csv writes each fault\n",
                                      result.by_site.size()));
  return show_faults(call, result);
}

}  // namespace verilane::cli
