#pragma once
#include "codegen/passes/array/carry_save.h"

namespace verilane {

/// All that is decided about a kernel that runs one stimulus; the emitter only spells it out.
struct ArrayPlan {
  Graph graph;
  TimeFacts facts;
  std::vector<Step> setup;  ///< Run once a segment: the invariants.
  std::vector<Step> cycle;  ///< Run each cycle. In a stream kernel, just the word-level part.
  std::optional<IndependentCopies> copies;
  std::optional<StreamPlan> stream;  ///< Set along with `copies`.

  /// Vector instructions for one cycle of one vector of each array.
  [[nodiscard]] double instructions_per_cycle() const;
};

/// Runs the time passes on a specialised graph, and schedules it. Call it on a large stack.
[[nodiscard]] ArrayPlan plan_array_kernel(Graph graph, const Target& target, Remarks& remarks);

}  // namespace verilane
