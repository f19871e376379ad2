#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Turns each chosen memory into registers named `memory[index]`, or into a constant if it is defined and
/// never written. Needs lowered clocks. Simplifies nothing, so an array's copies stay alike; the emptied
/// memories are left for `sweep`.
[[nodiscard]] Graph expand_memories(const Graph& graph, const std::vector<bool>& chosen);

/// Chooses the small memories that an array repeats, so that they fold with its copies.
[[nodiscard]] std::vector<bool> copy_memories(const Graph& graph, const std::vector<std::string>& kept);

/// Chooses the memories that are faster as gates. Those named in `kept` stay, since a run may fill them.
[[nodiscard]] std::vector<bool> small_memories(const Graph& graph, const std::vector<std::string>& kept);

}  // namespace verilane
