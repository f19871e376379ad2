#include "codegen/passes/word/find_clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "codegen/ir/graph/clocking.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

/// The one-bit inputs that reach the `pending` nodes through logic alone.
std::set<uint32_t> inputs_behind(const Graph& netlist, std::vector<NodeId> pending) {
  std::set<uint32_t> inputs;
  std::set<NodeId> seen;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    const Node& node = netlist[id];
    if (node.op == Op::Input && node.width == 1) inputs.insert(node.param);
    pending.insert(pending.end(), node.operands.begin(), node.operands.end());
  }
  return inputs;
}

/// Whether `clk` or `clock` is a word of the name, as in `core_clk` or `CLK_i`.
bool names_clock(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return std::ranges::any_of(split(name, '_'),
                             [](std::string_view word) { return word == "clk" || word == "clock"; });
}

/// Only its name tells a clock that opens latches from an enable that does.
std::vector<DrivenClock> find_latch_clock(const Graph& netlist) {
  std::set<NodeId> loads;
  for (const Register& reg : netlist.registers)
    if (reg.clock == NodeId::None && reg.load != NodeId::None) loads.insert(reg.load);
  std::vector<DrivenClock> clocks;
  for (const uint32_t input : inputs_behind(netlist, {loads.begin(), loads.end()}))
    if (names_clock(netlist.inputs[input].name)) clocks.push_back({netlist.inputs[input].name});
  return clocks.size() == 1 ? clocks : std::vector<DrivenClock>();
}

}  // namespace

std::vector<NodeId> clock_nodes(const Graph& netlist) {
  std::set<NodeId> clocks;
  for (const Register& reg : netlist.registers) clocks.insert(reg.clock);
  for (const Memory& memory : netlist.memories)
    for (const WritePort& port : memory.writes) clocks.insert(port.clock);
  for (const Statement& statement : netlist.statements) clocks.insert(statement.clock);
  clocks.erase(NodeId::None);
  return {clocks.begin(), clocks.end()};
}

std::vector<DrivenClock> find_clock(const Graph& netlist) {
  // The clock is behind every edge that an input makes; a gate's enable is behind only some.
  std::set<uint32_t> behind_any;
  std::set<uint32_t> behind_all;
  std::vector<NodeId> clocks = clock_nodes(netlist);
  const auto is_aside = [&](NodeId clock) { return is_side_edge(netlist, clock); };
  if (!std::ranges::all_of(clocks, is_aside)) std::erase_if(clocks, is_aside);
  for (const NodeId clock : clocks) {
    const std::set<uint32_t> inputs = inputs_behind(netlist, {clock});
    if (inputs.empty()) continue;
    if (behind_any.empty()) behind_all = inputs;
    std::erase_if(behind_all, [&](uint32_t input) { return !inputs.contains(input); });
    behind_any.insert(inputs.begin(), inputs.end());
  }
  if (behind_any.empty()) return find_latch_clock(netlist);
  if (behind_all.size() == 1) return {{netlist.inputs[*behind_all.begin()].name}};
  std::vector<std::string> names;
  names.reserve(behind_any.size());
  for (const uint32_t input : behind_any) names.push_back(netlist.inputs[input].name);
  throw input_error("several-clocks", "",
                    fmt::format("several inputs clock registers: {}", fmt::join(names, ", ")),
                    "name the one to drive with --clock NAME, or each with --clock NAME:PERIOD");
}

}  // namespace verilane
