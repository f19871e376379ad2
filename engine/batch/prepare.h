#pragma once
#include "codegen/batch_pipeline.h"
#include "engine/job.h"

namespace verilane::batch {

/// The kernels that a stimulus needs.
struct PreparedRun {
  RunShape shape;
  std::vector<size_t> of_segment;  ///< Which kernel runs each segment.
  Program program;
};

/// `compile_program`, through the cache.
[[nodiscard]] Program obtain_program(const Graph& graph, const RunShape& shape, const Target& target,
                                     const Cache& cache);

/// Generates the kernels for a batch graph, or takes them from the cache. A segment that is a large part of
/// a long run gets a kernel of its own, in which its held inputs are constants.
[[nodiscard]] PreparedRun prepare_run(const Graph& graph, bool has_stop, const Stimulus& stimulus,
                                      const Target& target, const EngineOptions& options,
                                      bool only_toggles = false);

}  // namespace verilane::batch
