// The order of the passes that make batch kernels, which run one stimulus in each bit of a vector.
#pragma once
#include "codegen/emit/batch/kernel_source.h"
#include "codegen/pipeline.h"

namespace verilane::batch {

/// Simplifies a cycle graph. The memories named in `kept` stay memories, since a run may fill them.
[[nodiscard]] Graph to_batch_graph(const Graph& cycle_graph, const std::vector<std::string>& kept,
                                   PassLog& log, Unobserved unobserved = Unobserved::Drop);

/// Call it on a large stack.
[[nodiscard]] Plan plan_kernel(const TaskGraph& tasks, const Target& target);

struct Program {
  StatePlanes state;
  std::vector<Kernel> kernels;          ///< One for each kernel of the run's shape.
  std::vector<Remarks> remarks;         ///< Likewise.
  std::vector<KernelProfile> profiles;  ///< Likewise, but the cache does not keep them.
};

/// `embedded_as` is the prefix of kernels that go into a user's program.
[[nodiscard]] Program compile_program(const Graph& batch_graph, const RunShape& run, const Target& target,
                                      std::string_view embedded_as = {});

}  // namespace verilane::batch
