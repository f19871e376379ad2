// Hand-tuned "Caeser Syllables" on a GPU: the speed that generated kernels are measured against.
//
//   nvcc -std=c++17 -O3 -arch=sm_90 syllables_gpu.cu -o gpu
//   ./gpu < input.txt         answers on stdout; median compute and pipeline times on stderr
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "syllables_input.h"

constexpr int kQuads = 18;      // a thread holds 128 lanes; 18 threads cover 2304
constexpr int kRows = 16;       // time chunks in one block
constexpr int kBankQuads = 36;  // the ring twice over
constexpr int kBanks = 128;     // one for each bit offset, so every window is 16-byte aligned
constexpr int kBankBytes = kBanks * kBankQuads * sizeof(uint4);
constexpr int kPlanes = 12;  // a chunk holds fewer than 2^12 cycles
constexpr int kTreeDepth = 5;
constexpr int kBlock = 2 << kTreeDepth;

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(1);
}

struct Quad {
  uint32_t w[4];
};

__device__ __forceinline__ Quad window(const uint4* bank, unsigned symbol) {
  const uint4 v = bank[symbol % kBanks * kBankQuads + symbol / kBanks];
  return {{v.x, v.y, v.z, v.w}};
}

// Adds 2^Depth terms into the low planes and returns the carry out of them.
// A lane cannot rise in two cycles running, so two cycles make one term.
template <int Depth>
__device__ __forceinline__ Quad tree(const uint4* bank, const uint32_t* pairs, int at, Quad* plane,
                                     Quad& previous) {
  Quad out;
  if constexpr (Depth == 0) {
    const Quad a = window(bank, pairs[at] & 0xFFFF), b = window(bank, pairs[at] >> 16);
    for (int j = 0; j < 4; ++j) out.w[j] = (a.w[j] & ~previous.w[j]) | (b.w[j] & ~a.w[j]);
    previous = b;
  } else {
    const Quad a = tree<Depth - 1>(bank, pairs, at, plane, previous);
    const Quad b = tree<Depth - 1>(bank, pairs, at + (1 << (Depth - 1)), plane, previous);
    for (int j = 0; j < 4; ++j) {
      uint32_t& sum = plane[Depth - 1].w[j];
      out.w[j] = (a.w[j] & b.w[j]) | (sum & (a.w[j] | b.w[j]));
      sum ^= a.w[j] ^ b.w[j];
    }
  }
  return out;
}

template <int From>
__device__ __forceinline__ void ripple(Quad* plane, Quad carry) {
#pragma unroll
  for (int p = From; p < kPlanes; ++p)
    for (int j = 0; j < 4; ++j) {
      const uint32_t next = plane[p].w[j] & carry.w[j];
      plane[p].w[j] ^= carry.w[j];
      carry.w[j] = next;
    }
}

__global__ void __launch_bounds__(kQuads* kRows, 2)
    count(const uint16_t* symbols, size_t n, size_t chunk, const uint4* banks, uint32_t* answer) {
  extern __shared__ uint4 shared[];
  for (int i = threadIdx.x; i < kBanks * kBankQuads; i += blockDim.x) shared[i] = banks[i];
  __syncthreads();

  const int quad = threadIdx.x % kQuads, row = threadIdx.x / kQuads;
  const uint4* bank = shared + quad;
  size_t i = min(n, (size_t{blockIdx.x} * kRows + row) * chunk);
  const size_t end = min(n, i + chunk);
  Quad plane[kPlanes] = {};
  Quad previous = i > 0 ? window(bank, symbols[i - 1]) : Quad{};
  for (; i + kBlock <= end; i += kBlock) {
    uint4 packed[kBlock / 8];
    for (int j = 0; j < kBlock / 8; ++j) packed[j] = reinterpret_cast<const uint4*>(symbols + i)[j];
    ripple<kTreeDepth>(plane,
                       tree<kTreeDepth>(bank, reinterpret_cast<uint32_t*>(packed), 0, plane, previous));
  }
  for (; i < end; ++i) {
    const uint32_t repeated = symbols[i] * 0x10001u;  // a repeated symbol adds no rise
    ripple<0>(plane, tree<0>(bank, &repeated, 0, plane, previous));
  }

  // Sum the block's rows while still bit-sliced, then transpose once.
  constexpr int kWords = kQuads * 4, kSumPlanes = kPlanes + 4;
  auto* sums = reinterpret_cast<uint32_t*>(shared);
  const auto cell = [&](int r, int p, int word) -> uint32_t& {
    return sums[(r * kSumPlanes + p) * kWords + word];
  };
  uint32_t total[kSumPlanes] = {};
  for (int half = 0; half < 2; ++half) {
    __syncthreads();
    if (row / 8 == half)
#pragma unroll
      for (int p = 0; p < kPlanes; ++p)
        for (int j = 0; j < 4; ++j) cell(row % 8, p, quad * 4 + j) = plane[p].w[j];
    __syncthreads();
    if (threadIdx.x < kWords)
      for (int r = 0; r < 8; ++r) {
        uint32_t carry = 0;
#pragma unroll
        for (int p = 0; p < kSumPlanes; ++p) {
          const uint32_t a = total[p], b = p < kPlanes ? cell(r, p, threadIdx.x) : 0;
          total[p] = a ^ b ^ carry;
          carry = (a & b) | (carry & (a | b));
        }
      }
  }
  __syncthreads();
  if (threadIdx.x < kWords)
#pragma unroll
    for (int p = 0; p < kSumPlanes; ++p) cell(0, p, threadIdx.x) = total[p];
  __syncthreads();
  for (int lane = threadIdx.x; lane < kWords * 32; lane += blockDim.x) {
    uint32_t value = 0;
    for (int p = 0; p < kSumPlanes; ++p) value |= (cell(0, p, lane / 32) >> (lane % 32) & 1) << p;
    atomicAdd(answer + lane, value);
  }
}

