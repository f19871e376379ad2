#include "tests/random/random_logic.h"

#include <bit>

namespace verilane::testing {

uint32_t RandomLogic::awkward_width() {
  const uint32_t width = dice_.one_in(2)
                             ? dice_.between(1, 9)
                             : dice_.among({1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129});
  return width <= widest_ ? width : dice_.between(1, widest_);
}

NodeId RandomLogic::any() {
  const size_t recent = dice_.one_in(2) ? std::min<size_t>(pool_.size(), 4) : pool_.size();
  return pool_[pool_.size() - 1 - dice_.below(recent)];
}

NodeId RandomLogic::value(uint32_t width) {
  if (dice_.one_in(8)) return builder_.constant(dice_.telling_bits(width));
  const NodeId source = any();
  const uint32_t have = builder_.width(source);
  if (have >= width) return builder_.extract(source, dice_.below(have - width + 1), width);
  if (dice_.one_in(3)) return builder_.resize(source, width, dice_.one_in(2));
  return builder_.concat({source, value(width - have)});
}

NodeId RandomLogic::index(uint32_t count) {
  const uint32_t bits = std::bit_width(count);
  const NodeId near = value(dice_.between(std::max(bits - 1, 1U), bits));
  if (!dice_.one_in(3)) return near;
  const uint32_t width = bits + dice_.among({2, 27, 36, 66});
  const NodeId wide = builder_.resize(near, width);
  switch (dice_.below(4)) {
    case 0: return wide;
    case 1: return builder_.binary(Op::Mul, wide, builder_.constant(width, dice_.between(2, 7)));
    case 2: return builder_.binary(Op::Sub, wide, builder_.constant(width, 1));
    default: return builder_.concat({wide, value(1)});
  }
}

NodeId RandomLogic::operation(uint32_t width) {
  switch (dice_.below(18)) {
    case 11:
    case 12: {
      const uint32_t bits = std::min(width + 4, 24U);
      return builder_.binary(dice_.among<Op>({Op::Add, Op::Sub, Op::Mul}), extended(bits), extended(bits));
    }
    case 0: return builder_.invert(value(width));
    case 1: return product(width);
    case 2:
    case 3: return comparison(width);
    case 4: return builder_.unary(dice_.among<Op>({Op::ReduceOr, Op::ReduceXor}), value(width));
    case 5: return builder_.mux(value(1), value(width), value(width));
    case 6: return nested_mux(width);
    case 7: return builder_.binary(Op::Shl, value(width), index(width));
    case 8:
    case 9: return selection(width);
    case 10: return builder_.binary(Op::And, builder_.repeat(value(1), width), value(width));
    default: {
      const Op op = dice_.among<Op>({Op::And, Op::Or, Op::Xor, Op::Xor, Op::Add, Op::Add, Op::Sub});
      return builder_.binary(op, value(width), value(width));
    }
  }
}

NodeId RandomLogic::product(uint32_t width) {
  // Wide ones are rare, since sliced they take long to compile.
  if (width > 17 && (width > 65 || !dice_.one_in(4))) width = dice_.between(2, 17);
  const NodeId short_operand = builder_.resize(value(dice_.between(1, width)), width);
  return builder_.binary(dice_.among<Op>({Op::Mul, Op::Mul, Op::Div, Op::Rem}), value(width), short_operand);
}

/// A short value, extended with zeros, with its sign, or with a bit that only looks like one.
NodeId RandomLogic::extended(uint32_t width) {
  const uint32_t bits = dice_.between(1, width / 2);
  const NodeId low = value(bits);
  if (dice_.one_in(3)) return builder_.concat({low, builder_.repeat(value(1), width - bits)});
  return builder_.resize(low, width, !dice_.one_in(3));
}

/// Unrelated wide values would always differ, and in their top word.
NodeId RandomLogic::comparison(uint32_t width) {
  const NodeId a = value(width);
  if (dice_.one_in(4)) {  // Signed, with a constant.
    Bits sign(width);
    sign.set_bit(width - 1, true);
    const NodeId flipped = builder_.binary(Op::Xor, a, builder_.constant(sign));
    return builder_.binary(Op::Less, flipped, builder_.constant(dice_.telling_bits(width) ^ sign));
  }
  Bits place(width);
  place.set_bit(dice_.below(width), true);
  const NodeId flip = builder_.binary(Op::And, value(width), builder_.constant(place));
  const NodeId b = dice_.one_in(2) ? builder_.binary(Op::Xor, a, flip) : value(width);
  return builder_.binary(dice_.among<Op>({Op::Eq, Op::Less}), a, b);
}

/// A window, sometimes behind a guard that does or does not make up for a shortened index.
NodeId RandomLogic::selection(uint32_t width) {
  const uint32_t stride = dice_.among({1, 1, 2, 3, width});
  const NodeId word = value(awkward_width() + dice_.below(2 * width));
  const NodeId place = index(builder_.width(word) / stride + 1);
  if (!dice_.one_in(3)) return builder_.window(word, place, stride, width);
  const uint32_t bits = dice_.between(1, std::min(builder_.width(place), 8U));
  const NodeId guard = builder_.below(place, (1U << bits) - dice_.among({0, 0, 1}));
  const NodeId selected = builder_.window(word, builder_.extract(place, 0, bits), stride, width);
  return builder_.mux(guard, selected, builder_.constant(width, 0));
}

/// One select at two depths, as nested `if`s leave it. Other logic may read the inner multiplexer too.
NodeId RandomLogic::nested_mux(uint32_t width) {
  const NodeId select = value(1);
  const NodeId inner = builder_.mux(select, value(width), value(width));
  if (dice_.one_in(3)) add(inner);
  const NodeId arm = builder_.binary(Op::Add, inner, value(width));
  return builder_.mux(dice_.one_in(2) ? select : builder_.invert(select), arm, value(width));
}

}  // namespace verilane::testing
