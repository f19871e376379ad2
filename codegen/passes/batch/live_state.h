#pragma once
#include "codegen/passes/batch/circuit.h"

namespace verilane::batch {

/// The bits of registers that can change in this run and that a result or a memory depends on.
/// Call it on a large stack.
[[nodiscard]] StatePlanes find_live_state(const Graph& graph, const RunShape& run, const Target& target);

}  // namespace verilane::batch
