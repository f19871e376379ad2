// The cost model, which chooses a run's back end and the form of its kernels. It knows only a graph's
// operations, so that it can choose before anything is compiled.
#pragma once
#include <functional>

#include "codegen/ir/graph/graph.h"
#include "codegen/ir/kernel/target.h"
#include "engine/job.h"

namespace verilane {

struct JobSize {
  uint64_t lanes = 1;
  uint64_t cycles = 1;
  unsigned threads = 1;
  uint32_t multiprocessors = 132;  ///< Of a GPU, until one has been asked.

  /// Of a segment that has most of the cycles, and so gets a kernel of its own.
  std::optional<KernelShape> long_stretch;
  double random_bits = 0;  ///< In all the cycles of one lane. The host makes those of an array kernel.
  /// Whether the job's kernels need no compile. If empty, all do.
  std::function<bool(Isa, KernelForm)> is_cached;

  /// For work of which only the lanes are known, and which goes on for long enough to repay any compile.
  [[nodiscard]] static JobSize endless(uint64_t lanes, unsigned threads) {
    return {lanes, uint64_t{1} << 32, threads};
  }
};

/// What one form of kernel makes of a cycle, in rough instructions.
struct Work {
  double run = 0;   ///< For one lane of an array kernel, one vector of a word kernel, or one frame of planes.
  double code = 0;  ///< What must be compiled.
  double in_arrays = 0;  ///< The part of `run` that spells out the copies of folded arrays.
};

/// Array kernels take a folded graph. Batch kernels take any, but are made from a simplified one.
[[nodiscard]] Work work_of(const Graph& graph, KernelForm form, const Target& target);

struct Estimate {
  KernelForm form = KernelForm::Array;
  double work = 0;
  double compile_seconds = 0;
  double run_seconds = 0;  ///< Infinite if the form cannot hold the design.

  [[nodiscard]] double seconds() const { return compile_seconds + run_seconds; }
};

/// The batch forms that may serve a request for `form`.
[[nodiscard]] std::vector<KernelForm> batch_forms(KernelForm form, const Target& target, const JobSize& size);

[[nodiscard]] Estimate estimate(const Graph& graph, KernelForm form, const Target& target,
                                const JobSize& size);

/// Of those that would finish nearly soonest, the one that runs fastest: the cache pays for a compile from
/// the second run on.
[[nodiscard]] Estimate best_of(std::span<const Estimate> estimates);

[[nodiscard]] double interpreter_seconds(const Graph& graph, const JobSize& size);

}  // namespace verilane
