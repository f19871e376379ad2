#pragma once
#include <map>

#include "codegen/passes/gates/map_luts.h"
#include "codegen/passes/gates/slice.h"

namespace verilane::batch {

/// Slices trees of multiplexers as a whole. Nested `if`s reach the same value, often the register's own,
/// along many paths; joining the paths' conditions costs gates once, and saves them in every bit.
class SelectTrees {
 public:
  SelectTrees(const Graph& graph, Gates& gates, Slicer& slicer, Logic logic);

  /// The wires of a multiplexer, or nothing if it is better sliced alone.
  std::optional<Wires> slice(NodeId mux);

 private:
  struct Leaf {
    Wire value;
    Wires paths;
  };
  struct Bit {
    NodeId node = NodeId::None;
    uint32_t index = 0;
  };

  void count_readers();
  Bit behind_wiring(Bit bit);
  void collect(Bit mux, Wire path, std::vector<Leaf>& leaves);
  Wire join(std::vector<Leaf> leaves);

  const Graph& graph_;
  Gates& gates_;
  Slicer& slicer_;
  Logic logic_;
  std::vector<std::vector<uint8_t>> readers_;        ///< Of each node's bits: 0, 1 (a tree) or more.
  std::map<NodeId, std::vector<uint32_t>> offsets_;  ///< Where each operand of a concatenation starts.
};

}  // namespace verilane::batch
