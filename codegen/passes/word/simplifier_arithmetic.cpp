// The Simplifier's rules for arithmetic. Verilog widens operands to 32 bits at the least excuse, so most
// of them narrow an operation to the bits that can matter.
#include <algorithm>

#include "codegen/passes/word/simplifier.h"

namespace verilane {

NodeId Simplifier::simplify_arithmetic(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  if (node.op == Op::Sub && a == b) return constant(node.width, 0);
  if (node.op == Op::Shl) return uniform(b) != nullptr ? shift_left(a, uniform(b)->saturated()) : kNoRule;
  const bool adds = node.op == Op::Add || node.op == Op::Sub;
  if (is_zero(b)) return adds ? a : b;
  if (adds || uniform(b) == nullptr || uniform(b)->count_ones() != 1) return narrow_arithmetic(node);
  const uint32_t power = significant_bits(b) - 1;
  if (node.op == Op::Mul) return shift_left(a, power);
  if (node.op == Op::Div) return slice(a, power, node.width);
  return power == 0 ? constant(node.width, 0) : resize(extract(a, 0, power), node.width);
}

NodeId Simplifier::narrow_arithmetic(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  uint32_t bits = std::max({significant_bits(a), significant_bits(b), 1U});
  if (node.op == Op::Add) ++bits;
  if (node.op == Op::Mul) bits = std::max(significant_bits(a) + significant_bits(b), 1U);
  const bool is_signed = node.op == Op::Sub || (node.op == Op::Add && bits >= node.width);
  if (is_signed) bits = std::max(signed_bits(a), signed_bits(b)) + 1;
  if (bits >= node.width) return kNoRule;
  const NodeId low = extract(a, 0, bits);
  return resize(binary(node.op, low, extract(b, 0, bits)), node.width, is_signed);
}

NodeId Simplifier::simplify_comparison(const Node& node) {
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  if (a == b) return constant(1, node.op == Op::Eq ? 1 : 0);
  if (node.op == Op::Less && is_zero(b)) return constant(1, 0);
  if (uniform(b) != nullptr) {
    if (significant_bits(b) > significant_bits(a)) return constant(1, node.op == Op::Less ? 1 : 0);
    if (node.op == Op::Eq && width(a) == 1) return is_ones(b) ? a : invert(a);
    // A signed comparison flips both sign bits, which changes nothing if neither was set.
    const uint32_t sign = width(a) - 1;
    const Bits* flips = is(a, Op::Xor) ? uniform(operand(a, 1)) : nullptr;
    if (flips != nullptr && flips->count_ones() == 1 && flips->bit(sign) && uniform(b)->bit(sign) &&
        significant_bits(operand(a)) <= sign) {
      const NodeId unflipped = constant(*uniform(b) ^ *flips);
      return binary(node.op, operand(a), unflipped);
    }
  }
  const uint32_t bits = std::max({significant_bits(a), significant_bits(b), 1U});
  if (bits == width(a)) return kNoRule;
  const NodeId low = extract(a, 0, bits);
  return binary(node.op, low, extract(b, 0, bits));
}

uint32_t Simplifier::significant_bits(NodeId id) const {
  if (const Bits* value = graph().constant(id)) {
    Bits any(width(id));
    for (size_t at = 0; at < value->width(); at += width(id)) any = any | value->extract(at, width(id));
    return any.significant_bits();
  }
  if (is(id, Op::Rem) && is(operand(id, 1), Op::Const)) return significant_bits(operand(id, 1));
  if (!is(id, Op::Concat)) return width(id);
  const NodeId top = graph()[id].operands.back();
  if (uniform(top) == nullptr) return width(id);
  return width(id) - width(top) + significant_bits(top);
}

uint32_t Simplifier::signed_bits(NodeId id) {
  if (const Bits* value = uniform(id))
    return (value->bit(width(id) - 1) ? ~*value : *value).significant_bits() + 1;
  if (is(id, Op::Concat) && is(graph()[id].operands.back(), Op::Repeat)) {
    const NodeId top = graph()[id].operands.back();
    const uint32_t below = width(id) - width(top);
    const NodeId sign = operand(top);
    return extract(id, below - 1, 1) == sign ? below : below + 1;
  }
  return significant_bits(id) + 1;
}

}  // namespace verilane
