#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Goes before the names of the second design's outputs, registers and memories in a miter.
inline constexpr std::string_view kSecondPrefix = "$against.";

/// Two designs side by side on shared inputs. Both need lowered clocks, the same inputs by name and width,
/// and outputs that pair up in order. The first's outputs are delayed by `latency` cycles.
///
/// The miter has the first's inputs and one more bit, which says whether to compare. Its outputs are each
/// pair in turn, then whether it is comparing and any pair differs.
[[nodiscard]] Graph make_miter(const Graph& first, const Graph& second, uint32_t latency);

}  // namespace verilane
