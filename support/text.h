#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verilane {

/// Keeps empty fields, so there is always at least one.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string to_lower(std::string_view text);
/// Decimal digits only; empty for anything else, overflow included.
[[nodiscard]] std::optional<uint64_t> parse_decimal(std::string_view text);
/// `*` matches any run of characters and `?` any one. Brackets are literal, as they are in signal names.
[[nodiscard]] bool matches_pattern(std::string_view pattern, std::string_view text);
/// "did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
[[nodiscard]] std::string suggest(std::string_view name, std::span<const std::string> candidates);

/// Text from a file, in quotes, cut short and made printable for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// Editors and spreadsheets on Windows begin UTF-8 text with one.
[[nodiscard]] inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace verilane
