// Launches of the hand-written kernels. Plain C++, so that only the .cu files need nvcc.
#pragma once
#include <cuda.h>

#include "apps/syllables/generator.h"

namespace verilane::syllables::gpu {

/// CUDA's message if a launch since the last call failed, or else null.
[[nodiscard]] const char* launch_failure();

/// `symbols[i]` comes from `state` stepped i times. They are written eight at a time, aligned.
void launch_generate(uint64_t state, Alphabet alphabet, uint16_t* symbols, uint32_t count, CUstream stream);

}  // namespace verilane::syllables::gpu
