// The reference back ends. They read the user's own source, never our netlist, so they check the front
// end too.
#pragma once
#include <set>

#include "codegen/ir/graph/clocking.h"
#include "sim/backend.h"
#include "support/cache.h"
#include "support/design_sources.h"

namespace verilane {

/// Stands before the place of a `$finish`.
inline constexpr std::string_view kFinishMark = "finish ";

/// Told, before a lane's rows, in which cycle checks or tasks such as `$error` and `$finish` ended it, and
/// the "file:line" of each as the reference spells it.
using AssertionListener =
    std::function<void(uint64_t lane, uint64_t cycle, std::span<const std::string> places)>;

/// What a harness must know of a design. Only the names and sizes of signals and memories are used.
struct ReferenceDesign {
  DesignSources sources;  ///< With `top` filled in.
  std::vector<SourceFile> files_read;
  Clocking clocking;
  std::vector<Signal> inputs;      ///< Without the driven clocks.
  std::vector<Signal> outputs;     ///< Every output port.
  std::vector<Signal> watched;     ///< Ports or internal nets, recorded after the outputs.
  std::vector<StopTerm> stop;      ///< Empty to run every cycle.
  std::vector<Memory> loaded;      ///< The memories that the stimulus loads, in its order.
  bool rise_only = false;          ///< From `acts_on_rise_only`. Spares Verilator one evaluation in three.
  AssertionListener on_assertion;  ///< If empty, the reference ignores assertions and those tasks.
  /// The lines of those that stand in `initial` blocks. Others do not count before the inputs have values.
  std::set<uint64_t> initial_lines;
  /// The inputs that are inout ports. Each is driven weakly, and its pin is the output `NAME__out`. No
  /// reference shows which bits the design drives, so `NAME__en` is unknown.
  std::set<std::string> inouts;
};

/// Whether the driven clocks feed nothing but rising-edge triggers, so that lowering them changes nothing.
/// Takes a netlist whose clocks are not yet lowered.
[[nodiscard]] bool acts_on_rise_only(const Graph& netlist, const Clocking& clocking);

[[nodiscard]] std::unique_ptr<Backend> make_verilator_backend(ReferenceDesign design, const Cache& cache);
[[nodiscard]] std::unique_ptr<Backend> make_icarus_backend(ReferenceDesign design, const Cache& cache);

}  // namespace verilane
