// Gives tests/backends/emit_test.cpp one way to call any emitted kernel, by the names in its header.
#include <stdlib.h>
#include <string.h>

#include "dut.h"

enum Way { Run, Step, Split };
static dut_sim* sim;
static size_t lanes;
static void* blocks[4096];
static size_t block_count;

#ifdef __CUDACC__
static cudaStream_t stream;
#define ON_STREAM , stream

/// Goes through a graph, which would miss any work that was not on the stream, and allows no waiting.
template <class Work>
static int perform(Work work) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  if (cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) != cudaSuccess) return -1;
  const int status = work();
  if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiateWithFlags(&ready, graph, 0) ||
      cudaGraphLaunch(ready, stream) || cudaStreamSynchronize(stream))
    return -2;
  return cudaGraphExecDestroy(ready) || cudaGraphDestroy(graph) ? -3 : status;
}

extern "C" void* allocate(size_t bytes) {
  return cudaMallocManaged(&blocks[block_count], bytes) ? nullptr : blocks[block_count++];
}
static void release(void* block) { cudaFree(block); }

extern "C" int start(size_t count) {
  const size_t bytes = dut_device_bytes(lanes = count);
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) || cudaMalloc(blocks, bytes)) return -1;
  if (cudaMemsetAsync(blocks[block_count++], 0xa5, bytes, stream)) return -2;
  if (dut_new(&sim, lanes, blocks[0], bytes - 1, stream) != VERILANE_BAD_ARGUMENT) return -3;
  return dut_new(&sim, lanes, blocks[0], bytes, stream);
}
#else
#define ON_STREAM

template <class Work>
static int perform(Work work) {
  return work();
}

extern "C" void* allocate(size_t bytes) { return blocks[block_count++] = malloc(bytes); }
static void release(void* block) { free(block); }

extern "C" int start(size_t count) {
  return dut_new(&sim, 0) != VERILANE_BAD_ARGUMENT ? -1 : dut_new(&sim, lanes = count);
}
#endif

/// The ports, from some cycles into their arrays.
static dut_ports ports_from(char** arrays, uint64_t cycle) {
  dut_ports ports = {};
#define OUTPUT(name, i) \
  if (arrays[i]) ports.name = (decltype(ports.name))arrays[i] + cycle * lanes * ((dut_##name##_bits + 63) / 64);
#define INPUT OUTPUT
#include "ports.inc"
#undef INPUT
#undef OUTPUT
  return ports;
}

/// Runs a call's cycles in two halves. Where a kernel can fork, the second goes first.
static int split(uint64_t cycles, const dut_inputs* held, char** arrays) {
  const uint64_t half = cycles / 2;
  const dut_ports first = ports_from(arrays, 0), second = ports_from(arrays, half);
#ifdef dut_warm_up
  dut_sim *part, *strayed;
  const dut_ports before = ports_from(arrays, half - dut_warm_up);
  if (dut_new(&part, lanes) || dut_fork(sim, part, half, held, &before)) return -4;
  if (dut_new(&strayed, lanes) || dut_fork(sim, strayed, half, held, &before)) return -4;
  if (dut_run(strayed, 1, nullptr, nullptr)) return -4;  // Under another kernel.
  if (dut_run(part, cycles - half, held, &second) || dut_join(sim, part) != VERILANE_CANNOT_SPLIT) return -5;
  if (dut_run(sim, half, held, &first) || dut_join(sim, strayed) != VERILANE_CANNOT_SPLIT) return -6;
  if (dut_join(sim, part) || dut_join(sim, part) != VERILANE_CANNOT_SPLIT) return -7;
  dut_free(strayed);
  dut_free(part);
  return 0;
#else
  return dut_run(sim, half, held, &first ON_STREAM) || dut_run(sim, cycles - half, held, &second ON_STREAM);
#endif
}

extern "C" int call(int way, uint64_t cycles, const void** values, char** arrays, int* kernel) {
  dut_inputs held = {};
#define INPUT(name, i) memcpy(&held.name, values[i], sizeof held.name);
#define OUTPUT(name, i)
#include "ports.inc"
  const dut_ports ports = ports_from(arrays, 0);
  *kernel = dut_kernel_for(&held, &ports);
  return perform([&]() -> int {
    return way == Split ? split(cycles, &held, arrays)
                        : (way == Run ? dut_run : dut_step)(sim, cycles, &held, &ports ON_STREAM);
  });
}

extern "C" int reset_lanes() {
  return perform([] { return dut_reset(sim ON_STREAM); });
}

extern "C" void stop() {
  dut_free(sim);
  while (block_count > 0) release(blocks[--block_count]);
}
