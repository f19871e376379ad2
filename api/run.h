#pragma once
#include "api/simulator.h"

namespace verilane {

/// Where a run's results go. An empty path asks for nothing.
struct RunFiles {
  fs::path rows;  ///< `.npz` or CSV. If empty, any recorded rows go to standard output.
  fs::path vcd;   ///< The first lane's waveform.
};

struct RunResult {
  Effort effort;
  uint64_t timed_out = 0;  ///< Lanes that never met `--until`.
};

/// Simulates a design and writes its results.
RunResult run(const Design& design, const Setup& setup, const RunFiles& files, Monitor& monitor);

}  // namespace verilane
