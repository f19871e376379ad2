#pragma once
#include "codegen/passes/gates/slice.h"

namespace verilane::batch {

/// Finds the lanes in which a memory read can matter. A read has no enable of its own, but its value
/// usually passes only through multiplexers, which ignore it in most cycles.
class ReadEnables {
 public:
  ReadEnables(const Graph& graph, Gates& gates, Slicer& slicer);

  /// Where this is 0, the read may give anything. It depends on no memory read, so all can use it at once.
  Wire of(NodeId read);

 private:
  Wire matters(NodeId id, std::unordered_map<NodeId, Wire>& known);

  const Graph& graph_;
  Gates& gates_;
  Slicer& slicer_;
  std::vector<bool> is_root_;
  std::vector<bool> reads_memory_;
  std::vector<std::vector<NodeId>> readers_;
};

}  // namespace verilane::batch
