#include "codegen/frontend/branches.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace verilane::frontend {
namespace {

/// A multiplexer's source is its arm's place, then its statement's. Empty inside a macro.
std::string_view statement_of(const Cell& multiplexer) {
  const size_t bar = multiplexer.source.rfind('|');
  return bar == std::string_view::npos ? "" : multiplexer.source.substr(bar);
}

/// A latch's data has no wire for each statement, so an x that the source wrote looks like a guard there.
std::unordered_set<const Cell*> latch_multiplexers(const Netlist& netlist) {
  const Connectivity connectivity(netlist);
  std::unordered_set<const Cell*> found;
  Sig pending;
  for (const Cell& cell : netlist.cells)
    if (cell.type == "$dlatch") pending.insert(pending.end(), cell.input("D").begin(), cell.input("D").end());
  while (!pending.empty()) {
    const Cell* cell = connectivity.driver(pending.back()).cell;
    pending.pop_back();
    if (cell == nullptr || !cell->is_branch() || !found.insert(cell).second) continue;
    for (const auto& [port, bits] : cell->inputs)
      if (port != "S") pending.insert(pending.end(), bits.begin(), bits.end());
  }
  return found;
}

/// The bits of all arms that are not x.
Sig defined_arms(const Cell& multiplexer) {
  Sig arms = multiplexer.input("B");
  arms.insert(arms.end(), multiplexer.input("A").begin(), multiplexer.input("A").end());
  std::erase(arms, kUndefined);
  return arms;
}

}  // namespace

// A guard's one defined arm comes straight from another statement's multiplexer. An arm that the source
// wrote never does, because it passes through one of slang's wires. Inner multiplexers come first.
void remove_branch_guards(Netlist& netlist) {
  const std::unordered_set<const Cell*> before_latch = latch_multiplexers(netlist);
  std::unordered_map<Bit, const Cell*> origins;  // By first output bit, looking through guards.
  for (Cell& cell : netlist.cells) {
    if (!cell.is_multiplexer() || !cell.is_branch() || statement_of(cell).empty()) continue;
    const Sig value = defined_arms(cell);
    const auto inner = value.size() == cell.output.size() ? origins.find(value[0]) : origins.end();
    const bool is_guard = inner != origins.end() && value == netlist.wire_of(value[0]).bits() &&
                          statement_of(*inner->second) != statement_of(cell) && !before_latch.contains(&cell);
    origins[cell.output[0]] = is_guard ? inner->second : &cell;
    if (!is_guard) continue;
    for (size_t i = 0; i < value.size(); ++i) netlist.joins.emplace_back(cell.output[i], value[i]);
    cell.output.clear();
  }
  std::erase_if(netlist.cells, [](const Cell& cell) { return cell.is_branch() && cell.output.empty(); });
}

}  // namespace verilane::frontend
