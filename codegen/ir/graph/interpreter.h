#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// The contents of a graph's registers and memories, laid out as their `initial` fields are.
struct StateValues {
  std::vector<Bits> registers;
  std::vector<Bits> memories;

  [[nodiscard]] static StateValues initial(const Graph& graph);
};

/// Runs a graph whose clocks are lowered, a node at a time. This is what the graph means: every pass and
/// back end is tested against it.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph) : Interpreter(graph, StateValues::initial(graph)) {}
  Interpreter(const Graph& graph, StateValues state);

  /// Runs one cycle and returns its outputs.
  std::vector<Bits> step(const std::vector<Bits>& inputs);
  [[nodiscard]] StateValues& state() { return state_; }

 private:
  void settle(const std::vector<Bits>& inputs);
  void commit();

  const Graph& graph_;
  std::vector<Bits> values_;
  StateValues state_;
};

}  // namespace verilane
