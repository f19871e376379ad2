#include "apps/syllables/gpu/kernels.h"

namespace verilane::syllables::gpu {
namespace {

constexpr uint32_t kThreads = 256;
constexpr uint32_t kGroup = 8;  // Symbols in one 16-byte store.

/// Each thread jumps to its first group, and from the end of each to its next.
__global__ void __launch_bounds__(kThreads)
    generate(uint64_t state, Jump to_next_group, Alphabet alphabet, uint4* groups, uint32_t count) {
  constexpr Jump kStep = Jump::over(1);
  const uint32_t first = blockIdx.x * kThreads + threadIdx.x;
  state = Jump::over(first * kGroup)(state);
  for (uint32_t group = first; group < count; group += gridDim.x * kThreads) {
    uint32_t pairs[kGroup / 2] = {};
#pragma unroll
    for (uint32_t i = 0; i < kGroup; ++i) {
      pairs[i / 2] |= alphabet.symbol(state) << i % 2 * 16;
      state = i + 1 < kGroup ? kStep(state) : to_next_group(state);
    }
    groups[group] = {pairs[0], pairs[1], pairs[2], pairs[3]};
  }
}

}  // namespace

const char* launch_failure() {
  const cudaError_t result = cudaGetLastError();
  return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}

void launch_generate(uint64_t state, Alphabet alphabet, uint16_t* symbols, uint32_t count, CUstream stream) {
  constexpr uint32_t kBlocks = 512;  // Fills a large GPU, and leaves each thread more work than its jump.
  generate<<<kBlocks, kThreads, 0, stream>>>(state, Jump::over((kBlocks * kThreads - 1) * kGroup + 1),
                                             alphabet, reinterpret_cast<uint4*>(symbols),
                                             (count + kGroup - 1) / kGroup);
}

}  // namespace verilane::syllables::gpu
