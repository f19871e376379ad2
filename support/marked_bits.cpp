#include "support/marked_bits.h"

#include <algorithm>

namespace verilane {

std::string owner_of_rail(std::string name) {
  for (const std::string_view suffix : {kKnownSuffix, kLowSuffix, kFloatingSuffix})
    if (name.ends_with(suffix)) return name.erase(name.size() - suffix.size());
  return name;
}

Bits marked(const Bits& ones, const Bits& unknown, const Bits& floating) {
  Bits value = ones.resized(3 * ones.width());
  value.insert(ones.width(), unknown);
  value.insert(2 * ones.width(), floating);
  return value;
}

char marked_digit(const Bits& value, size_t first, size_t bits) {
  const size_t width = value.width() / 3;
  bits = std::min(bits, width - first);
  const Bits unknown = value.extract(width + first, bits);
  const Bits floating = value.extract(2 * width + first, bits);
  if (unknown.is_zero()) return value.extract(first, bits).hex()[0];
  if (floating == unknown) return unknown.is_ones() ? 'z' : 'Z';
  return unknown.is_ones() && floating.is_zero() ? 'x' : 'X';
}

std::string marked_text(const Bits& value) {
  const auto digits_of = [&](size_t bits) {
    std::string digits;
    for (size_t i = ceil_div(value.width() / 3, bits); i-- > 0;)
      digits += marked_digit(value, i * bits, bits);
    size_t zeros = 0;
    while (zeros + 1 < digits.size() && digits[zeros] == '0' && !is_unknown_digit(digits[zeros + 1])) ++zeros;
    return digits.substr(zeros);
  };
  const std::string hex = digits_of(4);
  return hex.find_first_of("XZ") == std::string::npos ? "0x" + hex : "0b" + digits_of(1);
}

Bits unknown_digits(std::string_view digits, uint32_t digit_bits, size_t width, bool only_z) {
  Bits marks(width);
  bool is_marked = false;
  for (size_t bit = 0; bit < width; ++bit) {
    while (digits.ends_with('_')) digits.remove_suffix(1);
    if (bit % digit_bits == 0 && !digits.empty()) {
      const char digit = digits.back();
      is_marked = is_unknown_digit(digit) && (!only_z || (digit != 'x' && digit != 'X'));
      digits.remove_suffix(1);
    }
    marks.set_bit(bit, is_marked);
  }
  return marks;
}

}  // namespace verilane
