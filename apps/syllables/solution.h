#pragma once
#include "sim/backend.h"

namespace verilane::syllables {

struct Solution {
  std::vector<uint32_t> answers;  ///< One for each shift.
  RunStats stats;                 ///< `lane_cycles` is 0 where no design was simulated.
  double transform_seconds =
      0;  ///< The part of a hand-written NTT's compute time that follows the histogram.
};

}  // namespace verilane::syllables
