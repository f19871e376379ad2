#pragma once
#include <string_view>

namespace verilane {

/// Editors and spreadsheets on Windows begin UTF-8 text with one.
[[nodiscard]] inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace verilane
