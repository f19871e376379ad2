#pragma once
#include "sim/backend.h"

namespace verilane::syllables {

struct Solution {
  std::vector<uint32_t> answers;  ///< One for each shift.
  RunStats stats;                 ///< `lane_cycles` is 0 where no design was simulated.
};

}  // namespace verilane::syllables
