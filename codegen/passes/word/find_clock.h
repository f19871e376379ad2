#pragma once
#include "codegen/ir/graph/clocking.h"
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// The nodes whose rising edges clock registers or memory writes, each once.
[[nodiscard]] std::vector<NodeId> clock_nodes(const Graph& netlist);

/// The one input that clocks registers. If no one-bit input does, it is the one that opens latches and is
/// named as a clock, if any. With several, throws the input error `several-clocks`.
[[nodiscard]] std::vector<DrivenClock> find_clock(const Graph& netlist);

}  // namespace verilane
