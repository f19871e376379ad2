#pragma once
#include "codegen/ir/graph/state_layout.h"

namespace verilane {

/// Runs a graph whose clocks are lowered, a node at a time. This is what the graph means: every pass and
/// back end is tested against it.
class Interpreter {
 public:
  explicit Interpreter(const Graph& graph) : Interpreter(graph, StateValues::initial(graph)) {}
  Interpreter(const Graph& graph, const StateValues& state);
  /// Works in place, on an image that StateLayout describes.
  Interpreter(const Graph& graph, uint64_t* image);
  Interpreter(const Interpreter&) = delete;

  /// Runs one cycle and returns its outputs.
  std::vector<Bits> step(const std::vector<Bits>& inputs);

 private:
  void settle(const std::vector<Bits>& inputs);
  void commit();
  /// Empty past the memory's depth.
  [[nodiscard]] std::span<uint64_t> word_at(size_t memory, const Bits& address) const;

  const Graph& graph_;
  StateLayout layout_;
  std::vector<Bits> values_;
  std::vector<uint64_t> own_image_;
  uint64_t* image_;
};

}  // namespace verilane
