#pragma once
#include "codegen/passes/batch/plan.h"

namespace verilane::batch {

/// A self-contained kernel, and what its caller must know. runtime/batch_launch.h has the calling convention.
struct Kernel {
  std::string source;
  uint32_t instructions = 0;  ///< For one cycle of one frame, roughly.
  uint32_t warps = 1;
  uint32_t shared_slots = 0;  ///< On a GPU's chip.
  uint32_t other_slots = 0;   ///< In the working space that the caller gives: for each frame, on a GPU.
};

/// How many frames one of a GPU's multiprocessors runs at a time.
[[nodiscard]] uint32_t resident_frames(const Kernel& kernel, const Target& target);

/// The same plan gives the same bytes. A kernel that shares its object file with other code needs an
/// `embedded_name` for its symbols, and has no line table: that would clash with the compiler's own.
[[nodiscard]] Kernel emit_kernel(const Plan& plan, const Graph& graph, const RunShape& run,
                                 const KernelShape& shape, const Target& target,
                                 std::string_view embedded_name = {});

}  // namespace verilane::batch
