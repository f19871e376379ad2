#pragma once
#include "codegen/ir/graph/graph.h"
#include "codegen/ir/kernel/shape.h"

namespace verilane {

/// Makes held inputs constants and drops unwanted outputs. All registers and memories stay, with their
/// numbers, since other segments go on from the same state.
[[nodiscard]] Graph specialise(const Graph& graph, const KernelShape& shape);

}  // namespace verilane