int main() {
  const Input in = read_input();
  const size_t n = in.symbols.size(), bytes = n * sizeof(uint16_t);
  std::vector<uint32_t> banks(kBankBytes / 4), answer(kQuads * 128);
  for (int s = 0; s < kBanks; ++s)
    for (int bit = 0; bit < kBankQuads * 128; ++bit)
      banks[s * kBankQuads * 4 + bit / 32] |= uint32_t(in.vowel[(bit + s) % in.k]) << (bit % 32);

  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  const size_t resident_rows = 2 * gpu.multiProcessorCount * kRows;
  const size_t chunk = std::min<size_t>((n / resident_rows / kBlock + 1) * kBlock, (1 << kPlanes) - kBlock);
  const unsigned blocks = (n + chunk * kRows - 1) / (chunk * kRows);

  uint16_t* symbols;
  uint4* device_banks;
  uint32_t* device_answer;
  check(cudaMalloc(&symbols, bytes));
  check(cudaMalloc(&device_banks, kBankBytes));
  check(cudaMalloc(&device_answer, answer.size() * 4));
  check(cudaHostRegister(const_cast<uint16_t*>(in.symbols.data()), bytes, cudaHostRegisterDefault));
  check(cudaFuncSetAttribute(count, cudaFuncAttributeMaxDynamicSharedMemorySize, kBankBytes));

  cudaEvent_t mark[4];
  for (auto& m : mark) check(cudaEventCreate(&m));
  std::vector<float> compute(11), pipeline(11);
  for (int run = 0; run < 11; ++run) {
    check(cudaEventRecord(mark[0]));
    check(cudaMemcpyAsync(device_banks, banks.data(), kBankBytes, cudaMemcpyHostToDevice));
    check(cudaMemcpyAsync(symbols, in.symbols.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemsetAsync(device_answer, 0, answer.size() * 4));
    check(cudaEventRecord(mark[1]));
    count<<<blocks, kQuads * kRows, kBankBytes>>>(symbols, n, chunk, device_banks, device_answer);
    check(cudaGetLastError());
    check(cudaEventRecord(mark[2]));
    check(cudaMemcpyAsync(answer.data(), device_answer, answer.size() * 4, cudaMemcpyDeviceToHost));
    check(cudaEventRecord(mark[3]));
    check(cudaDeviceSynchronize());
    check(cudaEventElapsedTime(&compute[run], mark[1], mark[2]));
    check(cudaEventElapsedTime(&pipeline[run], mark[0], mark[3]));
  }
  std::sort(compute.begin(), compute.end());
  std::sort(pipeline.begin(), pipeline.end());
  for (int k = 0; k < in.k; ++k) std::printf("%u\n", answer[k]);
  std::fprintf(stderr, "compute_ms %.3f pipeline_ms %.3f\n", compute[5], pipeline[5]);
}
