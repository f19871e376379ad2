#pragma once
#include "workflows/faults/sites.h"

namespace verilane {

/// What a campaign looks at.
struct Observation {
  std::vector<Signal> observed;
  std::vector<Signal> alarms;
  std::vector<StopTerm> until;
};

/// A design that can have any one fault, chosen by three inputs after its own. Its graph has lowered clocks,
/// all of the source's state, and the outputs below.
struct FaultRig {
  enum Output : uint8_t { Observed, Alarms, Until, State };
  static constexpr size_t kChoiceInputs = 3;  ///< A BitFault's site, bit and setting. No site is no fault.

  FaultRig(const Model& model, const Observation& observation, std::span<const FaultSite> sites,
           FaultModel faults, uint64_t cycles, const Cache& cache);

  Graph graph;
  std::vector<size_t> written_memories;
  /// For each site, where it lies in `State`, if it never has a value but those with which cycles start and
  /// end.
  std::vector<std::optional<uint32_t>> state_bits;
};

}  // namespace verilane
