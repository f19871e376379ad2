#pragma once
#include "codegen/pipeline.h"
#include "workflows/model/endings.h"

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

}  // namespace verilane
