#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Finds counters that the source has sliced by hand, as one-bit arrays that a rippling carry or borrow
/// toggles, and makes each one register with an Add or Sub again, which the time passes understand.
/// Needs a simplified graph. The replaced registers are left for `sweep`.
[[nodiscard]] Graph join_counters(const Graph& graph);

}  // namespace verilane
