#pragma once
#include "codegen/ir/kernel/target.h"
#include "engine/batch/machine.h"

namespace verilane::native {

/// Runs a job on a batch graph. Each thread takes whole waves of lanes.
RunStats run_batch(const Job& job, Isa isa, const EngineOptions& options);

[[nodiscard]] std::unique_ptr<batch::Processor> batch_processor(Isa isa, const EngineOptions& options);

}  // namespace verilane::native
