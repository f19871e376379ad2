#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Where many fixed copies of an array are read, as along a grid's edge, packs them together and extracts
/// each from that: one transpose costs less than collecting them bit by bit. Simplifying would undo it.
[[nodiscard]] Graph pack_picks(const Graph& graph);

}  // namespace verilane
