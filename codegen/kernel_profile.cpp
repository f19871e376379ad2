#include "codegen/kernel_profile.h"

#include "codegen/ir/graph/state_layout.h"
#include "codegen/passes/array/array_kernel.h"
#include "codegen/passes/batch/plan.h"

namespace verilane {
namespace {

OperationCounts by_line(const std::vector<double>& by_location, const Graph& graph) {
  OperationCounts counts;
  for (size_t i = 0; i < by_location.size(); ++i)
    if (by_location[i] > 0) counts[graph.locations[i]] += by_location[i];
  return counts;
}

}  // namespace

OperationCounts count_operations(const ArrayPlan& plan, const Target& target) {
  std::vector<double> counts(plan.graph.locations.size());
  const auto add_logic = [&](const LutNetwork& logic, uint32_t copies, uint32_t cycles) {
    for (const Lut& lut : logic.luts)
      counts[lut.location] += static_cast<double>(ceil_div(copies, target.vector_bits)) / cycles;
  };
  for (const Step& step : plan.cycle) {
    if (const auto* loop = std::get_if<PlaneLoop>(&step)) {
      add_logic(loop->logic, loop->copies, 1);
    } else {
      const Node& node = plan.graph[std::get<NodeId>(step)];
      counts[node.location] += static_cast<double>(storage_words(node.width, node.copies));
    }
  }
  if (plan.stream && plan.copies)
    add_logic(plan.stream->many_cycles.logic, plan.copies->copies, plan.stream->many_cycles.cycles);
  return by_line(counts, plan.graph);
}

OperationCounts count_operations(const batch::Plan& plan, const Graph& graph) {
  std::vector<double> counts(graph.locations.size());
  for (const batch::Phase& phase : plan.phases) {
    for (const batch::Piece& piece : phase) {
      if (const auto* call = std::get_if<batch::Call<uint32_t>>(&piece.work)) {
        counts[call->location] += batch::cost_of(*call);
      } else {
        for (const batch::Instruction& instruction : std::get<0>(piece.work)) ++counts[instruction.location];
      }
    }
  }
  return by_line(counts, graph);
}

}  // namespace verilane
