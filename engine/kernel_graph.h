#pragma once
#include "codegen/pipeline.h"
#include "engine/job.h"

namespace verilane {

struct KernelGraph {
  KernelForm form = KernelForm::Array;  ///< Never Auto.
  Graph graph;
};

/// The graph that a run's kernels are made from. Unless told, takes the form that would finish sooner.
[[nodiscard]] KernelGraph to_kernel_graph(const Graph& cycle_graph, const Stimulus& stimulus,
                                          const Target& target, KernelForm form, PassLog& log);

}  // namespace verilane
