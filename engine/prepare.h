// Choosing and making the kernels of a run.
#pragma once
#include "codegen/kernels.h"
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

/// Takes the segment's held inputs as constants, and has results only if it is recorded.
[[nodiscard]] KernelShape holding(const Segment& segment);

/// The kernels that a stimulus needs.
struct PreparedRun {
  KernelSet set;
  std::vector<size_t> of_segment;  ///< Which kernel runs each segment.
};

/// A long segment gets a kernel of its own, in which its held inputs are constants. With no target, the one
/// kernel is the interpreter.
[[nodiscard]] PreparedRun prepare_run(const Graph& graph, KernelForm form, const Stimulus& stimulus,
                                      const std::optional<Target>& target, const EngineOptions& options);

/// `compile_kernels`, through the cache where that is faster.
[[nodiscard]] KernelSet obtain_kernels(const Graph& graph, const RunShape& shape,
                                       const std::optional<Target>& target, const Cache& cache);

}  // namespace verilane
