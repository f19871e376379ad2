#pragma once
#include "codegen/passes/sequence/sequence.h"

namespace verilane::lockstep {

/// Makes a kernel that runs the sequence in groups of that many lanes. Short branches become choices, and the
/// others are taken whenever a lane wants them.
[[nodiscard]] Plan lower(const program::Sequence& sequence, Isa isa, uint32_t lanes);

}  // namespace verilane::lockstep
