#include "api/endings.h"

#include <array>
#include <map>

#include "api/signals.h"
#include "support/text.h"

namespace verilane {
namespace {

void add_statements(const Graph& netlist, Statement::Kind kind, std::vector<Ending>& endings) {
  const bool assumes = kind == Statement::Kind::Assume;
  std::map<std::pair<Location, std::string>, size_t> known;
  for (size_t i = 0; i < netlist.statements.size(); ++i) {
    const Statement& statement = netlist.statements[i];
    if (statement.kind != kind) continue;
    const std::string name = !statement.text.empty() ? statement.text : assumes ? "assume" : "assert";
    const auto [entry, is_new] = known.try_emplace({statement.location, name}, endings.size());
    if (is_new)
      endings.push_back(
          {assumes ? Verdict::Discarded : Verdict::Failed, name, netlist.locations[statement.location]});
    endings[entry->second].statements.push_back(i);
  }
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array kNames = {"passed", "failed", "discarded", "timed_out"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::vector<Ending> find_endings(const Graph& netlist, const Conditions& conditions) {
  std::vector<Ending> endings;
  add_statements(netlist, Statement::Kind::Assume, endings);
  add_statements(netlist, Statement::Kind::Assert, endings);
  for (const std::string& text : conditions.fail_on)
    endings.push_back({.name = "fail-on " + text, .when = parse_condition(netlist, text, "--fail-on")});
  std::vector<StopTerm> until;
  if (!conditions.until.empty()) until = parse_condition(netlist, conditions.until, "--until");
  if (!conditions.pass.empty())
    endings.push_back({.name = "pass " + conditions.pass,
                       .when = until,
                       .unless = parse_condition(netlist, conditions.pass, "--pass"),
                       .stops = !until.empty()});
  if (!until.empty())
    endings.push_back({.verdict = Verdict::Passed, .name = "until " + conditions.until, .when = until});
  return endings;
}

std::pair<std::string, uint64_t> file_and_line(std::string_view where) {
  const size_t colon = where.rfind(':');
  return {std::string(where.substr(0, colon)), parse_decimal(where.substr(colon + 1)).value_or(0)};
}

}  // namespace verilane
