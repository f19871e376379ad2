// Values of four states in plain bits. A *marked* value is three times as wide as its signal. Its lowest
// third has the bits that are 1, the next those that are x or z, and the last those that are z.
#pragma once
#include "support/bits.h"

namespace verilane {

// A memory in four states has others beside it, with these after its name. The first has the bits that are 0
// or 1, and the last those that are z. Single bits have the second instead of the first, with those that are
// 0.
inline constexpr std::string_view kKnownSuffix = "$known";
inline constexpr std::string_view kLowSuffix = "$low";
inline constexpr std::string_view kFloatingSuffix = "$floating";

/// The name without any of those.
[[nodiscard]] std::string owner_of_rail(std::string name);

[[nodiscard]] Bits marked(const Bits& ones, const Bits& unknown, const Bits& floating);
[[nodiscard]] inline bool has_marks(const Bits& value) {
  return value.significant_bits() > value.width() / 3;
}

/// One of `0`, `1`, `x` and `z`, or with several bits a hexadecimal digit. There a capital `X` or `Z` says
/// that the bits are not all alike.
[[nodiscard]] char marked_digit(const Bits& value, size_t first, size_t bits = 1);
/// Such as `0x1f`, `0x0x` or, if a digit would hide some bits, `0b1x0`. `unknown_digits` reads it back.
[[nodiscard]] std::string marked_text(const Bits& value);

[[nodiscard]] constexpr bool is_unknown_digit(int c) {
  return c == 'x' || c == 'X' || c == 'z' || c == 'Z' || c == '?';
}
/// The bits of a binary, octal or hexadecimal number that are x or z, or with `only_z` just those that are z.
/// As in a literal, the first digit's x or z fills the bits above it.
[[nodiscard]] Bits unknown_digits(std::string_view digits, uint32_t digit_bits, size_t width, bool only_z);

}  // namespace verilane
