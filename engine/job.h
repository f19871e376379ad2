#pragma once
#include "codegen/ir/kernel/shape.h"
#include "sim/backend.h"
#include "support/cache.h"
#include "support/threads.h"

namespace verilane {

/// The choices that `--tune` measures. A 0 leaves the target's own value.
struct Tuning {
  fs::path compiler;          ///< For CPU kernels; empty for the usual one.
  uint32_t optimisation = 2;  ///< As in -O2.
  uint32_t unroll = 0;
  uint32_t tally_planes = 0;
  uint32_t warps = 0;
  uint32_t block_threads = 0;
};

/// How our own back ends go about a run. None of it changes a result.
struct EngineOptions {
  Cache cache;
  unsigned threads = available_threads();
  KernelForm form = KernelForm::Auto;
  uint64_t specialise_from = 1024;       ///< Segments of this many cycles get a kernel of their own.
  int device = 0;                        ///< Which GPU.
  std::optional<uint32_t> shared_limit;  ///< Bytes of a GPU's shared memory to use, if fewer than it has.
  std::optional<uint64_t> memory_limit;  ///< Likewise of its device memory.
  std::optional<Tuning> tuning;          ///< If empty, a back end takes the one that the cache keeps, if any.
};

/// One run of a graph whose clocks are lowered.
struct Job {
  const Graph& graph;
  const Stimulus& stimulus;
  TraceSink& sink;
  const Progress& progress;
};

}  // namespace verilane
