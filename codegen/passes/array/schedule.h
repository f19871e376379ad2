// The order of work in a kernel that runs one stimulus: words one at a time, arrays in loops over planes.
#pragma once
#include <variant>

#include "codegen/passes/gates/map_luts.h"

namespace verilane {

/// A plane of an array node, or one bit of a word for all copies.
struct PlaneOf {
  NodeId node = NodeId::None;
  uint32_t bit = 0;
};

/// Sliced logic, run a vector of copies at a time.
struct PlaneLoop {
  uint32_t copies = 0;
  std::vector<PlaneOf> reads;  ///< One for each input of `logic`.
  LutNetwork logic;
  std::vector<NodeId> results;      ///< The outputs are all planes of these nodes,
  std::vector<uint32_t> registers;  ///< then of these registers' next values.
};

/// A word or wiring node, or a loop.
using Step = std::variant<NodeId, PlaneLoop>;

[[nodiscard]] inline bool is_sliced(const Node& node) { return node.copies > 1 && works_per_copy(node.op); }

/// Schedules nodes on demand, and remembers what earlier calls left in memory. Call it on a large stack.
class Scheduler {
 public:
  Scheduler(const Graph& graph, Logic logic) : graph_(graph), logic_(logic), ready_(graph.nodes.size()) {}

  /// Steps that leave `wanted` in memory, and all that the sliced logic of `sliced_later` reads.
  std::vector<Step> compute(const std::vector<NodeId>& wanted, const std::vector<NodeId>& sliced_later = {});
  /// Loops that update array registers in place. Copies read only their own state, so that is safe.
  [[nodiscard]] std::vector<Step> commit(const std::vector<uint32_t>& registers) const;

 private:
  [[nodiscard]] PlaneLoop slice(PlaneLoop loop) const;

  const Graph& graph_;
  Logic logic_;
  std::vector<bool> ready_;
};

}  // namespace verilane
