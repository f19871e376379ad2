// The Simplifier's rules for wiring. They move work on packed vectors into the copies, where it is sliced,
// and leave each window into a shared word directly under a Spread, where the time passes look for it.
#include <algorithm>
#include <numeric>

#include "codegen/ir/graph/verify.h"
#include "codegen/passes/word/simplifier.h"

namespace verilane {

NodeId Simplifier::in_each_copy(const Node& node, uint32_t count) {
  std::vector<NodeId> operands = node.operands;
  for (size_t i = node.op == Op::Mux ? 1 : 0; i < operands.size(); ++i)
    operands[i] = spread(operands[i], count);
  if (node.op == Op::Mux) return mux(operands[0], operands[1], operands[2]);
  return node.op == Op::Not ? invert(operands[0]) : binary(node.op, operands[0], operands[1]);
}

NodeId Simplifier::sink_pack(const Node& node) {
  const auto packed = std::ranges::find_if(node.operands, [&](NodeId id) { return is(id, Op::Pack); });
  if (packed == node.operands.end() || node.copies != 1) return kNoRule;
  const uint32_t count = copies(operand(*packed));
  const NodeId each = in_each_copy(node, count);
  return copies(each) == 1 ? concat(std::vector(count, each)) : pack(each);
}

bool Simplifier::is_shift(NodeId id) const {
  if (is(id, Op::Extract)) id = operand(id);
  return is(id, Op::Window) || is(id, Op::Shl);
}

bool Simplifier::is_copies_of_pack(NodeId id, uint32_t copy_width) const {
  const bool is_part = is(id, Op::Extract) && graph()[id].param % copy_width == 0;
  const NodeId whole = is_part ? operand(id) : id;
  return is(whole, Op::Pack) && width(operand(whole)) == copy_width;
}

NodeId Simplifier::simplify_spread(const Node& node) {
  const NodeId a = node.operands[0];
  const Node word = graph()[a];
  if (is_copies_of_pack(a, node.width)) {
    std::vector<uint32_t> map(node.copies);
    std::iota(map.begin(), map.end(), word.op == Op::Extract ? word.param / node.width : 0);
    return gather(operand(word.op == Op::Extract ? word.operands[0] : a), map);
  }
  if (word.op == Op::Repeat) return repeat(word.operands[0], node.width);
  if (word.op == Op::Concat) return spread_parts(word.operands, node);
  if (node.width != 1) return kNoRule;
  if (works_per_bit(word.op) &&
      std::ranges::any_of(word.operands, [&](NodeId id) { return width(id) > 1 && is_shift(id); }))
    return in_each_copy(word, node.copies);

  const NodeId shift = word.op == Op::Extract ? word.operands[0] : a;
  if (!is(shift, Op::Shl) || 2 * uint64_t{width(shift)} > kMaxValueBits) return kNoRule;
  // A left shift is a window that starts in zeros below the word. Too large an amount wraps to past its end.
  const uint32_t padding = width(shift);
  const uint32_t bits = std::max(significant_bits(operand(shift, 1)), 30U) + 1;
  const NodeId amount = resize(operand(shift, 1), bits);
  const NodeId start = binary(Op::Sub, constant(bits, padding), amount);
  const NodeId padded = concat({constant(padding, 0), operand(shift)});
  return spread(
      extract(window(padded, start, 1, padding), word.op == Op::Extract ? word.param : 0, node.copies),
      node.copies);
}

/// A vector that is shifted or rotated by whole copies.
NodeId Simplifier::spread_parts(const std::vector<NodeId>& parts, const Node& node) {
  constexpr size_t kMostParts = 4;
  if (parts.size() > kMostParts ||
      std::ranges::any_of(parts, [&](NodeId part) { return width(part) % node.width != 0; }) ||
      std::ranges::none_of(parts, [&](NodeId part) { return is_copies_of_pack(part, node.width); }))
    return kNoRule;
  NodeId all = constant(node.width, 0);
  uint32_t first = 0;
  for (const NodeId part : parts) {
    const uint32_t count = width(part) / node.width;
    std::vector<uint32_t> map(node.copies, kNoCopy);
    std::iota(map.begin() + first, map.begin() + first + count, 0);
    all = binary(Op::Or, all, gather(spread(part, count), map));
    first += count;
  }
  return all;
}

/// Copy k selects element `start + k` of a shared word, perhaps modulo its length: together, one window.
NodeId Simplifier::selects_as_window(const Node& node) {
  NodeId word = node.operands[0];
  NodeId sum = node.operands[1];
  if (copies(word) != 1 || node.param != node.width) return kNoRule;
  if (is(sum, Op::Extract) && graph()[sum].param == 0 && significant_bits(operand(sum)) <= width(sum))
    sum = operand(sum);
  const NodeId modulus = is(sum, Op::Rem) && uniform(operand(sum, 1)) != nullptr ? operand(sum, 1) : kNoRule;
  if (modulus != kNoRule) sum = extract(operand(sum), 0, std::max(significant_bits(operand(sum)), 1U));
  if (!is(sum, Op::Add) || !is(operand(sum, 1), Op::Const) || copies(operand(sum)) != 1) return kNoRule;
  NodeId start = operand(sum);
  if (std::max(significant_bits(start), significant_bits(operand(sum, 1))) >= width(sum)) return kNoRule;
  const Bits offsets = *graph().constant(operand(sum, 1));
  const uint64_t first = std::min(offsets.resized(width(sum)).saturated(), kMaxValueBits);
  for (size_t k = 0; k < node.copies; ++k)
    if (offsets.extract(k * width(sum), width(sum)).saturated() != first + k) return kNoRule;

  if (modulus != kNoRule) {
    const uint64_t length = uniform(modulus)->saturated();
    if (first + node.copies > length + 1 || length > kMaxValueBits / 2 / node.width) return kNoRule;
    const NodeId ring = slice(word, 0, length * node.width);
    word = concat({ring, ring});
    start = binary(Op::Rem, resize(start, width(modulus)), modulus);
  }
  if (first * node.width >= width(word)) return constant(node.width, 0);
  const NodeId rest = extract(word, first * node.width, width(word) - first * node.width);
  return spread(window(rest, start, node.width, node.width * node.copies), node.copies);
}

NodeId Simplifier::window_as_pick(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId index = node.operands[1];
  if (node.width > node.param || node.param == 1) return kNoRule;
  std::vector<NodeId> parts = is(a, Op::Concat) ? graph()[a].operands : std::vector{a};
  const uint32_t padding = is_zero(parts[0]) ? width(parts[0]) : 0;
  if (padding != 0) parts.erase(parts.begin());
  if (parts.size() == 2 && is_zero(parts[1])) parts.pop_back();
  if (parts.size() != 1 || !is(parts[0], Op::Pack)) return kNoRule;
  const NodeId array = operand(parts[0]);
  if (width(array) != node.param || padding % node.param != 0) return kNoRule;
  // Wide enough that an index inside the padding wraps to past the last copy.
  const uint32_t bits = std::max(width(index), 32U);
  const NodeId first = constant(bits, padding / node.param);
  return extract(pick(array, binary(Op::Sub, resize(index, bits), first)), 0, node.width);
}

bool Simplifier::is_zero_where(NodeId id, const Bits& selected) const {
  if (!is(id, Op::Gather)) return is_zero(id);
  const std::vector<uint32_t>& map = graph().copy_maps[graph()[id].param];
  for (size_t k = 0; k < map.size(); ++k)
    if (selected.bit(k) && map[k] != kNoCopy) return false;
  return true;
}

NodeId Simplifier::simplify_gather(const Node& node) {
  const NodeId a = node.operands[0];
  std::vector<uint32_t> map = graph().copy_maps[node.param];
  if (is(a, Op::Gather)) {
    for (uint32_t& copy : map)
      if (copy != kNoCopy) copy = graph().copy_maps[graph()[a].param][copy];
    return gather(operand(a), map);
  }
  // The planes that only extend a value need not be moved.
  if (is(a, Op::Repeat)) return repeat(gather(operand(a), map), node.width);
  if (is(a, Op::Concat)) {
    std::vector<NodeId> parts = graph()[a].operands;
    if (copies(parts.back()) == 1 || is(parts.back(), Op::Repeat)) {
      for (NodeId& part : parts) part = gather(part, map);
      return concat(parts);
    }
  }
  for (uint32_t k = 0; k < map.size(); ++k)
    if (map[k] != k) return kNoRule;
  return copies(a) == node.copies ? a : kNoRule;
}

NodeId Simplifier::simplify_pick(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId copy = node.operands[1];
  if (is(a, Op::Spread)) return window(operand(a), copy, node.width, node.width);
  if (!is(a, Op::Gather)) return kNoRule;
  const std::vector<uint32_t>& map = graph().copy_maps[graph()[a].param];
  if (uniform(copy) != nullptr) {
    const uint64_t k = uniform(copy)->saturated();
    return k < map.size() ? pick(operand(a), constant(32, map[k])) : constant(node.width, 0);
  }
  // Look the copy up instead of moving the whole array. Entries are inverted, so that the zero read past
  // the table's end picks nothing.
  Bits table(map.size() * 32);
  if (table.width() > kMaxValueBits) return kNoRule;
  for (size_t k = 0; k < map.size(); ++k) table.insert(k * 32, Bits(32, ~map[k]));
  const NodeId source_copy = invert(window(constant(table), copy, 32, 32));
  return pick(operand(a), source_copy);
}

}  // namespace verilane
