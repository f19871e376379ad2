#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "codegen/ir/graph/builder.h"

namespace verilane {

/// A one-bit input that we pulse in cycles 0, period, 2 * period and so on.
struct DrivenClock {
  std::string name;
  uint32_t period = 1;
};

enum class SamplePoint { AfterEdge, BeforeEdge };

/// A cycle: apply the inputs and settle; raise the clocks and settle; lower them and settle.
/// The outputs are sampled just after the rise, or just before it.
struct Clocking {
  std::vector<DrivenClock> clocks;
  SamplePoint sample = SamplePoint::AfterEdge;
};

// A *side edge* is a clock that its process tests as it would a reset, such as an asynchronous load. It acts
// like any clock, but it is not what the design runs on. Until clocks are lowered, it is spelled `level &
// level`.

[[nodiscard]] inline NodeId side_edge(Builder& builder, NodeId level) {
  return builder.add_verbatim({Op::And, builder.width(level), 1, 0, {level, level}});
}

[[nodiscard]] inline bool is_side_edge(const Graph& graph, NodeId clock) {
  return graph[clock].op == Op::And && graph[clock].operands[0] == graph[clock].operands[1];
}

}  // namespace verilane
