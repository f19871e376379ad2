#include "codegen/ir/kernel/random_shape.h"

namespace verilane {
namespace {

/// A span of 2^n - 1 takes n raw bits as they are. Any other scales a longer fraction.
bool needs_scaling(const Bits& span) {
  return span.is_zero() || span.count_ones() != span.significant_bits();
}

Bits value_count(const Bits& span, size_t width) { return span.resized(width) + Bits(width, 1); }

}  // namespace

uint32_t RandomShape::raw_width() const {
  if (weight) return low.width() * kPrecision;
  return span.significant_bits() + (needs_scaling(span) ? kPrecision : 0);
}

Bits RandomShape::apply(const Bits& raw) const {
  const size_t width = low.width();
  if (weight) {
    Bits value(width);
    for (size_t i = 0; i < width; ++i)
      value.set_bit(i, raw.extract(i * kPrecision, kPrecision).low_word() < *weight);
    return value;
  }
  if (!needs_scaling(span)) return low + raw.resized(width);
  const size_t product = raw.width() + width;
  return low + (raw.resized(product) * value_count(span, product)).extract(raw.width(), width);
}

NodeId RandomShape::apply(Builder& builder, NodeId raw) const {
  const auto width = static_cast<uint32_t>(low.width());
  if (weight) {
    std::vector<NodeId> bits(width);
    for (uint32_t i = 0; i < width; ++i)
      bits[i] = builder.below(builder.extract(raw, i * kPrecision, kPrecision), *weight);
    return builder.concat(bits);
  }
  if (needs_scaling(span)) {
    const uint32_t product = raw_width() + width;
    const NodeId count = builder.constant(value_count(span, product));
    raw = builder.extract(builder.binary(Op::Mul, builder.resize(raw, product), count), raw_width(), width);
  }
  const NodeId first = builder.constant(low);
  return builder.binary(Op::Add, builder.resize(raw, width), first);
}

}  // namespace verilane
