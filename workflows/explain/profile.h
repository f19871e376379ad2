#pragma once
#include "workflows/explain/explain.h"

namespace verilane {

struct HotSpot {
  std::string place;  ///< Empty for the operations that no source line accounts for.
  double share = 0;   ///< Of all operations.
};

/// Where a job's time goes.
struct Profile {
  Explanation explanation;
  // Counted in the kernels' plans, and weighted by the cycles that each kernel runs. The hottest come first.
  std::vector<HotSpot> modules;  ///< A file stands for its modules if the design came without its source.
  std::vector<HotSpot> lines;
  // Measured.
  std::vector<StageTime> stages;
  RunStats run;
};

/// Explains a job, compiles it afresh, and runs it once with no rows written.
[[nodiscard]] Profile profile(const Design& design, const Setup& setup, Monitor& monitor);

}  // namespace verilane
