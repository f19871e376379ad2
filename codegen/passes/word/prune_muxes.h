#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Bypasses each multiplexer whose select is already decided by the multiplexers that all its readers sit
/// under. Elaborating nested `if`s leaves many, and they hide counters. Simplifies as it goes.
[[nodiscard]] Graph prune_muxes(const Graph& graph);

}  // namespace verilane
