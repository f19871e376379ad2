// How a VCD file spells its signals.
#pragma once
#include <string>
#include <string_view>

namespace verilane {

/// Letters only, which can be taken neither for a keyword nor for a time.
[[nodiscard]] inline std::string vcd_code(size_t index) {
  constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string code(1, kLetters[index % kLetters.size()]);
  while ((index /= kLetters.size()) > 0) code += kLetters[index % kLetters.size()];
  return code;
}

/// A name as one word that is not a keyword.
[[nodiscard]] inline std::string vcd_identifier(std::string_view name) {
  std::string word = name.find_first_of("$\\") == 0 ? "\\" : "";
  for (const char c : name) word += static_cast<unsigned char>(c) <= ' ' ? '_' : c;
  return word;
}

}  // namespace verilane
