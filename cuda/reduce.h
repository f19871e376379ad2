// Device-wide reductions, done by CUB. Plain C++, so that only reduce.cu needs nvcc.
#pragma once
#include <cuda.h>

#include <cstdint>

namespace verilane::cuda {

/// Enqueues `sums[i] = values[i * length] + ... + values[i * length + length - 1]` for each i below `count`.
/// `workspace` is at least one byte of device memory. Returns CUDA's message on failure, or else null.
[[nodiscard]] const char* sum_runs(const uint32_t* values, uint32_t count, uint32_t length, uint32_t* sums,
                                   void* workspace, CUstream stream);

}  // namespace verilane::cuda
