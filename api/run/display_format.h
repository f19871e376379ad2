#pragma once
#include "support/bits.h"

namespace verilane {

/// What a `$display` or `$write` prints. `format` is in Yosys's notation, and each of its fields takes the
/// next bits of `arguments`. `$time` is that of the cycle's rising edge in a waveform.
[[nodiscard]] std::string format_display(std::string_view format, const Bits& arguments, uint64_t cycle);

}  // namespace verilane
