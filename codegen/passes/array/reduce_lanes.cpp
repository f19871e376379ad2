#include "codegen/passes/array/reduce_lanes.h"

#include <numeric>

namespace verilane {

NodeId side_by_side(Builder& builder, NodeId lanes, uint32_t count) {
  return builder.copies(lanes) > 1 ? builder.pack(lanes) : builder.concat(std::vector(count, lanes));
}

NodeId reduce_lanes(Builder& builder, Op op, NodeId lanes, uint32_t count) {
  if (op == Op::And) return builder.invert(reduce_lanes(builder, Op::Or, builder.invert(lanes), count));
  if (builder.width(lanes) == 1)
    return builder.unary(op == Op::Or ? Op::ReduceOr : Op::ReduceXor, side_by_side(builder, lanes, count));
  // Each step lays the upper half of the lanes over the lower.
  for (uint32_t half = 0; count > 1; count = half) {
    half = (count + 1) / 2;
    std::vector<uint32_t> lower(half);
    std::vector<uint32_t> upper(half, kNoCopy);
    std::iota(lower.begin(), lower.end(), 0);
    std::iota(upper.begin(), upper.begin() + count / 2, half);
    const NodeId low = builder.gather(lanes, lower);
    lanes = builder.binary(op, low, builder.gather(lanes, upper));
  }
  return lanes;
}

}  // namespace verilane
