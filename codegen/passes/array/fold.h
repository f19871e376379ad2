#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Merges the copies of each array into nodes and registers with several copies. Whatever fits no array
/// stays ordinary logic, so any graph keeps its meaning. Needs lowered clocks, and finds
/// most before simplifying. Recurses as deep as the logic: call it on a large stack.
[[nodiscard]] Graph fold(const Graph& graph);

}  // namespace verilane
