#pragma once
#include <algorithm>
#include <functional>

#include "sim/results/trace.h"
#include "sim/stimulus/stimulus.h"
#include "support/marked_bits.h"

namespace verilane {

struct RunStats {
  double compile_seconds = 0;
  double generate_seconds =
      0;  ///< The part of that in our own passes; the rest builds and loads their output.
  double compute_seconds = 0;        ///< The kernels alone.
  double pipeline_seconds = 0;       ///< Compute, and making, moving and transposing its data.
  uint64_t lanes_finished = 0;       ///< Those that met the stop condition.
  uint64_t lane_cycles = 0;          ///< Cycles run, summed over lanes, each to its own end.
  double elapsed_seconds = 0;        ///< From when the kernels were loaded until the last row was written.
  std::vector<double> busy_seconds;  ///< The part of that in which each thread ran kernels or fed them.

  /// Adds work that was done after this.
  void append(const RunStats& later) {
    compile_seconds += later.compile_seconds;
    generate_seconds += later.generate_seconds;
    compute_seconds += later.compute_seconds;
    pipeline_seconds += later.pipeline_seconds;
    lanes_finished += later.lanes_finished;
    lane_cycles += later.lane_cycles;
    elapsed_seconds += later.elapsed_seconds;
    busy_seconds.resize(std::max(busy_seconds.size(), later.busy_seconds.size()));
    for (size_t i = 0; i < later.busy_seconds.size(); ++i) busy_seconds[i] += later.busy_seconds[i];
  }

  /// Adds work that another thread did meanwhile.
  void overlap(RunStats other) {
    other.compute_seconds = std::max(other.compute_seconds - compute_seconds, 0.0);
    other.pipeline_seconds = std::max(other.pipeline_seconds - pipeline_seconds, 0.0);
    other.busy_seconds.insert(other.busy_seconds.begin(), busy_seconds.size(), 0);
    append(other);
  }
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

  /// A term holds of an x or z only if it names one.
  [[nodiscard]] bool needs_known_bits() const { return signal.is_marked && !has_marks(value); }
};

}  // namespace verilane
