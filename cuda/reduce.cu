#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_segmented_reduce.cuh>

#include "cuda/reduce.h"

namespace verilane::cuda {
namespace {

struct RunStart {
  uint32_t length;
  __host__ __device__ int operator()(int run) const { return run * length; }
};

}  // namespace

const char* sum_runs(const uint32_t* values, uint32_t count, uint32_t length, uint32_t* sums, void* workspace,
                     CUstream stream) {
  const auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RunStart{length});
  size_t workspace_bytes = 1;
  const cudaError_t result = cub::DeviceSegmentedReduce::Sum(workspace, workspace_bytes, values, sums, count,
                                                             starts, starts + 1, stream);
  return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}

}  // namespace verilane::cuda
