// A *side edge* is a clock that its process tests as it would a reset, such as an asynchronous load. It acts
// like any clock, but it is not what the design runs on. Until clocks are lowered, it is spelled `level &
// level`.
#pragma once
#include "codegen/ir/graph/builder.h"

namespace verilane {

[[nodiscard]] inline NodeId side_edge(Builder& builder, NodeId level) {
  return builder.add_verbatim({Op::And, 1, 1, 0, {level, level}});
}

[[nodiscard]] inline bool is_side_edge(const Graph& graph, NodeId clock) {
  return graph[clock].op == Op::And && graph[clock].operands[0] == graph[clock].operands[1];
}

}  // namespace verilane
