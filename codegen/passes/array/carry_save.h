#pragma once
#include "codegen/passes/array/loop_order.h"
#include "codegen/passes/array/schedule.h"

namespace verilane {

/// Call it on a large stack.
[[nodiscard]] StreamPlan plan_stream(const Graph& graph, const TimeFacts& facts,
                                     const IndependentCopies& copies, const Target& target, Remarks& remarks);

}  // namespace verilane
