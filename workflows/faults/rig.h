#pragma once
#include "workflows/faults/sites.h"

namespace verilane {

/// What a campaign looks at.
struct Observation {
  std::vector<Signal> observed;
  std::vector<Signal> alarms;
  std::vector<StopTerm> until;
};

/// The model's netlist with those sites that are nets made forcible, and with the first three outputs of a
/// rig.
[[nodiscard]] Graph observed_netlist(const Model& model, const Observation& observation,
                                     std::span<const FaultSite> sites, const Cache& cache);

/// A design that can have any one fault, chosen by three inputs after its own. Its graph has lowered clocks,
/// all of the source's state, and the outputs below.
struct FaultRig {
  enum Output : uint8_t { Observed, Alarms, Until, State };
  static constexpr size_t kChoiceInputs = 3;  ///< A site, a bit and a setting. No site is no fault.

  /// Takes an `observed_netlist`. Only the sites that are `struck` get the logic for a fault.
  FaultRig(const Graph& netlist, const Clocking& clocking, std::span<const FaultSite> sites,
           const std::vector<bool>& struck, FaultModel faults, uint64_t cycles);

  /// The values of the three inputs.
  [[nodiscard]] std::array<uint64_t, kChoiceInputs> choice_of(const BitFault& fault) const;

  std::span<const FaultSite> sites;
  std::vector<uint32_t> numbers;  ///< By which the first input chooses each site that is struck.
  Graph graph;
  std::vector<size_t> written_memories;
  /// For each site, where it lies in `State`, if it never has a value but those with which cycles start and
  /// end.
  std::vector<std::optional<uint32_t>> state_bits;
};

}  // namespace verilane
