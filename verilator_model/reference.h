// The reference back ends. They read the user's own source, never our netlist, so they check the front
// end too.
#pragma once
#include "codegen/ir/clocking.h"
#include "sim/backend.h"
#include "support/cache.h"
#include "support/design_sources.h"

namespace verilane {

/// Told, before a lane's rows, in which cycle assertions or assumptions ended it, and the "file:line" of each
/// as the reference spells it.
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
  AssertionListener on_assertion;  ///< If empty, the reference ignores assertions.
};

/// Whether the driven clocks feed nothing but rising-edge triggers, so that lowering them changes nothing.
/// Takes a netlist whose clocks are not yet lowered.
[[nodiscard]] bool acts_on_rise_only(const Graph& netlist, const Clocking& clocking);

[[nodiscard]] std::unique_ptr<Backend> make_verilator_backend(ReferenceDesign design, const Cache& cache);
[[nodiscard]] std::unique_ptr<Backend> make_icarus_backend(ReferenceDesign design, const Cache& cache);

}  // namespace verilane
