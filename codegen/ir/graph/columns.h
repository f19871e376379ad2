#pragma once
#include "support/bits.h"

namespace verilane {

/// The bytes that one value of a port takes in a column of stimulus: 1, 2, 4 or a multiple of 8,
/// little-endian.
[[nodiscard]] constexpr size_t element_bytes(uint32_t width) {
  return width <= 8 ? 1 : width <= 16 ? 2 : width <= 32 ? 4 : 8 * words_for(width);
}

}  // namespace verilane
