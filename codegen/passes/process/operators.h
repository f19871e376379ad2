#pragma once
#include <span>

#include "codegen/passes/process/draft.h"

namespace verilane::process {

/// The nodes for one of the program's pure operations on Bits. None if the graph cannot compute it, as with
/// reals that are not constant.
[[nodiscard]] NodeId lower_operator(Draft& draft, const program::Instruction& instruction,
                                    std::span<const NodeId> operands);

}  // namespace verilane::process
