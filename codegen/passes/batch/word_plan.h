#pragma once
#include "codegen/ir/kernel/words.h"

namespace verilane::words {

/// Lowers a batch graph to the plan of a word kernel, which keeps all its registers' bits. Call it on a large
/// stack.
[[nodiscard]] Plan plan_kernel(const Graph& graph, const RunShape& run, const KernelShape& shape,
                               const Target& target);

/// Replaces comparisons of one word with many constants by tests of bit sets. It leaves dead code behind.
[[nodiscard]] std::vector<Instruction> test_as_sets(const std::vector<Instruction>& code);

/// Given the fields and the code in any sound order, leaves out what no effect needs, orders the rest, adds
/// branches, cuts it into functions and gives out the slots.
void schedule(Plan& plan);

/// Gathers instructions that matter only under some condition into branches, none longer than `longest`.
/// Needs code in which all is used, and each commit follows the readers of its field; and leaves it so.
void add_branches(Plan& plan, size_t longest);

}  // namespace verilane::words
