#pragma once
#include "codegen/ir/kernel/words.h"

namespace verilane::words {

/// Lowers a batch graph to the plan of a word kernel, which keeps all its registers' bits. Call it on a large
/// stack.
[[nodiscard]] Plan plan_kernel(const Graph& graph, const RunShape& run, const KernelShape& shape,
                               const Target& target);

/// Given the fields and the code in any sound order, leaves out what no effect needs, orders the rest, cuts
/// it into functions and gives out the slots.
void schedule(Plan& plan);

}  // namespace verilane::words
