#pragma once
#include "tests/random/random_logic.h"

namespace verilane::testing {

/// One of the designs in a random netlist, as it is being built.
struct Part {
  Graph& graph;
  Builder& builder;
  Dice dice;
  std::string prefix;  ///< Of all its names. It holds no digit, or parts would look like lanes.
  NodeId clock;
  NodeId load;
  NodeId valid;
  std::vector<NodeId> data;  ///< The other inputs.

  /// Logic over the inputs, with dice of its own.
  RandomLogic logic(uint32_t widest) { return {builder, Dice(dice.next()), widest, data}; }
  /// A register on the rising edge, which starts at a random value or at none. Returns its state.
  NodeId add_register(const std::string& name, uint32_t width);
  Register& register_of(NodeId state) { return graph.registers[graph[state].param]; }
  /// A memory with some words defined. Returns its number.
  size_t add_memory(const std::string& name, uint32_t width, uint32_t depth);
  void add_write_port(size_t memory, RandomLogic& logic, NodeId port_clock);
  void add_output(NodeId value);
};

void add_words(Part& part, bool odd_clocks);
void add_array(Part& part);
void add_stream(Part& part);

}  // namespace verilane::testing
