#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "cuda/reduce.h"

namespace verilane::cuda {
namespace {

struct RunStart {
  uint32_t length;
  __host__ __device__ int operator()(int run) const { return run * length; }
};

struct AddTallies {
  __device__ vl::Tally operator()(const vl::Tally& a, const vl::Tally& b) const {
    return {a.lanes + b.lanes, a.cycles + b.cycles};
  }
};

struct HasStop {
  const vl::Tally* tallies;
  __device__ bool operator()(uint32_t frame) const { return tallies[frame].lanes != 0; }
};

const char* failure_of(cudaError_t result) {
  return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}

}  // namespace

const char* sum_runs(const uint32_t* values, uint32_t count, uint32_t length, uint32_t* sums, void* workspace,
                     CUstream stream) {
  const auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RunStart{length});
  size_t workspace_bytes = 1;
  const cudaError_t result = cub::DeviceSegmentedReduce::Sum(workspace, workspace_bytes, values, sums, count,
                                                             starts, starts + 1, stream);
  return failure_of(result);
}

const char* sum_tallies(const vl::Tally* tallies, uint32_t count, vl::Tally* total, Workspace& workspace,
                        CUstream stream) {
  return failure_of(cub::DeviceReduce::Reduce(workspace.address, workspace.bytes, tallies, total, count,
                                              AddTallies{}, vl::Tally{}, stream));
}

const char* select_stops(const vl::Tally* tallies, uint32_t count, uint32_t* found, Workspace& workspace,
                         CUstream stream) {
  return failure_of(cub::DeviceSelect::If(workspace.address, workspace.bytes,
                                          thrust::make_counting_iterator(0U), found + 1, found, count,
                                          HasStop{tallies}, stream));
}

}  // namespace verilane::cuda
