#include "codegen/passes/word/specialise.h"

#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {

Graph specialise(const Graph& graph, const KernelShape& shape) {
  Graph result =
      rewrite(graph, Simplify::Yes, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
        if (graph[old].op != Op::Input) return NodeId::None;
        const InputShape& input = shape.inputs[graph[old].param];
        return input.is_constant() ? builder.constant(input.value) : NodeId::None;
      });
  if (!shape.has_results)
    std::erase_if(result.outputs, [](const Signal& output) { return output.effect == Effect::None; });
  return prune_muxes(result);
}

}  // namespace verilane
