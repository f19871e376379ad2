#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Gives copies to each register that holds an array as one wide vector, whether its logic takes the copies
/// apart again or works on all of them at once. Readers get a Pack and the next value a Spread, which
/// folding and simplifying then cancel. Needs lowered clocks and single copies.
[[nodiscard]] Graph spread_vectors(const Graph& graph);

}  // namespace verilane
