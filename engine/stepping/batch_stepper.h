#pragma once
#include "engine/batch/machine.h"
#include "engine/stepping/stepper.h"

namespace verilane::batch {

/// Steps a batch graph with batch kernels. All lanes' state stays with the processor.
[[nodiscard]] std::unique_ptr<Stepper> make_stepper(const Graph& graph, const Stimulus& start,
                                                    std::unique_ptr<Processor> processor, const Cache& cache);

}  // namespace verilane::batch
