#pragma once
#include "workflows/model/simulator.h"

namespace verilane {

/// Times other compilers, flags and kernel shapes on a part of the job, one choice at a time, and keeps the
/// fastest whose results are the defaults'. Later runs of the design on this back end find it in the cache.
/// The monitor is told the outcome. A back end with no kernels has nothing to tune.
void tune(BackendKind backend, const Model& model, const Stimulus& stimulus, const EngineOptions& options,
          Monitor& monitor);

}  // namespace verilane
