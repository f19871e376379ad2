#pragma once
#include "codegen/ir/graph.h"

namespace verilane {

/// Runs a graph whose clocks are lowered, a node at a time. This is what the graph means: every pass and
/// back end is tested against it.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph);

  /// Runs one cycle and returns its outputs.
  std::vector<Bits> step(const std::vector<Bits>& inputs);

  Bits& register_value(size_t index) { return registers_[index]; }
  /// Word i is at bit i * width.
  Bits& memory_contents(size_t index) { return memories_[index]; }

 private:
  void settle(const std::vector<Bits>& inputs);
  void commit();

  const Graph& graph_;
  std::vector<Bits> values_;
  std::vector<Bits> registers_;
  std::vector<Bits> memories_;
};

}  // namespace verilane
