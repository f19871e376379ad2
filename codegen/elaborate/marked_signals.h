// How a design in four states shows its rails to the outside: as marked signals.
#pragma once
#include <span>

#include "codegen/ir/graph/graph.h"
#include "codegen/passes/plain/four_state.h"

namespace verilane {

/// Gives every output, and each of those inputs, a marked variable. The rails of the source's variables get
/// their shapes and names like theirs, so that they become nets, registers and memories alike.
void expose_rails(program::Program& design, const program::FourStates& states,
                  std::span<const std::string> unknown_inputs);

/// Takes the netlist of such a program, and joins each net with its rails.
void mark_signals(Graph& netlist, std::span<const std::string> unknown_inputs);

}  // namespace verilane
