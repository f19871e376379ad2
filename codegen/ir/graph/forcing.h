#pragma once
#include <string_view>

namespace verilane {

/// A forcible net has an input named by this prefix and its own name. Where that input's bit is 1, the net
/// takes the one-bit input named by the prefix alone. All of these come after the design's own inputs.
inline constexpr std::string_view kForcePrefix = "$force:";

}  // namespace verilane
