// Values as people write them in files and options.
#pragma once
#include "codegen/ir/graph/graph.h"
#include "support/text.h"

namespace verilane {

/// Reads `12`, `-3`, `0x1f`, `0b101` or `8'h1f` at any width; a negative value becomes its two's complement.
/// Throws the input error `bad-value` or `value-too-wide` at `where`, naming `signal` as the value's owner.
[[nodiscard]] Bits parse_value(std::string_view text, uint32_t width, const std::string& where,
                               std::string_view signal);

/// The same at the signal's width. If that is marked, it also reads x and z digits, and a bare `x` or `z`.
[[nodiscard]] Bits parse_value(std::string_view text, const Signal& signal, const std::string& where);

/// Whether the text is a value at some width.
[[nodiscard]] bool is_value(std::string_view text);

/// A quick way for plain decimal and `0x` values below 2^64. If it gives nothing, ask `parse_value`.
[[nodiscard]] std::optional<uint64_t> parse_plain_value(std::string_view text, uint32_t width);

/// The digits of a float such as `3.0` or `1.20e+02` that is a whole number and has lost none. Any other text
/// comes back as it is.
[[nodiscard]] std::string whole_number(std::string_view text);

}  // namespace verilane
