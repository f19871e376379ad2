#pragma once
#include <optional>
#include <vector>

#include "support/bits.h"

namespace verilane {

/// What a kernel may assume of the cycles that it runs.
struct SegmentShape {
  std::vector<std::optional<Bits>> held;  ///< For each input, its value if it never changes.
  size_t first_output = 0;                ///< Earlier outputs are not wanted.

  bool operator==(const SegmentShape&) const = default;
};

}  // namespace verilane
