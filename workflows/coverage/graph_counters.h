// Coverage under a stimulus, as an effect of the cycle graph.
#pragma once
#include "sim/results/trace.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/design.h"

namespace verilane {

/// Counts the rises and falls of each bit of every named signal but the driven clocks, from one sample to the
/// next and starting from 0, and the cycles in which each `cover` statement or mark is reached. The lines and
/// branches of logic count as under a bench: each time that they come to be reached.
class GraphCounters {
 public:
  GraphCounters(const Design& design, CoverKinds kinds) : design_(design), kinds_(kinds) {}

  /// A probe. The model's counted outputs, if any, become one that has a bit for all that is counted.
  void attach(Graph& graph);
  [[nodiscard]] Coverage coverage(Toggles toggles) const;

 private:
  class Probe;
  struct Counted {
    Point point;
    uint32_t bit = 0;
    uint64_t for_rise = 0;
    uint64_t for_fall = 0;
  };

  const Design& design_;
  const CoverKinds kinds_;
  std::vector<Counted> counted_;
  size_t bits_ = 0;
};

}  // namespace verilane
