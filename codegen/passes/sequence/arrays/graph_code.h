// Turns a folded graph into routines of a sequence, with a counted loop wherever there are copies.
#pragma once
#include "codegen/ir/graph/graph.h"
#include "codegen/passes/sequence/arrays/columns.h"

namespace verilane::program {

class GraphCode {
 public:
  /// Gives the registers their variables. The graph has no memory.
  GraphCode(const Graph& graph, CopyLayout layout, Tables& tables);

  /// What one routine does: registers and variables take the values of nodes, all at once.
  struct Task {
    std::vector<Extent> inputs;
    std::vector<std::pair<uint32_t, NodeId>> registers;
    std::vector<std::pair<VariableId, NodeId>> results;
  };
  /// Recurses as deep as the logic.
  [[nodiscard]] Routine write(const Task& task);

  /// Whether a kernel can compute the node without the host, in code of a sensible length.
  [[nodiscard]] static bool can_write(const Graph& graph, const Node& node, CopyLayout layout);

 private:
  class TaskWriter;

  const Graph& graph_;
  const CopyLayout layout_;
  Tables& tables_;
  std::vector<Columns> registers_;  ///< One with a single copy has one plain variable.
};

}  // namespace verilane::program
