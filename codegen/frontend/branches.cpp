#include "codegen/frontend/branches.h"

#include <algorithm>

namespace verilane::frontend {
namespace {

/// The one arm that is not x, if it comes straight from another branch. An arm that the source wrote never
/// does, because it passes through one of slang's wires.
Sig guarded_value(const Netlist& netlist, const Cell& multiplexer) {
  Sig arms = multiplexer.input("B");
  arms.insert(arms.end(), multiplexer.input("A").begin(), multiplexer.input("A").end());
  const auto first = std::ranges::find_if(arms, [](Bit bit) { return bit != kUndefined; });
  if (first == arms.end() || is_constant(*first)) return {};
  const Wire& wire = netlist.wire_of(*first);
  if (wire.is_named || wire.name.find("$procmux$") == std::string_view::npos) return {};
  std::erase(arms, kUndefined);
  return wire.width == multiplexer.output.size() && arms == wire.bits() ? arms : Sig();
}

}  // namespace

void remove_branch_guards(Netlist& netlist) {
  std::erase_if(netlist.cells, [&](const Cell& cell) {
    if (!cell.is_multiplexer() || !cell.is_branch()) return false;
    const Sig value = guarded_value(netlist, cell);
    for (size_t i = 0; i < value.size(); ++i) netlist.joins.emplace_back(cell.output[i], value[i]);
    return !value.empty();
  });
}

}  // namespace verilane::frontend
