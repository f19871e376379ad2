// Values as people write them in files and options.
#pragma once
#include "support/bits.h"

namespace verilane {

/// Reads `12`, `-3`, `0x1f`, `0b101` or `8'h1f` at any width; a negative value becomes its two's complement.
/// Throws the input error `bad-value` or `value-too-wide` at `where`, naming `signal` as the value's owner.
[[nodiscard]] Bits parse_value(std::string_view text, uint32_t width, const std::string& where,
                               std::string_view signal);

/// A quick way for the commonest spellings at up to 64 bits. If it gives nothing, ask `parse_value`.
[[nodiscard]] std::optional<uint64_t> parse_plain_value(std::string_view text, uint32_t width);

}  // namespace verilane
