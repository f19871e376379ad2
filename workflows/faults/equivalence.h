#pragma once
#include "workflows/faults/sites.h"

namespace verilane {

/// Which stuck bits no stimulus can tell apart, by the structure of the logic alone. An input of an AND gate
/// that is stuck at 0 is its output stuck at 0, if nothing else reads that input.
class FaultClasses {
 public:
  /// In the netlist, those sites that are nets are forcible, and the outputs are all that is observed.
  FaultClasses(const Graph& netlist, std::span<const FaultSite> sites);

  /// The one fault that stands for all of this one's class. Nothing if it reaches no output and no state.
  [[nodiscard]] std::optional<BitFault> leader_of(const BitFault& stuck) const;

 private:
  std::vector<bool> is_unread_;
  std::vector<std::array<std::optional<BitFault>, 2>> leaders_;  ///< By site and value, if it is another.
};

}  // namespace verilane
