// Comparing back ends row by row, as they run.
#pragma once
#include "workflows/check/sample.h"

namespace verilane {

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
