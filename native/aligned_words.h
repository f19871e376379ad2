#pragma once
#include <cstdint>
#include <vector>

#include "support/bits.h"

namespace verilane::native {

/// Zeroed words that start on a cache line, as kernels need them.
class AlignedWords {
 public:
  explicit AlignedWords(size_t count = 0) : lines_(ceil_div(count, 8) + 1) {}
  [[nodiscard]] uint64_t* data() { return lines_.front().words; }
  [[nodiscard]] const uint64_t* data() const { return lines_.front().words; }

 private:
  struct alignas(64) Line {
    uint64_t words[8];
  };
  std::vector<Line> lines_;
};

}  // namespace verilane::native
