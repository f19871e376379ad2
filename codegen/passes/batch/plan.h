// From a kernel's tasks to its plan.
#pragma once
#include "codegen/passes/batch/tasks.h"

namespace verilane::batch {

/// For a CPU: gives the ordered tasks registers, and slots in order of first use, which prefetchers follow.
[[nodiscard]] Plan allocate_registers(const TaskGraph& graph, const std::vector<uint32_t>& order,
                                      const Target& target);

/// For a GPU: shares the ordered tasks among the warps of a block. State plane i is in slot i, and every
/// value that passes between pieces has a slot of its own.
[[nodiscard]] Plan share_among_warps(const TaskGraph& graph, const std::vector<uint32_t>& order,
                                     const Target& target);

/// Then groups and reuses those slots, and chooses the ones for shared memory.
void pack_slots(Plan& plan, const Target& target);

/// Runs those passes, and decides all that is left. Call it on a large stack.
[[nodiscard]] Plan plan_kernel(const TaskGraph& tasks, const Graph& graph, const RunShape& run,
                               const KernelShape& shape, const Target& target);

}  // namespace verilane::batch
