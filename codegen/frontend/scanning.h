// For picking through the text that Yosys reads and writes.
#pragma once
#include <charconv>
#include <cstdint>
#include <string_view>

namespace verilane::frontend {

inline constexpr size_t kNowhere = std::string_view::npos;

/// 0 if the text starts with no number.
[[nodiscard]] inline int64_t leading_number(std::string_view text, int base = 10) {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

}  // namespace verilane::frontend
