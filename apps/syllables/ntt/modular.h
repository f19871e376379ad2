// Arithmetic modulo 998244353, shared by the host and the GPU. Reduction is lazy, after Harvey ("Faster
// arithmetic for number-theoretic transforms", 2014): values stay below 2 or 4 times the prime.
#pragma once
#include "apps/syllables/generator.h"

namespace verilane::syllables {

inline constexpr uint32_t kPrime = 998244353;

/// Takes `bound` off a value that reaches it.
SYLLABLES_ANYWHERE constexpr uint32_t fold_below(uint32_t value, uint32_t bound) {
  return value < value - bound ? value : value - bound;
}

/// A constant to multiply by, with the quotient that spares a division (Shoup's method).
struct alignas(8) Factor {
  uint32_t value = 0;
  uint32_t quotient = static_cast<uint32_t>((uint64_t{value} << 32) / kPrime);

  /// Takes any x, and gives less than twice the prime.
  [[nodiscard]] SYLLABLES_ANYWHERE constexpr uint32_t times(uint32_t x) const {
    return x * value - static_cast<uint32_t>(uint64_t{x} * quotient >> 32) * kPrime;
  }
};

/// (a, b) becomes (a + wb, a - wb). Takes and gives less than four times the prime.
SYLLABLES_ANYWHERE constexpr void forward_butterfly(uint32_t& a, uint32_t& b, Factor w) {
  const uint32_t left = fold_below(a, 2 * kPrime);
  const uint32_t right = w.times(b);
  a = left + right;
  b = left - right + 2 * kPrime;
}

/// (a, b) becomes (a + b, w(a - b)). Takes and gives less than twice the prime.
SYLLABLES_ANYWHERE constexpr void inverse_butterfly(uint32_t& a, uint32_t& b, Factor w) {
  const uint32_t difference = a - b + 2 * kPrime;
  a = fold_below(a + b, 2 * kPrime);
  b = w.times(difference);
}

}  // namespace verilane::syllables
