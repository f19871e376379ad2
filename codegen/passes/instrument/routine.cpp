#include "codegen/passes/instrument/routine.h"

#include "codegen/passes/word/rewrite.h"

namespace verilane {

std::string input_register_name(const Signal& input) { return "$input." + input.name; }

Graph add_input_registers(Graph graph) {
  Builder builder(graph);
  for (const Signal& input : graph.inputs) {
    graph.registers.push_back(
        {input_register_name(input), input.width, 1, Bits(input.width), Bits(input.width)});
    graph.registers.back().next = builder.state(graph.registers.size() - 1);
  }
  return graph;
}

Graph cut_routine(const Graph& graph, const Routine& routine) {
  Graph staged = graph;
  Builder builder(staged);
  staged.outputs.clear();
  for (const size_t result : routine.results) staged.outputs.push_back(graph.outputs[result]);
  if (routine.stop) staged.outputs.emplace_back(graph.outputs[*routine.stop]).effect = Effect::Stop;

  const size_t first_kept = graph.registers.size() - graph.inputs.size();
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    if (routine.feeds[i].is_driven()) staged.registers[first_kept + i].next = builder.input(i);
  if (!routine.advances) {
    for (size_t i = 0; i < graph.registers.size(); ++i) staged.registers[i].next = builder.state(i);
    for (Memory& memory : staged.memories) memory.writes.clear();
  }
  return rewrite(staged, Simplify::No, [&](Simplifier& to, NodeId old, const std::vector<NodeId>&) {
    const Node& node = staged[old];
    if (node.op != Op::Input || routine.feeds[node.param].is_driven()) return NodeId::None;
    const InputFeed& feed = routine.feeds[node.param];
    return feed.kind == InputFeed::Kind::Constant ? to.constant(feed.value)
                                                  : to.state(first_kept + node.param);
  });
}

}  // namespace verilane
