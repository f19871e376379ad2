#include "tests/passes/workbench.h"

#include <algorithm>

#include "codegen/ir/graph/verify.h"

namespace verilane::testing {

Graph lowered(const Graph& netlist, SamplePoint sample) {
  PassLog log;
  return to_cycle_graph(netlist, {{{"clk"}}, sample}, log);
}

std::vector<Bits> random_inputs(const Graph& graph, Dice& dice, const KernelShape& shape) {
  std::vector<Bits> inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Bits random = dice.telling_bits(graph.inputs[i].width);
    inputs.push_back(!shape.inputs.empty() && shape.inputs[i].is_constant() ? shape.inputs[i].value : random);
  }
  return inputs;
}

void check_same_meaning(const Graph& before, const Graph& after, const KernelShape& shape) {
  REQUIRE_EQ(find_defect(after).value_or(""), "");
  Interpreter expected(before);
  Interpreter found(after);
  Dice dice(before.nodes.size());
  for (int cycle = 0; cycle < 16; ++cycle) {
    const std::vector<Bits> inputs = random_inputs(before, dice, shape);
    const std::vector<Bits> wanted = expected.step(inputs);
    const std::vector<Bits> given = found.step(inputs);
    const size_t dropped = shape.has_results ? 0 : before.outputs_with(Effect::None).size();
    REQUIRE(dropped + given.size() == wanted.size());
    for (size_t i = 0; i < given.size(); ++i) {
      INFO(after.outputs[i].name, " in cycle ", cycle);
      REQUIRE(given[i].hex() == wanted[dropped + i].hex());
    }
  }
}

size_t count_of(const Graph& graph, Op op) { return std::ranges::count(graph.nodes, op, &Node::op); }

}  // namespace verilane::testing
