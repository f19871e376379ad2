#pragma once
#include <span>

#include "codegen/passes/process/execution.h"

namespace verilane::process {

/// Some bits have several drivers that cannot be put in order. A register of its own stands for them.
struct Conflict {
  VariableId variable = VariableId::None;
  size_t stand_in = 0;
  Diagnostic error;
};

/// Gives the wires their drivers: logic, latches and flip-flops. Adds the registers, and gives the memories,
/// which the graph must have by now, their ports. Adds the statements with their clocks.
/// There is an activation for each process, and `memories` has each memory's number by its variable.
[[nodiscard]] std::vector<Conflict> add_drivers(Setting& setting, std::span<const Activation> activations,
                                                const std::map<VariableId, size_t>& memories);

}  // namespace verilane::process
