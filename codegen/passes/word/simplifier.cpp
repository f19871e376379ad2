#include "codegen/passes/word/simplifier.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/graph/evaluate.h"
#include "codegen/ir/graph/verify.h"

namespace verilane {
namespace {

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
    case Op::Not: return is(a, Op::Not) ? operand(a) : sink_pack(node);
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
    case Op::Spread: return simplify_spread(node);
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
  return sink_pack(node);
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
  if (const Bits* selected = graph().constant(select);
      selected != nullptr && is_zero_where(one, ~*selected) && is_zero_where(zero, *selected))
    return binary(Op::Or, one, zero);
  if (is_zero(zero) && guards_window(select, one))
    return window(operand(one), operand(select), graph()[one].param, node.width);
  return sink_pack(node);
}

bool Simplifier::guards_window(NodeId guard, NodeId id) const {
  if (!is(guard, Op::Less) || uniform(operand(guard, 1)) == nullptr || !is(id, Op::Window)) return false;
  const Node& index = graph()[operand(id, 1)];
  if (index.op != Op::Extract || index.param != 0 || index.operands[0] != operand(guard) || index.width >= 32)
    return false;
  const uint64_t count = uint64_t{1} << index.width;
  return uniform(operand(guard, 1))->saturated() == count && count * graph()[id].param >= width(operand(id));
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
  return node.copies == 1 ? window_as_pick(node) : selects_as_window(node);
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

NodeId Simplifier::shift_left(NodeId a, uint64_t amount) {
  if (amount == 0) return a;
  if (amount >= width(a)) return constant(width(a), 0);
  return concat({constant(amount, 0), extract(a, 0, width(a) - amount)});
}

NodeId Simplifier::slice(NodeId a, uint64_t offset, uint32_t width) {
  if (offset >= this->width(a)) return constant(width, 0);
  return resize(extract(a, offset, std::min<uint64_t>(width, this->width(a) - offset)), width);
}

}  // namespace verilane
