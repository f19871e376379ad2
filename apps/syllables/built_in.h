// rtl/syllables.v with 2300 lanes, as kernels that the build emitted and linked in.
#pragma once
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"
#include "codegen/ir/kernel/target.h"
#include "engine/job.h"

namespace verilane::syllables {

/// False if the build had neither slang nor an elaborated design.
[[nodiscard]] bool has_built_in();

[[nodiscard]] Solution run_built_in(const Problem& problem, Isa isa, const EngineOptions& options);

}  // namespace verilane::syllables
