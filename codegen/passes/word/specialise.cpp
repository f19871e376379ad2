#include "codegen/passes/word/specialise.h"

#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {

Graph specialise(const Graph& graph, const SegmentShape& shape) {
  Graph result =
      rewrite(graph, Simplify::Yes, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
        if (graph[old].op != Op::Input) return NodeId::None;
        const std::optional<Bits>& held = shape.held[graph[old].param];
        return held ? builder.constant(*held) : NodeId::None;
      });
  result.outputs.erase(result.outputs.begin(),
                       result.outputs.begin() + static_cast<std::ptrdiff_t>(shape.first_output));
  return prune_muxes(result);
}

}  // namespace verilane
