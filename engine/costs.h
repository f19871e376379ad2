#pragma once
#include "codegen/ir/graph/graph.h"
#include "codegen/ir/kernel/target.h"
#include "engine/job.h"

namespace verilane {

/// The instructions of one cycle, as far as a graph's operations tell before any kernel is made.
struct CycleCosts {
  double array = 0;           ///< For one lane, in array kernels.
  double batch = 0;           ///< For one frame, in batch kernels.
  double in_arrays = 0;       ///< The part of `batch` that spells out the copies of arrays.
  uint64_t memory_bytes = 0;  ///< Of one lane's writable memories.

  /// Takes a folded graph.
  CycleCosts(const Graph& array_graph, const Target& target);

  /// The form that would run that many lanes sooner.
  [[nodiscard]] KernelForm faster_form(uint64_t lanes, const Target& target) const;
};

}  // namespace verilane
