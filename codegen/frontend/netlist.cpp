#include "codegen/frontend/netlist.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace verilane::frontend {

Sig Wire::bits() const {
  Sig all(width);
  std::iota(all.begin(), all.end(), first);
  return all;
}

std::string Wire::part_name(Bit lowest, size_t count) const {
  const auto index = [&](size_t bit) {
    return first_index + static_cast<int64_t>(ascending ? first + width - 1 - bit : bit - first);
  };
  if (count == width) return std::string(name);
  if (count == 1) return fmt::format("{}[{}]", name, index(lowest));
  return fmt::format("{}[{}:{}]", name, index(lowest + count - 1), index(lowest));
}

bool Cell::has(std::string_view port) const { return !input(port).empty(); }

const Sig& Cell::input(std::string_view port) const {
  static const Sig none;
  for (const auto& [key, bits] : inputs)
    if (key == port) return bits;
  return none;
}

int64_t Cell::number(std::string_view parameter) const {
  for (const auto& [key, value] : parameters)
    if (key == parameter) return value;
  return 0;
}

Sig Cell::choices(size_t offset) const {
  Sig bits = {input("A")[offset]};
  const Sig& others = input("B");
  for (size_t i = offset; i < others.size(); i += output.size()) bits.push_back(others[i]);
  return bits;
}

Wire& Netlist::add_wire(Wire wire) {
  wire.first = bit_count;
  bit_count += wire.width;
  return wires.emplace_back(std::move(wire));
}

const Wire& Netlist::wire_of(Bit bit) const {
  return *std::prev(std::ranges::upper_bound(wires, bit, {}, &Wire::first));
}

Connectivity::Connectivity(const Netlist& netlist) : nets_(netlist.bit_count), drivers_(netlist.bit_count) {
  // Union-find in which the lower number always leads, so constants do, and one sweep flattens it.
  std::iota(nets_.begin(), nets_.end(), 0);
  const auto find = [&](Bit bit) {
    for (; nets_[bit] != bit; bit = nets_[bit]) nets_[bit] = nets_[nets_[bit]];
    return bit;
  };
  for (const auto& [left, right] : netlist.joins) {
    const Bit a = find(left);
    const Bit b = find(right);
    nets_[std::max(a, b)] = std::min(a, b);
  }
  for (Bit& leader : nets_) leader = nets_[leader];

  for (const Cell& cell : netlist.cells)
    for (uint32_t i = 0; i < cell.output.size(); ++i)
      if (!is_constant(net(cell.output[i]))) drivers_[net(cell.output[i])] = {&cell, i};
}

Sig Connectivity::nets(std::span<const Bit> bits) const {
  Sig leaders(bits.size());
  std::ranges::transform(bits, leaders.begin(), [&](Bit bit) { return net(bit); });
  return leaders;
}

}  // namespace verilane::frontend
