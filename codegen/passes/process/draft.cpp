#include "codegen/passes/process/draft.h"

#include <algorithm>

#include "codegen/ir/graph/evaluate.h"

namespace verilane::process {

Draft::Draft(Graph& graph, const program::Program& program) : Wiring(graph), draft_(graph) {
  constexpr uint32_t kHandleBits = 32;  // A string is the number of a message.
  wires_.reserve(program.variables.size());
  for (const program::Variable& variable : program.variables)
    add_wire(static_cast<VariableId>(wires_.size()),
             variable.type.is_bits() ? variable.type.number : kHandleBits);
}

size_t Draft::TapHash::operator()(const Tap& tap) const {
  constexpr size_t kOdd = 0x9e3779b97f4a7c15;
  return (static_cast<size_t>(tap.wire) * kOdd + tap.width) * kOdd + tap.first;
}

NodeId Draft::add(Node node) {
  const NodeId folded = works_per_copy(node.op) ? fold(node) : NodeId::None;
  return folded != NodeId::None ? folded : Wiring::add(std::move(node));
}

NodeId Draft::fold(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands.back();
  switch (node.op) {
    case Op::Extract: {
      const std::optional<Tap> tap = tap_of(a);
      return tap ? read({tap->wire, tap->first + node.param, node.width}) : NodeId::None;
    }
    case Op::Concat:
    case Op::Repeat: return NodeId::None;
    case Op::Mux:
      if (literal(a) != nullptr) return is_zero(a) ? b : node.operands[1];
      return node.operands[1] == b ? b : NodeId::None;
    case Op::Not:
      if (is(a, Op::Not)) return operand(a);
      break;
    case Op::And:
    case Op::Or:
      if (node.width == 1 && literal(a) != nullptr) return is_zero(a) == (node.op == Op::And) ? a : b;
      if (node.width == 1 && literal(b) != nullptr) return is_zero(b) == (node.op == Op::And) ? b : a;
      if (a == b) return a;
      break;
    default: break;
  }
  const std::array<const Bits*, 2> values = {literal(a), literal(b)};
  if (values[0] == nullptr || values[1] == nullptr) return NodeId::None;
  return constant(evaluate(graph(), node, std::span(values).first(node.operands.size())));
}

NodeId Draft::overlay(NodeId mask, NodeId if_one, NodeId if_zero) {
  if (width(mask) == 1) return mux(mask, if_one, if_zero);
  const auto gate = [&](Op op, std::vector<NodeId> operands) {
    return add_verbatim({op, width(mask), 1, 0, std::move(operands)});
  };
  return gate(Op::Or, {gate(Op::And, {mask, if_one}), gate(Op::And, {gate(Op::Not, {mask}), if_zero})});
}

WireId Draft::add_wire(VariableId variable, uint32_t width) {
  wires_.push_back({variable, width});
  return static_cast<WireId>(wires_.size() - 1);
}

NodeId Draft::read(const Tap& tap) {
  Wire& wire = (*this)[tap.wire];
  NodeId& placeholder = tap.first == 0 && tap.width == wire.width
                            ? wire.placeholder
                            : placeholders_.try_emplace(tap, NodeId::None).first->second;
  if (placeholder == NodeId::None) {
    placeholder = static_cast<NodeId>(draft_.nodes.size());
    draft_.nodes.push_back(
        {Op::Input, tap.width, 1, static_cast<uint32_t>(draft_.inputs.size() + taps_.size())});
    taps_.push_back(tap);
  }
  return placeholder;
}

std::optional<Tap> Draft::tap_of(NodeId id) const {
  const Node& node = graph()[id];
  if (node.op != Op::Input || node.param < graph().inputs.size()) return std::nullopt;
  return taps_[node.param - graph().inputs.size()];
}

NodeId Draft::driver_of(const Tap& tap) {
  const std::map<uint32_t, NodeId>& drivers = (*this)[tap.wire].drivers;
  auto driver = drivers.upper_bound(tap.first);
  if (driver == drivers.begin()) return NodeId::None;
  --driver;
  std::vector<NodeId> parts;
  for (uint32_t at = tap.first, end = at + tap.width; at < end; at += width(parts.back()), ++driver) {
    if (driver == drivers.end() || driver->first > at) return NodeId::None;
    const auto [first, value] = *driver;
    if (first + width(value) <= at) return NodeId::None;
    parts.push_back(extract(value, at - first, std::min(first + width(value), end) - at));
  }
  return concat(std::move(parts));
}

NodeId Draft::origin_of(NodeId id) {
  for (size_t steps = 0; steps < wires_.size() && tap_of(id); ++steps) {  // Wires may form a ring.
    const NodeId driver = driver_of(*tap_of(id));
    if (driver == NodeId::None || !tap_of(driver)) break;
    id = driver;
  }
  return id;
}

void Draft::resolve() {
  set_location(0);
  while (meanings_.size() < taps_.size()) {  // Cutting a driver can make further placeholders.
    const Tap tap = taps_[meanings_.size()];
    meanings_.push_back(driver_of(tap));
  }
}

}  // namespace verilane::process
