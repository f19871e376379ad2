// Logic that brings the lanes of an array together. Each takes a count, since one copy may stand for all.
#pragma once
#include "codegen/ir/graph/builder.h"

namespace verilane {

NodeId side_by_side(Builder& builder, NodeId lanes, uint32_t count);

[[nodiscard]] constexpr bool can_reduce(Op op) { return op >= Op::And && op <= Op::Add; }

/// The And, Or, Xor or sum of all lanes.
NodeId reduce_lanes(Builder& builder, Op op, NodeId lanes, uint32_t count);

}  // namespace verilane
