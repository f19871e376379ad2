#pragma once
#include "engine/machine.h"

namespace verilane {

/// Makes and loads a job's kernels, and runs its lanes to their ends. They go in waves of frames, so that
/// memory does not grow with their number. The graph must be of that form.
RunStats run_job(const Job& job, KernelForm form, Processor& processor, const EngineOptions& options);

}  // namespace verilane
