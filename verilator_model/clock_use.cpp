#include <algorithm>

#include "verilator_model/reference.h"

namespace verilane {

bool acts_on_rise_only(const Graph& netlist, const Clocking& clocking) {
  const auto is_clock = [&](NodeId id) {
    if (id == NodeId::None || netlist[id].op != Op::Input) return false;
    const std::string& name = netlist.inputs[netlist[id].param].name;
    return std::ranges::count(clocking.clocks, name, &DrivenClock::name) != 0;
  };
  // A falling edge or a gate shows as a node that reads the clock; a latch may read it directly.
  const auto computes = [&](const Node& node) { return std::ranges::any_of(node.operands, is_clock); };
  const auto follows = [&](const Register& reg) { return is_clock(reg.load) || is_clock(reg.load_value); };
  return std::ranges::none_of(netlist.nodes, computes) && std::ranges::none_of(netlist.registers, follows);
}

}  // namespace verilane
