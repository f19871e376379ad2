// The NTT method's kernels; ntt/tables.h explains the method.
#include "apps/syllables/gpu/kernels.h"

namespace verilane::syllables::gpu {
namespace {

constexpr uint32_t kThreads = 512;

constexpr uint32_t blocks_for(uint32_t items) { return (items + kThreads - 1) / kThreads; }
__device__ uint32_t thread_number() { return blockIdx.x * kThreads + threadIdx.x; }

/// Few counters would make the whole GPU queue for them, so then each block keeps its own.
template <bool Private>
__global__ void __launch_bounds__(kThreads)
    count_pairs(const uint16_t* symbols, uint32_t count, uint32_t alphabet_size, uint32_t* pairs) {
  extern __shared__ uint32_t own[];
  const uint32_t cells = alphabet_size * alphabet_size;
  for (uint32_t i = threadIdx.x; Private && i < cells; i += kThreads) own[i] = 0;
  __syncthreads();
  for (uint32_t i = thread_number(); i < count; i += gridDim.x * kThreads)
    atomicAdd((Private ? own : pairs) + (symbols[i + 1] + 1) * alphabet_size - 1 - symbols[i], 1);
  __syncthreads();
  for (uint32_t i = threadIdx.x; Private && i < cells; i += kThreads) atomicAdd(pairs + i, own[i]);
}

/// Butterfly i of the stage whose blocks have halves of 2^level points.
template <bool Forward>
__device__ void butterfly(const Convolution& job, uint32_t* points, uint32_t level, uint32_t i) {
  uint32_t* const low = points + i + (i >> level << level);
  uint32_t a = low[0];
  uint32_t b = low[1 << level];
  if (Forward) {
    forward_butterfly(a, b, job.forward[i >> level]);
  } else {
    inverse_butterfly(a, b, job.inverse[i >> level]);
  }
  low[0] = a;
  low[1 << level] = b;
}

__device__ uint32_t share_of(const Convolution& job, const uint32_t* points, uint32_t row, uint32_t shift) {
  return fold_below(points[job.alphabet_size - 1 + shift], kPrime) & job.vowel_masks[row + shift];
}

/// A block takes a row from the histogram to its shares without leaving shared memory.
__global__ void __launch_bounds__(kThreads) convolve_fused(Convolution job) {
  extern __shared__ uint32_t points[];
  const uint32_t row = blockIdx.x;
  const uint32_t half = 1 << (job.levels - 1);
  // The upper half starts as zeros, so the first stage only copies.
  for (uint32_t i = threadIdx.x; i < half; i += kThreads)
    points[i] = points[half + i] = i < job.alphabet_size ? job.pairs[row * job.alphabet_size + i] : 0;
  for (uint32_t level = job.levels - 1; level-- > 0;) {
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < half; i += kThreads) butterfly<true>(job, points, level, i);
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < 2 * half; i += kThreads) points[i] = job.spectrum[i].times(points[i]);
  for (uint32_t level = 0; level < job.levels; ++level) {
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < half; i += kThreads) butterfly<false>(job, points, level, i);
  }
  __syncthreads();
  for (uint32_t k = threadIdx.x; k < job.alphabet_size; k += kThreads)
    job.shares[k * job.alphabet_size + row] = share_of(job, points, row, k);
}

// The baseline: a kernel for each step, over all rows in device memory. A row is blockIdx.y.

__device__ uint32_t* row_of(const Convolution& job, uint32_t* points) {
  return points + (blockIdx.y << job.levels);
}

__global__ void fill_rows(Convolution job, uint32_t* points) {
  if (const uint32_t i = thread_number(); i < 1 << job.levels)
    row_of(job, points)[i] = i < job.alphabet_size ? job.pairs[blockIdx.y * job.alphabet_size + i] : 0;
}

template <bool Forward>
__global__ void run_stage(Convolution job, uint32_t* points, uint32_t level) {
  if (const uint32_t i = thread_number(); 2 * i < 1 << job.levels)
    butterfly<Forward>(job, row_of(job, points), level, i);
}

__global__ void multiply_rows(Convolution job, uint32_t* points) {
  if (const uint32_t i = thread_number(); i < 1 << job.levels)
    row_of(job, points)[i] = job.spectrum[i].times(row_of(job, points)[i]);
}

__global__ void take_shares(Convolution job, uint32_t* points) {
  if (const uint32_t k = thread_number(); k < job.alphabet_size)
    job.shares[k * job.alphabet_size + blockIdx.y] = share_of(job, row_of(job, points), blockIdx.y, k);
}

}  // namespace

void load_ntt_kernels() {
  cudaFuncAttributes ignored{};
  cudaFuncGetAttributes(&ignored, count_pairs<true>);
  cudaFuncGetAttributes(&ignored, count_pairs<false>);
  cudaFuncGetAttributes(&ignored, convolve_fused);
}

void launch_count_pairs(const uint16_t* symbols, uint32_t count, uint32_t alphabet_size, uint32_t* pairs,
                        CUstream stream) {
  constexpr uint32_t kBlocks = 512;
  constexpr size_t kMostPrivateBytes = 48 << 10;
  if (const size_t bytes = sizeof(uint32_t) * alphabet_size * alphabet_size; bytes <= kMostPrivateBytes) {
    count_pairs<true><<<kBlocks, kThreads, bytes, stream>>>(symbols, count, alphabet_size, pairs);
  } else {
    count_pairs<false><<<kBlocks, kThreads, 0, stream>>>(symbols, count, alphabet_size, pairs);
  }
}

void launch_fused(const Convolution& job, CUstream stream) {
  convolve_fused<<<job.alphabet_size, kThreads, sizeof(uint32_t) << job.levels, stream>>>(job);
}

void launch_staged(const Convolution& job, uint32_t* points, CUstream stream) {
  const dim3 each_point(blocks_for(1 << job.levels), job.alphabet_size);
  const dim3 each_pair(blocks_for(1 << (job.levels - 1)), job.alphabet_size);
  fill_rows<<<each_point, kThreads, 0, stream>>>(job, points);
  for (uint32_t level = job.levels; level-- > 0;)
    run_stage<true><<<each_pair, kThreads, 0, stream>>>(job, points, level);
  multiply_rows<<<each_point, kThreads, 0, stream>>>(job, points);
  for (uint32_t level = 0; level < job.levels; ++level)
    run_stage<false><<<each_pair, kThreads, 0, stream>>>(job, points, level);
  take_shares<<<each_pair, kThreads, 0, stream>>>(job, points);
}

}  // namespace verilane::syllables::gpu
