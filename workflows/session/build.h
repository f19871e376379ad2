#pragma once
#include <cmath>

#include "codegen/pipeline.h"
#include "workflows/model/backends.h"
#include "workflows/model/endings.h"
#include "workflows/session/state_map.h"

namespace verilane {

/// Something that a session may ask of its design.
struct Probe {
  enum class Kind {
    Sampled,    ///< A signal, as a row shows it.
    Settled,    ///< A signal once the inputs have settled, with the driven clocks low.
    Condition,  ///< As for `--until`.
  };
  Kind kind = Kind::Sampled;
  std::string text;  ///< The signal's name, or the condition.

  auto operator<=>(const Probe&) const = default;
};

/// The register with a bit for each assertion and assumption, which stays 1 once that has been broken.
inline constexpr std::string_view kBrokenRegister = "$broken";

/// A cycle graph with an output for each probe. It keeps all the netlist's registers and memories, in order
/// and under names of their own. `checks` are the netlist's assertions and assumptions.
[[nodiscard]] Graph lower_with_probes(Graph netlist, const Clocking& clocking, std::span<const Probe> probes,
                                      std::span<const Ending> checks);

/// What a session's graph must provide. Asking for more takes a new build, to which the state moves.
struct Needs {
  std::vector<Probe> probes;
  std::vector<std::string> written_roms;
  bool takes_words = false;  ///< In place of planes, where the form is left to the cost model.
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
  /// The fewest cycles for which it pays to move the state from planes to words.
  [[nodiscard]] double words_pay_from() const { return words_pay_from_; }

 private:
  Graph graph_;
  std::unique_ptr<Stepper> stepper_;
  std::optional<StateMap> state_;
  size_t first_input_variable_ = 0;
  bool inputs_clock_registers_ = false;
  uint64_t long_run_ = UINT64_MAX;
  double words_pay_from_ = HUGE_VAL;
};

}  // namespace verilane
