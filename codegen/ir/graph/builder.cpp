#include "codegen/ir/graph/builder.h"

#include <algorithm>
#include <bit>

namespace verilane {
namespace {

size_t hash_of(const Node& node) {
  constexpr size_t kOdd = 0x9e3779b97f4a7c15;
  size_t hash = ((static_cast<size_t>(node.op) * kOdd + node.width) * kOdd + node.copies) * kOdd + node.param;
  for (const NodeId operand : node.operands) hash = hash * kOdd + index_of(operand);
  return hash * kOdd >> 32;
}

bool same(const Node& a, const Node& b) {
  return a.op == b.op && a.width == b.width && a.copies == b.copies && a.param == b.param &&
         a.operands == b.operands;
}

}  // namespace

Builder::Builder(Graph& graph) : graph_(graph) {
  index_nodes();
  for (uint32_t i = 0; i < graph.constants.size(); ++i)
    constants_by_hash_.emplace(graph.constants[i].hash(), i);
  for (uint32_t i = 0; i < graph.copy_maps.size(); ++i) copy_maps_.emplace(graph.copy_maps[i], i);
}

Location Builder::intern_location(const std::string& text) {
  if (locations_.empty())  // Few builders come here, and a netlist has a location for each gate.
    for (uint32_t i = 0; i < graph_.locations.size(); ++i) locations_.emplace(graph_.locations[i], i);
  const auto [entry, is_new] = locations_.emplace(text, graph_.locations.size());
  if (is_new) graph_.locations.push_back(text);
  return entry->second;
}

NodeId Builder::add_verbatim(Node node) {
  if (2 * graph_.nodes.size() >= slots_.size()) index_nodes();
  NodeId& slot = slot_of(node);
  if (slot != NodeId::None) return slot;
  slot = static_cast<NodeId>(graph_.nodes.size());
  node.location = node.operands.empty() ? 0 : location_;
  graph_.nodes.push_back(std::move(node));
  return slot;
}

NodeId& Builder::slot_of(const Node& node) {
  for (size_t at = hash_of(node);; ++at) {
    NodeId& slot = slots_[at & (slots_.size() - 1)];
    if (slot == NodeId::None || same(graph_[slot], node)) return slot;
  }
}

void Builder::index_nodes() {
  slots_.assign(std::bit_ceil(4 * graph_.nodes.size() + 64), NodeId::None);
  for (uint32_t i = graph_.nodes.size(); i-- > 0;) slot_of(graph_.nodes[i]) = NodeId{i};
}

NodeId Builder::make(Op op, uint32_t width, std::vector<NodeId> operands, size_t param, uint32_t copies) {
  if (works_per_copy(op))
    for (const NodeId operand : operands) copies = std::max(copies, graph_[operand].copies);
  return add({op, width, copies, static_cast<uint32_t>(param), std::move(operands)});
}

NodeId Builder::add_like(const Graph& source, const Node& node, std::vector<NodeId> operands) {
  set_location(node.location);
  if (node.op == Op::Const) return constant(source.constants[node.param], node.copies);
  if (node.op == Op::Gather) return gather(operands[0], source.copy_maps[node.param]);
  if ((node.op == Op::Pack || node.op == Op::Pick) && copies(operands[0]) == 1) {
    // Simplifying has shown that all copies are equal, and left just one.
    const uint32_t count = source[node.operands[0]].copies;
    if (node.op == Op::Pack) return concat(std::vector(count, operands[0]));
    const NodeId in_range = below(operands[1], count);
    return mux(in_range, operands[0], constant(node.width, 0));
  }
  return make(node.op, node.width, std::move(operands), node.param,
              works_per_copy(node.op) ? 1 : node.copies);
}

NodeId Builder::constant(const Bits& value, uint32_t copies) {
  const size_t hash = value.hash();
  const auto width = static_cast<uint32_t>(value.width() / copies);
  for (auto [at, end] = constants_by_hash_.equal_range(hash); at != end; ++at)
    if (graph_.constants[at->second] == value) return make(Op::Const, width, {}, at->second, copies);
  constants_by_hash_.emplace(hash, graph_.constants.size());
  graph_.constants.push_back(value);
  return make(Op::Const, width, {}, graph_.constants.size() - 1, copies);
}

NodeId Builder::input(size_t index) { return make(Op::Input, graph_.inputs[index].width, {}, index); }

NodeId Builder::state(size_t index) {
  return make(Op::State, graph_.registers[index].width, {}, index, graph_.registers[index].copies);
}

NodeId Builder::mem_read(size_t memory, NodeId address) {
  return make(Op::MemRead, graph_.memories[memory].width, {address}, memory);
}

NodeId Builder::unary(Op op, NodeId a) { return make(op, op == Op::Not ? width(a) : 1, {a}); }

NodeId Builder::binary(Op op, NodeId a, NodeId b) {
  return make(op, op == Op::Eq || op == Op::Less ? 1 : width(a), {a, b});
}

NodeId Builder::mux(NodeId select, NodeId if_one, NodeId if_zero) {
  return make(Op::Mux, width(if_one), {select, if_one, if_zero});
}

NodeId Builder::blend(NodeId mask, NodeId if_one, NodeId if_zero) {
  if (graph_[mask].op == Op::Repeat) return mux(graph_[mask].operands[0], if_one, if_zero);
  const NodeId ones = binary(Op::And, mask, if_one);
  return binary(Op::Or, ones, binary(Op::And, invert(mask), if_zero));
}

NodeId Builder::window(NodeId a, NodeId index, uint32_t stride, uint32_t width) {
  return make(Op::Window, width, {a, index}, stride);
}

NodeId Builder::extract(NodeId a, uint32_t offset, uint32_t width) {
  return width == this->width(a) ? a : make(Op::Extract, width, {a}, offset);
}

NodeId Builder::concat(std::vector<NodeId> lowest_first) {
  if (lowest_first.size() == 1) return lowest_first[0];
  uint32_t total = 0;
  for (const NodeId part : lowest_first) total += width(part);
  return make(Op::Concat, total, std::move(lowest_first));
}

NodeId Builder::repeat(NodeId bit, uint32_t width) {
  return width == 1 ? bit : make(Op::Repeat, width, {bit});
}

NodeId Builder::resize(NodeId a, uint32_t width, bool is_signed) {
  const uint32_t have = this->width(a);
  if (width <= have) return extract(a, 0, width);
  return concat({a, is_signed ? repeat(extract(a, have - 1, 1), width - have) : constant(width - have, 0)});
}

NodeId Builder::equals(NodeId a, uint64_t number) {
  return number > low_mask(width(a)) ? constant(1, 0) : binary(Op::Eq, a, constant(width(a), number));
}

NodeId Builder::below(NodeId a, uint64_t number) {
  return number > low_mask(width(a)) ? constant(1, 1) : binary(Op::Less, a, constant(width(a), number));
}

NodeId Builder::spread(NodeId a, uint32_t copies) {
  return copies == 1 ? a : make(Op::Spread, width(a) / copies, {a}, 0, copies);
}

NodeId Builder::pack(NodeId a) { return copies(a) == 1 ? a : make(Op::Pack, width(a) * copies(a), {a}); }

NodeId Builder::gather(NodeId a, const std::vector<uint32_t>& copy_map) {
  if (copies(a) == 1) {
    Bits taken(copy_map.size());
    for (size_t k = 0; k < copy_map.size(); ++k) taken.set_bit(k, copy_map[k] != kNoCopy);
    if (taken.is_ones()) return a;
    const NodeId select = constant(taken, copy_map.size());
    return mux(select, a, constant(width(a), 0));
  }
  if (copy_map.size() == 1) return pick(a, constant(32, copy_map[0]));
  const auto [entry, is_new] = copy_maps_.emplace(copy_map, graph_.copy_maps.size());
  if (is_new) graph_.copy_maps.push_back(copy_map);
  return make(Op::Gather, width(a), {a}, entry->second, entry->first.size());
}

NodeId Builder::pick(NodeId a, NodeId copy) { return make(Op::Pick, width(a), {a, copy}); }

}  // namespace verilane
