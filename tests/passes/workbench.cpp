#include "tests/passes/workbench.h"

#include <algorithm>

#include "codegen/ir/graph/verify.h"

namespace verilane::testing {

Graph lowered(const Graph& netlist, SamplePoint sample) {
  PassLog log;
  return to_cycle_graph(netlist, {{{"clk"}}, sample}, log);
}

std::vector<Bits> random_inputs(const Graph& graph, Dice& dice, const SegmentShape& shape) {
  std::vector<Bits> inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Bits random = dice.telling_bits(graph.inputs[i].width);
    inputs.push_back(shape.held.empty() ? random : shape.held[i].value_or(random));
  }
  return inputs;
}

void check_same_meaning(const Graph& before, const Graph& after, const SegmentShape& shape) {
  REQUIRE_EQ(find_defect(after).value_or(""), "");
  Interpreter expected(before);
  Interpreter found(after);
  Dice dice(before.nodes.size());
  for (int cycle = 0; cycle < 16; ++cycle) {
    const std::vector<Bits> inputs = random_inputs(before, dice, shape);
    const std::vector<Bits> wanted = expected.step(inputs);
    const std::vector<Bits> given = found.step(inputs);
    REQUIRE(shape.first_output + given.size() == wanted.size());
    for (size_t i = 0; i < given.size(); ++i) {
      INFO(after.outputs[i].name, " in cycle ", cycle);
      REQUIRE(given[i].hex() == wanted[shape.first_output + i].hex());
    }
  }
}

size_t count_of(const Graph& graph, Op op) { return std::ranges::count(graph.nodes, op, &Node::op); }

}  // namespace verilane::testing
