#include "workflows/faults/golden_run.h"

#include "codegen/passes/word/rewrite.h"
#include "engine/initial_state.h"
#include "sim/stimulus/record_window.h"
#include "workflows/model/memory_shadow.h"

namespace verilane {

void append_element(ByteBuffer& elements, const Bits& value) {
  const auto bytes = std::as_bytes(value.words()).first(element_bytes(value.width()));
  elements.insert(elements.end(), bytes.begin(), bytes.end());
}

GoldenRun run_golden(const Model& model, const FaultRig& rig, Stimulus stimulus, const Setup& setup,
                     Monitor& monitor) {
  // No site has the number that is all ones, so this folds the faults' logic away.
  const size_t own_inputs = rig.graph.inputs.size() - FaultRig::kChoiceInputs;
  Graph graph =
      rewrite(rig.graph, Simplify::Yes, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
        const Node& node = rig.graph[old];
        return node.op == Op::Input && node.param >= own_inputs ? builder.constant(Bits::ones(node.width))
                                                                : NodeId::None;
      });
  graph.inputs.resize(own_inputs);
  std::vector<MemoryShadow> shadows;
  for (const size_t memory : rig.written_memories)
    shadows.emplace_back(graph, memory).contents =
        initial_memory(graph.memories[memory], stimulus, stimulus.first_lane);
  graph.outputs.push_back(graph.outputs[FaultRig::Until]);
  const Model golden = model.with_graph(sweep(graph), true);

  GoldenRun run;
  ByteBuffer observed;
  ByteBuffer alarms;
  RowVisitor sink(golden.results(), [&](const Row& row) {
    ++run.cycles;
    append_element(observed, row.value(FaultRig::Observed));
    append_element(alarms, row.value(FaultRig::Alarms));
    run.met_until = row.word(FaultRig::Until) != 0;
    run.state = row.value(FaultRig::State);
    for (MemoryShadow& shadow : shadows) shadow.apply(row);
  });
  stimulus = recorded_from(std::move(stimulus), 0);
  EngineOptions options = setup.engine;
  options.form = KernelForm::Auto;
  run.stats =
      simulate(choose_backend(golden, stimulus, options).kind, golden, stimulus, options, sink, monitor)
          .stats;

  run.observed =
      make_array_column(graph.outputs[FaultRig::Observed].width, 1, run.cycles, std::move(observed));
  run.alarms = make_array_column(graph.outputs[FaultRig::Alarms].width, 1, run.cycles, std::move(alarms));
  for (MemoryShadow& shadow : shadows) run.memories.push_back(std::move(shadow.contents));
  return run;
}

}  // namespace verilane
