#pragma once
#include "engine/array_run.h"
#include "engine/stepping/stepper.h"

namespace verilane {

/// Steps a folded graph with array kernels, a lane at a time. The arguments are as for the interpreter's.
[[nodiscard]] std::unique_ptr<Stepper> make_array_stepper(const Graph& graph, const Stimulus& start,
                                                          ArrayProcessor processor);

}  // namespace verilane
