#pragma once
#include "engine/job.h"

namespace verilane {

/// The `interp` back end: one lane after another, with nothing compiled.
RunStats interpret(const Job& job);

}  // namespace verilane
