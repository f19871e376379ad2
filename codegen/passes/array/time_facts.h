#pragma once
#include <optional>

#include "codegen/ir/graph/graph.h"
#include "codegen/passes/remarks.h"

namespace verilane {

/// A register whose next value is itself plus `step`, modulo its width, where `step` does not depend on it
/// and nothing else reads it. Its steps may be summed in any order.
struct Counter {
  uint32_t reg = 0;
  NodeId step = NodeId::None;
};

/// How a specialised graph's state behaves over time.
struct TimeFacts {
  std::vector<bool> changes;    ///< For each register; the others keep their value.
  std::vector<bool> invariant;  ///< For each node: the same in every cycle.
  std::vector<Counter> counters;
  /// Set if, counters aside, the state after this many cycles does not depend on the state before them.
  /// A chunk of cycles can then start anywhere: warm up for this long, and count from zero.
  std::optional<uint32_t> memory_span;

  [[nodiscard]] bool is_counter(size_t reg) const;
};

/// Appends the counters' steps to `graph`, as nodes that no root reads. Call it on a large stack.
[[nodiscard]] TimeFacts analyse_time(Graph& graph, Remarks& remarks);

}  // namespace verilane
