#pragma once
#include "codegen/ir/kernel/batch.h"
#include "codegen/ir/kernel/gates.h"
#include "codegen/ir/kernel/shape.h"
#include "codegen/ir/kernel/target.h"

namespace verilane::batch {

/// One cycle, bit by bit. The first inputs of the gates are the state planes; the rest are calls' results.
struct Circuit {
  Gates gates;
  Wires next;                     ///< For each state plane.
  std::vector<Call<Wire>> calls;  ///< Each after those that it depends on. Reads come before writes.
};

/// Makes constant inputs constants, and random ones logic over raw bits, which are input `count + i`.
[[nodiscard]] Graph apply_shape(Graph graph, const KernelShape& kernel);

/// Needs a graph with single copies. Call it on a large stack.
[[nodiscard]] Circuit slice_circuit(const Graph& graph, const RunShape& run, const KernelShape& kernel,
                                    const StatePlanes& state, const Target& target);

}  // namespace verilane::batch
