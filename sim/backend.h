#pragma once
#include <functional>

#include "sim/stimulus.h"
#include "sim/trace.h"

namespace verilane {

struct RunStats {
  double compile_seconds = 0;
  double compute_seconds = 0;   ///< The kernels alone.
  double pipeline_seconds = 0;  ///< Compute, and making, moving and transposing its data.
  uint64_t lanes_finished = 0;  ///< Those that met the stop condition.
  uint64_t lane_cycles = 0;     ///< Cycles run, summed over lanes, each to its own end.
};

/// Told how many more lane-cycles are done, from any thread.
using Progress = std::function<void(uint64_t)>;

/// A simulator made for one design, its clocking and its observed signals.
class Backend {
 public:
  virtual ~Backend() = default;
  /// Compiles what it lacks, runs from the initial state, and writes the recorded segments to `sink`.
  virtual RunStats run(const Stimulus& stimulus, TraceSink& sink, const Progress& progress) = 0;
};

/// One term of a stop condition. A lane ends with the first cycle in which all terms hold when sampled.
struct StopTerm {
  Signal signal;  ///< A port or an internal net.
  Bits value;
  bool equal = true;
};

}  // namespace verilane
