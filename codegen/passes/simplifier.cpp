#include "codegen/passes/simplifier.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/evaluate.h"
#include "codegen/ir/verify.h"

namespace verilane {
namespace {

constexpr NodeId kNoRule = NodeId::None;

bool commutes(Op op) {
  return op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Add || op == Op::Mul || op == Op::Eq;
}

}  // namespace

NodeId Simplifier::add(Node node) {
  if (!enabled_) return add_verbatim(std::move(node));
  if (commutes(node.op))
    std::ranges::sort(node.operands, {}, [&](NodeId id) { return std::pair(is(id, Op::Const), id); });
  const NodeId simpler = apply_rules(node);
  return simpler != kNoRule ? simpler : add_verbatim(std::move(node));
}

NodeId Simplifier::apply_rules(const Node& node) {
  if (node.op == Op::Input || node.op == Op::State || node.op == Op::MemRead) return kNoRule;
  if (std::ranges::all_of(node.operands, [&](NodeId id) { return is(id, Op::Const); }))
    return fold_constants(node);
  const NodeId a = node.operands[0];
  switch (node.op) {
    case Op::Not: return is(a, Op::Not) ? operand(a) : kNoRule;
    case Op::And:
    case Op::Or:
    case Op::Xor: return simplify_bitwise(node);
    case Op::Eq:
    case Op::Less: return simplify_comparison(node);
    case Op::ReduceOr:
    case Op::ReduceXor: return simplify_reduction(node);
    case Op::Mux: return simplify_mux(node);
    case Op::Window: return simplify_window(node);
    case Op::Extract: return simplify_extract(node);
    case Op::Concat: return simplify_concat(node);
    case Op::Repeat: return kNoRule;
    case Op::Spread: return is(a, Op::Pack) && copies(operand(a)) == node.copies ? operand(a) : kNoRule;
    case Op::Pack: return is(a, Op::Spread) ? operand(a) : kNoRule;
    case Op::Gather: return simplify_gather(node);
    case Op::Pick: return simplify_pick(node);
    default: return simplify_arithmetic(node);
  }
}

NodeId Simplifier::fold_constants(const Node& node) {
  std::vector<const Bits*> values(node.operands.size());
  std::ranges::transform(node.operands, values.begin(), [&](NodeId id) { return graph().constant(id); });
  if (node.op == Op::Const && node.copies == 1) return kNoRule;
  const Bits value = evaluate(graph(), node, values);
  const size_t rest = value.width() - node.width;
  if (value.extract(0, rest) == value.extract(node.width, rest)) return constant(value.resized(node.width));
  return node.op == Op::Const ? kNoRule : constant(value, node.copies);
}

NodeId Simplifier::simplify_bitwise(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  if (is_zero(b)) return node.op == Op::And ? b : a;
  if (is_ones(b)) return node.op == Op::And ? a : node.op == Op::Or ? b : invert(a);
  if (a == b) return node.op == Op::Xor ? constant(node.width, 0) : a;
  if (is(b, Op::Not) && operand(b) == a)
    return constant(node.op == Op::And ? Bits(node.width) : Bits::ones(node.width));
  return kNoRule;
}

NodeId Simplifier::simplify_arithmetic(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  if (node.op == Op::Sub && a == b) return constant(node.width, 0);
  if (uniform(b) == nullptr) return kNoRule;
  const Bits number = *uniform(b);
  if (node.op == Op::Shl) return shift_left(a, number.saturated());
  if (node.op == Op::Add || node.op == Op::Sub) return number.is_zero() ? a : kNoRule;
  if (number.is_zero()) return b;
  if (number.count_ones() != 1) return kNoRule;
  const auto power = static_cast<uint32_t>(number.significant_bits() - 1);
  if (node.op == Op::Mul) return shift_left(a, power);
  if (node.op == Op::Div) return slice(a, power, node.width);
  return power == 0 ? constant(node.width, 0) : resize(extract(a, 0, power), node.width);
}

NodeId Simplifier::simplify_comparison(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  if (a == b) return constant(1, node.op == Op::Eq ? 1 : 0);
  if (node.op == Op::Less && is_zero(b)) return constant(1, 0);
  if (node.op == Op::Eq && width(a) == 1 && uniform(b) != nullptr) return is_ones(b) ? a : invert(a);
  const uint32_t bits = std::max({significant_bits(a), significant_bits(b), 1U});
  if (bits == width(a)) return kNoRule;
  const NodeId low = extract(a, 0, bits);
  return binary(node.op, low, extract(b, 0, bits));
}

NodeId Simplifier::simplify_reduction(const Node& node) {
  const NodeId a = node.operands[0];
  if (width(a) == 1) return a;
  if (node.op == Op::ReduceOr && is(a, Op::Repeat)) return operand(a);
  // Packing one plane is free; packing several is a transpose.
  if (is(a, Op::Pack) && width(operand(a)) > 1) {
    const NodeId each = unary(node.op, operand(a));
    if (copies(each) > 1) return unary(node.op, pack(each));
  }
  return kNoRule;
}

NodeId Simplifier::simplify_mux(const Node& node) {
  const NodeId select = node.operands[0];
  const NodeId one = node.operands[1];
  const NodeId zero = node.operands[2];
  if (uniform(select) != nullptr) return is_ones(select) ? one : zero;
  if (one == zero) return one;
  if (is(select, Op::Not)) return mux(operand(select), zero, one);
  if (is(one, Op::Mux) && operand(one) == select) return mux(select, operand(one, 1), zero);
  if (is(zero, Op::Mux) && operand(zero) == select) return mux(select, one, operand(zero, 2));
  if (is_ones(one) && is_zero(zero)) return repeat(select, node.width);
  if (is_zero(one) && is_ones(zero)) return repeat(invert(select), node.width);
  return kNoRule;
}

NodeId Simplifier::simplify_window(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId index = node.operands[1];
  if (uniform(index) != nullptr)
    return slice(a, std::min<uint64_t>(uniform(index)->saturated(), width(a)) * node.param, node.width);
  if (is_zero(a)) return constant(node.width, 0);
  const uint32_t bits = std::max(significant_bits(index), 1U);
  if (bits < width(index)) return window(a, extract(index, 0, bits), node.param, node.width);

  // An index that is scaled by a constant belongs in the stride.
  if (is(index, Op::Concat) && is_zero(operand(index))) {
    const uint32_t zeros = width(operand(index));
    if (zeros < 32 && (uint64_t{node.param} << zeros) <= kMaxValueBits)
      return window(a, extract(index, zeros, width(index) - zeros), node.param << zeros, node.width);
  }
  if (is(index, Op::Mul) && uniform(operand(index, 1)) != nullptr) {
    const uint64_t scale = uniform(operand(index, 1))->saturated();
    const bool wraps = significant_bits(operand(index)) + std::bit_width(scale) > width(index);
    if (!wraps && scale <= kMaxValueBits / node.param)
      return window(a, operand(index), node.param * scale, node.width);
  }
  return window_as_pick(node);
}

NodeId Simplifier::window_as_pick(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId index = node.operands[1];
  if (node.copies != 1 || node.width > node.param || node.param == 1) return kNoRule;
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

NodeId Simplifier::simplify_extract(const Node& node) {
  const NodeId a = node.operands[0];
  if (is(a, Op::Extract)) return extract(operand(a), graph()[a].param + node.param, node.width);
  if (is(a, Op::Repeat)) return repeat(operand(a), node.width);
  if (is(a, Op::Pack)) {
    const uint32_t each = width(operand(a));
    if (each == 1 || node.param % each + node.width > each) return kNoRule;
    const NodeId copy = constant(32, node.param / each);
    return extract(pick(operand(a), copy), node.param % each, node.width);
  }
  if (!is(a, Op::Concat)) return kNoRule;
  std::vector<NodeId> parts;
  const uint32_t end = node.param + node.width;
  for (uint32_t i = 0, start = 0; start < end; ++i) {
    const NodeId part = operand(a, i);
    const uint32_t from = std::max(start, node.param);
    const uint32_t to = std::min(start + width(part), end);
    if (from < to) parts.push_back(extract(part, from - start, to - from));
    start += width(part);
  }
  return concat(parts);
}

NodeId Simplifier::simplify_concat(const Node& node) {
  // Flattening long ones would make a chain of them quadratic.
  constexpr size_t kLongestFlattened = 8;
  std::vector<NodeId> parts;
  for (const NodeId whole : node.operands) {
    const bool flatten = is(whole, Op::Concat) && graph()[whole].operands.size() <= kLongestFlattened;
    for (const NodeId part : flatten ? graph()[whole].operands : std::vector{whole}) {
      const NodeId joined = parts.empty() ? kNoRule : join(parts.back(), part);
      if (joined == kNoRule) {
        parts.push_back(part);
      } else {
        parts.back() = joined;
      }
    }
  }
  return parts == node.operands ? kNoRule : concat(parts);
}

NodeId Simplifier::join(NodeId low, NodeId high) {
  const uint32_t total = width(low) + width(high);
  if (uniform(low) != nullptr && uniform(high) != nullptr) {
    Bits value = uniform(low)->resized(total);
    value.insert(width(low), *uniform(high));
    return constant(value);
  }
  if (is(low, Op::Extract) && is(high, Op::Extract) && operand(low) == operand(high) &&
      graph()[low].param + width(low) == graph()[high].param)
    return extract(operand(low), graph()[low].param, total);
  return kNoRule;
}

NodeId Simplifier::simplify_gather(const Node& node) {
  const NodeId a = node.operands[0];
  std::vector<uint32_t> map = graph().lane_maps[node.param];
  if (is(a, Op::Gather)) {
    for (uint32_t& copy : map) copy = graph().lane_maps[graph()[a].param][copy];
    return gather(operand(a), map);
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
  const std::vector<uint32_t>& map = graph().lane_maps[graph()[a].param];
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

NodeId Simplifier::shift_left(NodeId a, uint64_t amount) {
  if (amount == 0) return a;
  if (amount >= width(a)) return constant(width(a), 0);
  return concat({constant(amount, 0), extract(a, 0, width(a) - amount)});
}

NodeId Simplifier::slice(NodeId a, uint64_t offset, uint32_t width) {
  if (offset >= this->width(a)) return constant(width, 0);
  return resize(extract(a, offset, std::min<uint64_t>(width, this->width(a) - offset)), width);
}

uint32_t Simplifier::significant_bits(NodeId id) const {
  if (uniform(id) != nullptr) return uniform(id)->significant_bits();
  if (!is(id, Op::Concat)) return width(id);
  const NodeId top = graph()[id].operands.back();
  return uniform(top) == nullptr ? width(id) : width(id) - width(top) + significant_bits(top);
}

}  // namespace verilane
