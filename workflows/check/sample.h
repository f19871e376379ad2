#pragma once
#include "sim/stimulus/lane_range.h"
#include "workflows/model/backends.h"

namespace verilane {

/// Part of a run: the first cycles of some lanes.
struct Sample {
  std::vector<LaneRange> ranges;  ///< In order, and apart.
  uint64_t cycles = 0;

  [[nodiscard]] uint64_t lanes() const;
  [[nodiscard]] bool has(uint64_t lane, uint64_t cycle) const;
};

/// The whole run for a back end with kernels. For a slow one, what it can do in about `seconds`, going by the
/// design's size and not by a clock. A larger sample of a run holds all lanes of a smaller one.
[[nodiscard]] Sample choose_sample(BackendKind backend, const Graph& netlist, const Stimulus& stimulus,
                                   double seconds);

}  // namespace verilane
