// Choosing and making the kernels of a run.
#pragma once
#include "codegen/kernels.h"
#include "codegen/pipeline.h"
#include "engine/costs.h"

namespace verilane {

struct KernelGraph {
  KernelForm form = KernelForm::Array;  ///< Settled.
  Graph graph;
  std::vector<Estimate> estimates;  ///< Of the forms that were in the running.
};

/// The graph that kernels are made from, in which the `kept` memories stay memories. The cost model settles
/// the form.
[[nodiscard]] KernelGraph to_kernel_graph(const Graph& cycle_graph, const std::vector<std::string>& kept,
                                          const JobSize& size, const Target& target, KernelForm form,
                                          PassLog& log);
/// A run as the cost model sees it, with the kernels that `note_compiled` has been told of.
[[nodiscard]] JobSize size_of(const Graph& cycle_graph, const Stimulus& stimulus,
                              const EngineOptions& options);
/// Notes in the cache that it has the kernels of this run, and so of any that differs only in its values.
void note_compiled(const Graph& cycle_graph, const Stimulus& stimulus, Isa isa, KernelForm form,
                   const EngineOptions& options);

/// For a run.
[[nodiscard]] KernelGraph to_kernel_graph(const Graph& cycle_graph, const Stimulus& stimulus,
                                          const Target& target, const EngineOptions& options, PassLog& log);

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
