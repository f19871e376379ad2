#include "codegen/frontend/draft.h"

#include <algorithm>

namespace verilane::frontend {

Draft::Draft(const Netlist& netlist, SourceMap& source_map)
    : netlist_(netlist), source_map_(source_map), connectivity_(netlist), strands_(netlist.bit_count) {
  // A variable that is never written keeps its initial value.
  for (const Wire& wire : netlist.wires)
    for (uint32_t i = 0; i < wire.initial.size(); ++i)
      if (wire.initial[i] == kOne) strands_[connectivity_.net(wire.first + i)].offset = 1;
  strands_[kZero].offset = strands_[kUndefined].offset = 0;
  strands_[kOne].offset = 1;
}

Location Draft::locate(std::string_view source) {
  const Location location = builder_.intern_location(source_map_.location(source));
  builder_.set_location(location);
  return location;
}

void Draft::bind(std::span<const Bit> bits, NodeId value) {
  for (uint32_t i = 0; i < bits.size(); ++i)
    if (const Bit net = connectivity_.net(bits[i]); !is_constant(net)) strands_[net] = {value, i};
}

void Draft::declare(const Cell& cell) {
  const auto number = static_cast<uint32_t>(graph_.inputs.size() + placeholders_.size());
  bind(cell.output, builder_.add({Op::Input, static_cast<uint32_t>(cell.output.size()), 1, number}));
  placeholder_numbers_[&cell] = placeholders_.size();
  placeholders_.push_back({&cell});
}

void Draft::define(const Cell& cell, NodeId value) {
  placeholders_[placeholder_numbers_.at(&cell)].value = value;
}

const Draft::Placeholder* Draft::placeholder(NodeId id) const {
  const Node& node = graph_[id];
  if (node.op != Op::Input || node.param < graph_.inputs.size()) return nullptr;
  return &placeholders_[node.param - graph_.inputs.size()];
}

NodeId Draft::read(std::span<const Bit> bits) {
  std::vector<Strand> strands(bits.size());
  std::ranges::transform(bits, strands.begin(), [&](Bit bit) { return strands_[connectivity_.net(bit)]; });
  return bundle(builder_, strands);
}

NodeId Draft::read_control(const Cell& cell, std::string_view port) {
  const NodeId level = read(cell.input(port));
  return cell.flag(std::string(port) + "_POLARITY") ? level : builder_.invert(level);
}

std::optional<Bits> Draft::literal(std::span<const Bit> bits) const {
  Bits value(bits.size());
  for (size_t i = 0; i < bits.size(); ++i) {
    const Bit net = connectivity_.net(bits[i]);
    if (!is_constant(net)) return std::nullopt;
    value.set_bit(i, net == kOne);
  }
  return value;
}

Bit Draft::representative(Bit bit) {
  const Bit net = connectivity_.net(bit);
  const auto [cell, offset] = connectivity_.driver(net);
  if (cell == nullptr || !cell->is_multiplexer()) return net;
  if (const auto [known, is_new] = representatives_.emplace(net, net); !is_new) return known->second;
  Sig choice = cell->choices(offset);
  for (Bit& arm : choice) arm = representative(arm);
  if (std::ranges::all_of(choice, [&](Bit arm) { return arm == choice[0]; }))
    return representatives_[net] = choice[0];
  for (const Bit select : cell->input("S")) choice.push_back(connectivity_.net(select));
  return representatives_[net] = bits_by_choice_.emplace(std::move(choice), net).first->second;
}

}  // namespace verilane::frontend
