#include "workflows/model/endings.h"

#include <array>
#include <map>

#include "codegen/ir/graph/message.h"
#include "support/text.h"
#include "workflows/model/signals.h"

namespace verilane {
namespace {

Ending ending_of(const Statement& statement) {
  using Kind = Statement::Kind;
  if (statement.kind == Kind::Finish)
    return {.verdict = Verdict::Passed, .name = "$finish", .is_finish = true};
  if (statement.kind == Kind::Fail) return {Verdict::Failed, parse_message(statement.text).task};
  const bool assumes = statement.kind == Kind::Assume;
  const std::string unlabelled = assumes ? "assume" : "assert";
  return {assumes ? Verdict::Discarded : Verdict::Failed,
          statement.text.empty() ? unlabelled : statement.text};
}

void add_statements(const Graph& netlist, Statement::Kind kind, std::vector<Ending>& endings) {
  std::map<std::pair<Location, std::string>, size_t> known;
  for (size_t i = 0; i < netlist.statements.size(); ++i) {
    const Statement& statement = netlist.statements[i];
    if (statement.kind != kind) continue;
    Ending ending = ending_of(statement);
    ending.where = netlist.locations[statement.location];
    const auto [entry, is_new] = known.try_emplace({statement.location, ending.name}, endings.size());
    if (is_new) endings.push_back(std::move(ending));
    endings[entry->second].statements.push_back(i);
  }
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array kNames = {"passed", "failed", "discarded", "timed_out"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::vector<Ending> find_checks(const Graph& netlist) {
  std::vector<Ending> checks;
  for (const auto kind : {Statement::Kind::Assume, Statement::Kind::Assert, Statement::Kind::Fail})
    add_statements(netlist, kind, checks);
  return checks;
}

std::vector<Ending> find_endings(const Graph& netlist, const Conditions& conditions) {
  std::vector<Ending> endings = find_checks(netlist);
  for (const std::string& text : conditions.fail_on)
    endings.push_back({.name = "fail-on " + text, .when = parse_condition(netlist, text, "--fail-on")});
  std::vector<StopTerm> until;
  if (!conditions.until.empty()) until = parse_condition(netlist, conditions.until, "--until");
  std::vector<Ending> finishes;
  add_statements(netlist, Statement::Kind::Finish, finishes);
  if (!conditions.pass.empty()) {
    const std::string name = "pass " + conditions.pass;
    const std::vector<StopTerm> pass = parse_condition(netlist, conditions.pass, "--pass");
    endings.push_back({.name = name, .when = until, .unless = pass, .stops = !until.empty()});
    for (const Ending& finish : finishes)
      endings.push_back({.name = name,
                         .where = finish.where,
                         .statements = finish.statements,
                         .unless = pass,
                         .is_finish = true});
  }
  endings.insert(endings.end(), finishes.begin(), finishes.end());
  if (!until.empty())
    endings.push_back({.verdict = Verdict::Passed, .name = "until " + conditions.until, .when = until});
  return endings;
}

std::pair<std::string, uint64_t> file_and_line(std::string_view where) {
  const size_t colon = where.rfind(':');
  return {std::string(where.substr(0, colon)), parse_decimal(where.substr(colon + 1)).value_or(0)};
}

}  // namespace verilane
