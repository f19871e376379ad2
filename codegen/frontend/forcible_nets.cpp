#include "codegen/frontend/forcible_nets.h"

#include <set>
#include <unordered_map>

#include "codegen/ir/forcing.h"

namespace verilane::frontend {

std::deque<std::string> make_forcible(Netlist& netlist, std::span<const std::string> nets) {
  if (nets.empty()) return {};
  std::deque<std::string> names;
  const auto add_input = [&](std::string_view net, uint32_t width) {
    return netlist
        .add_wire({.name = names.emplace_back(kForcePrefix).append(net),
                   .width = width,
                   .direction = Direction::Input,
                   .port_number = std::ssize(netlist.wires)})
        .bits();
  };
  const Bit value = add_input("", 1)[0];
  const std::set<std::string_view> wanted(nets.begin(), nets.end());
  std::unordered_map<Bit, Bit> driven;  // The bit that a net's driver now drives.
  std::vector<Cell> multiplexers;
  for (size_t i = 0, count = netlist.wires.size(); i < count; ++i) {
    const Wire wire = netlist.wires[i];
    if (!wire.is_named || !wanted.contains(wire.name)) continue;
    Wire twin = wire;  // A register takes its name and initial value from the wire that it drives.
    twin.is_named = false;
    twin.direction = Direction::None;
    const Sig unforced = netlist.add_wire(twin).bits();
    for (uint32_t bit = 0; bit < wire.width; ++bit) driven[wire.first + bit] = unforced[bit];
    multiplexers.push_back(
        {"$bwmux",
         "",
         wire.source,
         wire.bits(),
         {{"A", unforced}, {"B", Sig(wire.width, value)}, {"S", add_input(wire.name, wire.width)}},
         {{"WIDTH", wire.width}}});
  }

  const auto redirect = [&](Bit& bit) {
    if (const auto found = driven.find(bit); found != driven.end()) bit = found->second;
  };
  for (Cell& cell : netlist.cells)
    for (Bit& bit : cell.output) redirect(bit);
  for (auto& [left, right] : netlist.joins) redirect(left);
  netlist.cells.insert(netlist.cells.end(), multiplexers.begin(), multiplexers.end());
  return names;
}

}  // namespace verilane::frontend
