#pragma once
#include "codegen/ir/graph/graph.h"
#include "support/diagnostic.h"

namespace verilane::process {

/// Where a combinational cycle was cut: its readers have a stand-in, an Input numbered past the real ones.
struct CutBit {
  NodeId stand_in = NodeId::None;
  NodeId value = NodeId::None;
  Diagnostic error;
};

/// Closes the cycles by unrolling them to their fixed point. That needs a proof that they reach it whatever
/// they start from, as when two multiplexers never select each other at once. Without one, it throws the
/// error of a cut.
[[nodiscard]] Graph close_cycles(Graph graph, const std::vector<CutBit>& cuts);

}  // namespace verilane::process
