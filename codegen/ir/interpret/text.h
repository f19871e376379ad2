// What the program's codes on text mean. Each function is named for its Code.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/format.h"
#include "support/bits.h"

namespace verilane::program {

/// An operand of Format, seen where it lies.
struct FormatArgument : vl::FormatValue {
  FormatArgument(char letter, uint32_t bits, const uint64_t* value) : FormatValue{letter, bits, value} {}
  FormatArgument(char letter, const Bits& value)
      : FormatArgument(letter, static_cast<uint32_t>(value.width()), value.words().data()) {}
  explicit FormatArgument(std::string_view text)
      : FormatValue{'t', static_cast<uint32_t>(text.size()), nullptr, text.data()} {}
};

/// What SetTimeFormat sets. A simulation begins with `TimeFormat{program.precision}`.
struct TimeFormat {
  int unit = 0;  ///< As a power of ten of seconds.
  int decimals = 0;
  std::string suffix;
  int width = 20;
};

/// Where a Format or a Scan stands.
struct TextContext {
  std::string_view scope;  ///< Its path, for `%m`.
  int time_unit = 0;       ///< The scope's, for `%t`.
  const TimeFormat& time_format;
};

/// Appends to `out`.
void format_text(std::string& out, std::string_view format, std::span<const FormatArgument> arguments,
                 const TextContext& context);

using Tokens = std::vector<std::string>;

/// What a scan reads. Both functions give a byte, or -1 at the end.
class ScanInput {
 public:
  virtual ~ScanInput() = default;
  virtual int peek() = 0;
  virtual int take() = 0;
};

/// `%u` and `%z` need the bits of their variable as a width, as in `%12u`.
[[nodiscard]] Tokens scan(ScanInput& input, std::string_view format, const TextContext& context);
[[nodiscard]] Tokens scan(std::string_view input, std::string_view format, const TextContext& context);

/// What BitsOfToken and ReadImage give for each bit. It is their n, divided by 8.
enum class Digits : uint8_t { Ones, Known, Unknown, Floating };
[[nodiscard]] constexpr int64_t with_digits(int64_t n, Digits digits) {
  return n + 8 * static_cast<int>(digits);
}
[[nodiscard]] constexpr Digits digits_in(int64_t n) { return static_cast<Digits>(n / 8 % 4); }
[[nodiscard]] Bits bits_of_token(std::string_view token, uint32_t width, Digits digits = Digits::Ones);
[[nodiscard]] double real_of_token(std::string_view token);

[[nodiscard]] bool has_plusarg(std::span<const std::string> plusargs, std::string_view start);
[[nodiscard]] std::string scan_plusarg(std::span<const std::string> plusargs, std::string_view format);

[[nodiscard]] std::string string_of_bits(std::span<const uint64_t> words);
[[nodiscard]] Bits bits_of_string(std::string_view text, uint32_t width);
[[nodiscard]] std::string substring(std::string_view text, int32_t first, int32_t last);
[[nodiscard]] int32_t compare_strings(std::string_view a, std::string_view b);
[[nodiscard]] std::string change_case(std::string_view text, bool to_upper);

}  // namespace verilane::program
