// The order of work in a kernel that runs one stimulus: words one at a time, arrays in loops over planes.
#pragma once
#include <variant>

#include "codegen/ir/kernel/array.h"
#include "codegen/passes/gates/map_luts.h"

namespace verilane {

/// A word or wiring node, or a loop.
using Work = std::variant<NodeId, PlaneLoop>;

[[nodiscard]] inline bool is_sliced(const Node& node) { return node.copies > 1 && works_per_copy(node.op); }

/// Schedules nodes on demand, and remembers what earlier calls left in memory. Call it on a large stack.
class Scheduler {
 public:
  Scheduler(const Graph& graph, Logic logic) : graph_(graph), logic_(logic), ready_(graph.nodes.size()) {}

  /// Steps that leave `wanted` in memory, and all that the sliced logic of `sliced_later` reads.
  std::vector<Work> compute(const std::vector<NodeId>& wanted, const std::vector<NodeId>& sliced_later = {});
  /// Loops that update array registers in place. Copies read only their own state, so that is safe.
  [[nodiscard]] std::vector<Work> commit(const std::vector<uint32_t>& registers) const;

 private:
  [[nodiscard]] PlaneLoop slice(PlaneLoop loop) const;

  const Graph& graph_;
  Logic logic_;
  std::vector<bool> ready_;
};

}  // namespace verilane
