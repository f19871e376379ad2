#pragma once
#include "codegen/ir/kernel/gates.h"

namespace verilane {

/// Covers the logic behind `outputs` with as few instructions as it can find, in the gates' own order.
/// The network's inputs are the gates' inputs, and each output keeps its value in every lane.
[[nodiscard]] LutNetwork map_luts(const Gates& gates, const Wires& outputs, Logic logic);

}  // namespace verilane
