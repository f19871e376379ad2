#pragma once
#include "workflows/model/backends.h"
#include "workflows/session/probes.h"
#include "workflows/session/state_map.h"

namespace verilane {

/// What a session's graph must provide. Asking for more takes a new build, to which the state moves.
struct Needs {
  std::vector<Probe> probes;
  std::vector<std::string> written_roms;
};

/// A design made ready for stepping on one back end, with its lanes in their initial state.
class Build {
 public:
  /// `start` gives the lanes, and any seed of their initial values.
  Build(const Graph& netlist, const Clocking& clocking, const Needs& needs, const Stimulus& start,
        BackendKind backend, const EngineOptions& options);

  /// Its outputs are the probes.
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Stepper& stepper() const { return *stepper_; }
  [[nodiscard]] const StateMap& state() const { return *state_; }
  [[nodiscard]] size_t input_variable(size_t input) const { return first_input_variable_ + input; }
  /// Whether a change of the inputs alone can clock a register.
  [[nodiscard]] bool inputs_clock_registers() const { return inputs_clock_registers_; }
  /// The fewest cycles for which a kernel of their own is worth compiling.
  [[nodiscard]] uint64_t long_run() const { return long_run_; }

 private:
  Graph graph_;
  std::unique_ptr<Stepper> stepper_;
  std::optional<StateMap> state_;
  size_t first_input_variable_ = 0;
  bool inputs_clock_registers_ = false;
  uint64_t long_run_ = UINT64_MAX;
};

}  // namespace verilane
