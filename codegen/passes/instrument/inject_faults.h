// Faults as logic, so that any kernel can carry them. These passes run before anything is simplified.
#pragma once
#include <functional>
#include <optional>

#include "codegen/ir/graph/builder.h"
#include "codegen/ir/graph/forcing.h"

namespace verilane {

/// The faulty bits of one word of a memory.
struct FaultyWord {
  NodeId address = NodeId::None;
  NodeId mask = NodeId::None;
};

/// Builds the logic that places a fault.
struct FaultLogic {
  /// The faulty bits of the register or net of that name; NodeId::None if it never has any.
  std::function<NodeId(Builder&, const std::string& name, uint32_t width)> mask;
  /// One bit: the value at which they are stuck, or whether they flip in this cycle.
  std::function<NodeId(Builder&)> control;
  /// Nothing if the memory never has a fault. If this is empty, none has.
  std::function<std::optional<FaultyWord>(Builder&, const Memory&)> word;
};

/// Whatever reads a faulty bit gets the stuck value, as under Verilog's `force`. Takes a netlist, and
/// replaces its forcing inputs with `added`, which the logic may read as the last inputs.
[[nodiscard]] Graph stick_bits(const Graph& netlist, const std::vector<Signal>& added,
                               const FaultLogic& logic);

/// Also writes the stuck bits of memories in each cycle, so that their contents show them. Needs lowered
/// clocks.
void store_stuck_bits(Graph& graph, const FaultLogic& logic);

/// Inverts faulty bits of registers and memories as the cycle begins. Needs lowered clocks.
[[nodiscard]] Graph flip_bits(const Graph& graph, const FaultLogic& logic);

/// Adds a register that holds the number of the cycle, and returns its index. Needs lowered clocks.
size_t add_cycle_counter(Graph& graph, uint64_t last_cycle);

}  // namespace verilane
