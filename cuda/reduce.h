// Device-wide reductions, done by CUB. Plain C++, so that only reduce.cu needs nvcc.
#pragma once
#include <cuda.h>

#include <cstdint>

#include "runtime/kernel.h"

namespace verilane::cuda {

/// Enqueues `sums[i] = values[i * length] + ... + values[i * length + length - 1]` for each i below `count`.
/// `workspace` is at least one byte of device memory. Returns CUDA's message on failure, or else null.
[[nodiscard]] const char* sum_runs(const uint32_t* values, uint32_t count, uint32_t length, uint32_t* sums,
                                   void* workspace, CUstream stream);

/// Device memory for CUB. While it has no address, a call only sets the size that it needs.
struct Workspace {
  void* address = nullptr;
  size_t bytes = 0;
};

[[nodiscard]] const char* sum_tallies(const vl::Tally* tallies, uint32_t count, vl::Tally* total,
                                      Workspace& workspace, CUstream stream);

/// Leaves in `found` how many tallies count a lane, then the indices of those, in order.
[[nodiscard]] const char* select_stops(const vl::Tally* tallies, uint32_t count, uint32_t* found,
                                       Workspace& workspace, CUstream stream);

}  // namespace verilane::cuda
