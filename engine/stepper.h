// Lanes whose state lasts from one call to the next, where a program can read and change it.
#pragma once
#include "codegen/passes/instrument/routine.h"
#include "engine/runner.h"

namespace verilane {

/// Some cycles of one routine, in all lanes.
struct StepCall {
  const Routine& routine;
  const Segment& segment;  ///< Only the drives of driven inputs count.
  std::span<const LaneTarget>
      rows;  ///< For each result, an element a cycle; any values once a lane has stopped.
  std::span<uint64_t> stopped_after;  ///< With a stop: zeros, which become the cycles that those lanes ran.
  /// Told about 20 times a second how many cycles are done. If it throws, every lane has run just those.
  const std::function<void(uint64_t)>& checkpoint;
};

class Stepper {
 public:
  /// `start` gives the lanes and their initial state. The graph is of that form, has input registers, and
  /// must outlive this.
  Stepper(const Graph& graph, KernelForm form, Stimulus start, std::unique_ptr<Processor> processor,
          Cache cache);
  Stepper(const Stepper&) = delete;

  /// The target's lane 0 is the first of the range.
  template <class Part>
  void read(const Part& part, LaneRange lanes, LaneTarget target) {
    for (Runner& runner : runners_) runner.bank().read(part, lanes, target);
  }
  template <class Part>
  void write(const Part& part, LaneSource source) {
    for (Runner& runner : runners_) runner.bank().write(part, source);
  }
  /// Whether all lanes are known, without comparing them, to hold the same words.
  [[nodiscard]] bool is_shared(const MemoryPart& part);

  /// A lane that stops keeps the state that its last cycle left, and runs again in the next call.
  void run(const StepCall& call);

 private:
  /// The number of its kernel.
  size_t load(const Routine& routine);
  /// Returns whether any lane still runs.
  bool run_slice(const StepCall& call, const Stretch& slice);

  const Graph& graph_;
  Stimulus start_;
  std::unique_ptr<Processor> processor_;
  Cache cache_;
  KernelSet set_;
  std::vector<Routine> routines_;  ///< For each kernel.
  Fleet fleet_;
  std::vector<Runner> runners_;  ///< One for each thread.
};

}  // namespace verilane
