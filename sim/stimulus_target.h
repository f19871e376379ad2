#pragma once
#include <span>

#include "codegen/ir/clocking.h"
#include "codegen/ir/graph.h"

namespace verilane {

/// What stimulus needs to know of a design.
struct StimulusTarget {
  std::vector<Signal> inputs;  ///< In port order, without the driven clocks.
  std::vector<Signal> outputs;
  std::vector<DrivenClock> clocks;
  std::span<const Memory> memories;
};

}  // namespace verilane
