#pragma once
#include <span>

#include "codegen/ir/graph/graph.h"

namespace verilane {

/// The meaning of every operation that does not read an input or state. A value holds all of a node's
/// copies, copy k at bit k * width.
[[nodiscard]] Bits evaluate(const Graph& graph, const Node& node, std::span<const Bits* const> operands);

}  // namespace verilane
