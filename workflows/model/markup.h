#pragma once
#include <string>
#include <string_view>

namespace verilane {

/// Text for XML or HTML, in an element or a double-quoted attribute. XML has no way to write most control
/// characters, so they become spaces.
[[nodiscard]] inline std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += static_cast<unsigned char>(c) < ' ' && c != '\t' ? ' ' : c;
    }
  }
  return escaped;
}

}  // namespace verilane
