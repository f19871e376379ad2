#pragma once
#include <functional>
#include <optional>
#include <span>

#include "codegen/ir/graph/clocking.h"
#include "codegen/ir/graph/graph.h"

namespace verilane {

struct Stimulus;

/// Runs one cycle of a design, from its inputs to its outputs.
using CycleRunner = std::function<std::vector<Bits>(const std::vector<Bits>&)>;

/// What stimulus needs to know of a design.
struct StimulusTarget {
  std::vector<Signal> inputs;  ///< In port order, without the driven clocks.
  std::vector<Signal> outputs;
  std::vector<DrivenClock> clocks;
  std::span<const Memory> memories;
  bool has_four_states = false;
  /// Gives the design as a stimulus starts it, to settle what a recording of it leaves open. It may be null.
  std::function<CycleRunner(SamplePoint, const Stimulus&)> start_design;
};

struct Port {
  enum class Kind { Input, Clock, Output };
  Kind kind = Kind::Input;
  size_t index = 0;  ///< Into the target's list of that kind.
};

/// The port of that name or, failing that, the only one that differs from it in letter case alone.
/// The backslash of an escaped identifier may be left on.
[[nodiscard]] std::optional<Port> find_port(const StimulusTarget& target, std::string_view name);

/// An index into `target.inputs`. Throws `unknown-port`, `not-an-input` or `driven-clock` at `where`.
[[nodiscard]] size_t require_input(const StimulusTarget& target, std::string_view name,
                                   const std::string& where);

}  // namespace verilane
