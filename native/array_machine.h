#pragma once
#include "codegen/ir/kernel/target.h"
#include "engine/array_run.h"

namespace verilane::native {

/// Runs a job on an array graph, a lane at a time. Threads share a segment's cycles where its state forgets.
RunStats run_arrays(const Job& job, Isa isa, const EngineOptions& options);

[[nodiscard]] ArrayProcessor array_processor(Isa isa, const EngineOptions& options);

}  // namespace verilane::native
