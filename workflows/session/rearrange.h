#pragma once
#include "workflows/session/lane_states.h"

namespace verilane {

/// The same state laid out as one lane's `present` state is, matched by name. A snapshot of version 1 has
/// only a digest of its names in their order, so that order is searched for. Throws `snapshot-mismatch`.
[[nodiscard]] LaneStates rearrange(const LaneStates& states, const LaneStates& present);

}  // namespace verilane
