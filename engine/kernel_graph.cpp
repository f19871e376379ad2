#include "engine/kernel_graph.h"

#include "codegen/batch_pipeline.h"
#include "engine/costs.h"

namespace verilane {

KernelGraph to_kernel_graph(const Graph& cycle_graph, const Stimulus& stimulus, const Target& target,
                            KernelForm form, PassLog& log) {
  const std::vector<std::string> kept = loaded_memories(stimulus);
  if (form != KernelForm::Batch) {
    Graph folded = to_array_graph(cycle_graph, kept, log);
    if (form == KernelForm::Array ||
        CycleCosts(folded, target).faster_form(stimulus.lanes, target) == KernelForm::Array)
      return {KernelForm::Array, std::move(folded)};
  }
  return {KernelForm::Batch, batch::to_batch_graph(cycle_graph, kept, log)};
}

}  // namespace verilane
