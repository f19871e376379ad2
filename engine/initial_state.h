#pragma once
#include "codegen/ir/graph/state_layout.h"
#include "sim/stimulus/stimulus.h"

namespace verilane {

/// A lane's state before its first cycle: the source's initial values, `--init random`, then loaded images.
[[nodiscard]] StateValues initial_state(const Graph& graph, const Stimulus& stimulus, uint64_t lane);

[[nodiscard]] Bits initial_register(const Register& reg, const Stimulus& stimulus, uint64_t lane);
[[nodiscard]] Bits initial_memory(const Memory& memory, const Stimulus& stimulus, uint64_t lane);

/// Whether `initial_memory` depends on the lane.
[[nodiscard]] bool starts_by_lane(const Memory& memory, const Stimulus& stimulus);

}  // namespace verilane
