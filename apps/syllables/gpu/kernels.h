// Launches of the hand-written kernels. Plain C++, so that only the .cu files need nvcc.
#pragma once
#include <cuda.h>

#include "apps/syllables/ntt/modular.h"

namespace verilane::syllables::gpu {

/// CUDA's message if a launch since the last call failed, or else null.
[[nodiscard]] const char* launch_failure();

/// `symbols[i]` comes from `state` stepped i times. They are written eight at a time, aligned.
void launch_generate(uint64_t state, Alphabet alphabet, uint16_t* symbols, uint32_t count, CUstream stream);

/// The sizes and device memory of the NTT method; ntt/tables.h describes the tables.
struct Convolution {
  uint32_t alphabet_size;
  uint32_t levels;  ///< A transform has 2^this points.
  const Factor* forward;
  const Factor* inverse;
  const Factor* spectrum;
  const uint32_t* vowel_masks;
  const uint32_t* pairs;  ///< A reversed row for each symbol.
  uint32_t* shares;       ///< For each shift, what each row adds to its answer.
};

/// CUDA would otherwise load each kernel at its first launch, and count that as the kernel's time.
void load_ntt_kernels();
/// Adds to `pairs` the `count` pairs in `count + 1` symbols.
void launch_count_pairs(const uint16_t* symbols, uint32_t count, uint32_t alphabet_size, uint32_t* pairs,
                        CUstream stream);
void launch_fused(const Convolution& job, CUstream stream);
/// `points` has room for every row's transform.
void launch_staged(const Convolution& job, uint32_t* points, CUstream stream);

}  // namespace verilane::syllables::gpu
