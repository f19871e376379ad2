#include "codegen/passes/process/operators.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/program/evaluate.h"

namespace verilane::process {
namespace {

using program::Code;

NodeId sign_of(Draft& draft, NodeId a) { return draft.extract(a, draft.width(a) - 1, 1); }
NodeId any_of(Draft& draft, NodeId a) { return draft.width(a) == 1 ? a : draft.unary(Op::ReduceOr, a); }

NodeId negate_if(Draft& draft, NodeId condition, NodeId a) {
  return draft.mux(condition, draft.binary(Op::Sub, draft.zeros(draft.width(a)), a), a);
}

NodeId signed_divide(Draft& draft, Op op, NodeId a, NodeId b) {
  const auto [a_sign, b_sign] = std::pair{sign_of(draft, a), sign_of(draft, b)};
  const auto [x, y] = std::pair{negate_if(draft, a_sign, a), negate_if(draft, b_sign, b)};
  const NodeId magnitude = draft.binary(op, x, y);
  return negate_if(draft, op == Op::Rem ? a_sign : draft.binary(Op::Xor, a_sign, b_sign), magnitude);
}

/// Flipping the sign bits turns signed order into unsigned order.
NodeId signed_less(Draft& draft, NodeId a, NodeId b) {
  Bits top(draft.width(a));
  top.set_bit(top.width() - 1, true);
  const NodeId flip = draft.constant(top);
  const auto [x, y] = std::pair{draft.binary(Op::Xor, a, flip), draft.binary(Op::Xor, b, flip)};
  return draft.binary(Op::Less, x, y);
}

NodeId signed_shift(Draft& draft, NodeId a, NodeId amount) {
  const NodeId fill = draft.repeat(sign_of(draft, a), draft.width(a));
  return draft.binary(Op::Xor, draft.window(draft.binary(Op::Xor, a, fill), amount, 1, draft.width(a)), fill);
}

/// Squares and multiplies. After as many squarings as it has bits, a number is 0 or 1 and stays so.
NodeId natural_power(Draft& draft, NodeId square, NodeId exponent) {
  const uint32_t width = draft.width(square);
  NodeId value = draft.constant(width, 1);
  if (const Bits* base = draft.literal(square); base != nullptr && base->saturated() == 2)
    return draft.binary(Op::Shl, value, exponent);
  for (uint32_t i = 0; i < draft.width(exponent) && i <= width; ++i) {
    const NodeId take = any_of(draft, draft.extract(exponent, i, i < width ? 1 : draft.width(exponent) - i));
    value = draft.mux(take, draft.binary(Op::Mul, value, square), value);
    square = draft.binary(Op::Mul, square, square);
  }
  return value;
}

/// A negative exponent gives 0, unless the base is 1 or -1: then only its parity counts, as it does anyway.
NodeId power(Draft& draft, NodeId base, NodeId exponent, int64_t signs) {
  const NodeId value = natural_power(draft, base, exponent);
  if ((signs & 2) == 0) return value;
  NodeId is_unit = draft.equals(base, 1);
  if ((signs & 1) != 0) is_unit = draft.either(is_unit, draft.equals(draft.invert(base), 0));
  const NodeId is_negative = sign_of(draft, exponent);
  const NodeId vanishes = draft.both(is_negative, draft.invert(is_unit));
  return draft.mux(vanishes, draft.zeros(draft.width(base)), value);
}

NodeId count_ones(Draft& draft, NodeId a) {
  const uint32_t width = draft.width(a);
  if (width == 1) return a;
  const auto half = [&](uint32_t offset, uint32_t bits) {
    return draft.resize(count_ones(draft, draft.extract(a, offset, bits)), std::bit_width(width));
  };
  const auto [low, high] = std::pair{half(0, width / 2), half(width / 2, width - width / 2)};
  return draft.binary(Op::Add, low, high);
}

/// The position of the highest bit of a - 1, plus one.
NodeId ceiling_log2(Draft& draft, NodeId a) {
  const uint32_t bits = std::bit_width(draft.width(a));
  const NodeId less = draft.binary(Op::Sub, a, draft.constant(draft.width(a), 1));
  const NodeId zero = draft.zeros(bits);
  NodeId result = zero;
  for (uint32_t i = 0; i < draft.width(a); ++i) {
    const NodeId is_set = draft.extract(less, i, 1);
    result = draft.mux(is_set, draft.constant(bits, i + 1), result);
  }
  return draft.mux(any_of(draft, a), result, zero);
}

NodeId reverse(Draft& draft, NodeId a, uint32_t block) {
  std::vector<NodeId> parts;
  for (uint32_t end = draft.width(a); end > 0; end -= block)
    parts.push_back(draft.extract(a, end - block, block));
  return draft.concat(std::move(parts));
}

NodeId replicate(Draft& draft, NodeId a, uint32_t width) {
  if (draft.width(a) == 1) return draft.repeat(a, width);
  return draft.resize(draft.concat(std::vector(ceil_div(width, draft.width(a)), a)), width);
}

}  // namespace

NodeId lower_operator(Draft& draft, const program::Instruction& instruction,
                      std::span<const NodeId> operands) {
  if (std::ranges::all_of(operands, [&](NodeId id) { return draft.literal(id) != nullptr; })) {
    std::vector<const Bits*> values(operands.size());
    std::ranges::transform(operands, values.begin(), [&](NodeId id) { return draft.literal(id); });
    return draft.constant(program::evaluate(instruction, values));
  }
  const uint32_t width = instruction.type.number;
  const NodeId a = operands.front();
  const NodeId b = operands.back();
  switch (instruction.code) {
    case Code::Not: return draft.invert(a);
    case Code::And: return draft.binary(Op::And, a, b);
    case Code::Or: return draft.binary(Op::Or, a, b);
    case Code::Xor: return draft.binary(Op::Xor, a, b);
    case Code::Add: return draft.binary(Op::Add, a, b);
    case Code::Sub: return draft.binary(Op::Sub, a, b);
    case Code::Mul: return draft.binary(Op::Mul, a, b);
    case Code::Div: return draft.binary(Op::Div, a, b);
    case Code::Rem: return draft.binary(Op::Rem, a, b);
    case Code::Eq: return draft.binary(Op::Eq, a, b);
    case Code::Less: return draft.binary(Op::Less, a, b);
    case Code::ReduceOr: return any_of(draft, a);
    case Code::ReduceXor: return draft.unary(Op::ReduceXor, a);
    case Code::Mux: return draft.mux(a, operands[1], b);
    case Code::Shl: return draft.binary(Op::Shl, a, b);
    case Code::Extract: return draft.extract(a, instruction.n, width);
    case Code::Concat: return draft.concat({operands.begin(), operands.end()});
    case Code::Shr: return draft.window(a, b, 1, width);
    case Code::SignedShr: return signed_shift(draft, a, b);
    case Code::SignedDiv: return signed_divide(draft, Op::Div, a, b);
    case Code::SignedRem: return signed_divide(draft, Op::Rem, a, b);
    case Code::SignedLess: return signed_less(draft, a, b);
    case Code::Power: return power(draft, a, b, instruction.n);
    case Code::Extend: return draft.resize(a, width);
    case Code::SignedExtend: return draft.resize(a, width, true);
    case Code::Replicate: return replicate(draft, a, width);
    case Code::Reverse: return reverse(draft, a, instruction.n);
    case Code::CountOnes: return draft.resize(count_ones(draft, a), width);
    case Code::Log2: return draft.resize(ceiling_log2(draft, a), width);
    default: return NodeId::None;
  }
}

}  // namespace verilane::process
