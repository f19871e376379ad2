// Comparing back ends row by row, as they run.
#pragma once
#include "sim/stimulus/stimulus.h"
#include "workflows/model/backends.h"

namespace verilane {

/// Part of a run: the first cycles of some lanes.
struct Sample {
  std::vector<LaneRange> ranges;  ///< In order, and apart.
  uint64_t cycles = 0;

  [[nodiscard]] uint64_t lanes() const;
  [[nodiscard]] bool has(uint64_t lane, uint64_t cycle) const;
};

/// The whole run for a back end with kernels. For a slow one, what it can do in about `seconds`, going by the
/// design's size and not by a clock. A larger sample of a run holds all lanes of a smaller one.
[[nodiscard]] Sample choose_sample(BackendKind backend, const Graph& netlist, const Stimulus& stimulus,
                                   double seconds);

/// One back end's part in a check.
struct Contender {
  BackendKind kind = BackendKind::Interp;
  std::unique_ptr<Backend> backend;
  Sample sample;
  bool optional = false;  ///< If it fails, it drops out and the others go on.

  std::optional<Diagnostic> dropped;
  RunStats stats;
  uint64_t rows = 0;  ///< Those compared with another back end's.
  uint64_t known_bits = 0;
  uint64_t unknown_bits = 0;  ///< Its own x and z bits in those rows, which were skipped.
};

struct Mismatch {
  struct Value {
    BackendKind backend;
    std::string text;  ///< As in a CSV file; if `signal` is empty, "ended" or "running".
  };

  uint64_t lane = 0;
  uint64_t cycle = 0;
  std::string signal;  ///< Empty if the lane has ended on only some back ends.
  std::vector<Value> values;
};

/// Runs each contender on its sample of the stimulus, all at once, and returns the first difference by lane,
/// then cycle, then signal. At most one contender gives unknown bits.
[[nodiscard]] std::optional<Mismatch> compare(std::span<Contender* const> contenders,
                                              std::span<const Signal> signals, const Stimulus& stimulus,
                                              const Progress& progress);

}  // namespace verilane
