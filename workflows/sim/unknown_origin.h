#pragma once
#include "workflows/sim/plan.h"

namespace verilane {

/// Runs a lane that has failed in four states once more, with every x traced. If the failure followed a test
/// of an x, gives a note that says where that x began.
[[nodiscard]] std::optional<Diagnostic> find_unknown_origin(const SimPlan& plan, uint64_t lane);

}  // namespace verilane
