#pragma once
#include <cstdint>

namespace verilane {

struct LaneRange {
  uint64_t first = 0;
  uint64_t count = 0;
};

}  // namespace verilane
