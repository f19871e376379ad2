// Slicing to gates, and mapping those to instructions.
#include "codegen/passes/gates/slice.h"

#include "codegen/passes/gates/map_luts.h"
#include "tests/passes/workbench.h"
#include "tests/random/random_logic.h"

namespace verilane::testing {
namespace {

/// The instructions for a graph without state. Their inputs are the bits of its inputs, in order.
LutNetwork mapped(const Graph& graph, Logic logic) {
  Gates gates;
  std::vector<Wires> inputs;
  for (const Signal& input : graph.inputs)
    for (Wire& wire : inputs.emplace_back(input.width)) wire = gates.input();
  Slicer slicer(graph, gates, [&](NodeId id) {
    return graph[id].op == Op::Input ? std::optional(inputs[graph[id].param]) : std::nullopt;
  });
  Wires outputs;
  for (const Signal& output : graph.outputs)
    for (const Wire wire : slicer(output.value)) outputs.push_back(wire);
  return map_luts(gates, outputs, logic);
}

/// Sets one lane of the planes to the bits of `values`.
void set_lane(std::vector<uint64_t>& planes, size_t lane, const std::vector<Bits>& values) {
  size_t plane = 0;
  for (const Bits& value : values) {
    planes.resize(std::max(planes.size(), plane + value.width()));
    for (size_t bit = 0; bit < value.width(); ++bit) planes[plane++] |= uint64_t{value.bit(bit)} << lane;
  }
}

void check_mapping(const Graph& graph) {
  std::vector<uint64_t> inputs;
  std::vector<uint64_t> expected;
  Dice dice(graph.nodes.size());
  for (size_t lane = 0; lane < 64; ++lane) {
    const std::vector<Bits> values = random_inputs(graph, dice);
    set_lane(inputs, lane, values);
    set_lane(expected, lane, Interpreter(graph).step(values));
  }
  for (const Logic logic : {Logic::Lut3, Logic::TwoInput})
    REQUIRE(mapped(graph, logic).simulate(inputs) == expected);
}

TEST_CASE("random logic keeps its meaning when sliced and mapped") {
  for (const uint64_t seed : campaign_seeds(100)) {
    CAPTURE(seed);
    Graph graph{.clocks_lowered = true, .inputs = {{"a", 3}, {"b", 70}}};
    Builder builder(graph);
    RandomLogic logic(builder, Dice(seed), seed % 4 == 0 ? 129 : 9, {builder.input(0), builder.input(1)});
    for (int i = 0; i < 10; ++i) {
      const NodeId value = logic.grow();
      if (i % 3 == 0) graph.outputs.push_back({"y", builder.width(value), false, value});
    }
    check_mapping(graph);
  }
}

TEST_CASE("common operations take no more instructions than they did") {
  struct Cost {
    std::string operation;
    size_t lut3;
    size_t two_input;
  };
  for (const Cost& cost : std::vector<Cost>{{"mux 8 %2 %0 %1", 8, 24},
                                            {"add 8 %0 %1", 15, 34},
                                            {"sub 8 %0 %1", 15, 34},
                                            {"less 1 %0 %1", 8, 29},
                                            {"eq 1 %0 %1", 10, 16},
                                            {"mul 8 %0 %1", 78, 136}}) {
    CAPTURE(cost.operation);
    Graph graph = parse_graph(R"(
      graph "g" lowered
      input "a" 8
      input "b" 8
      input "s" 1
      %0 = input 8 0
      %1 = input 8 1
      %2 = input 1 2
      %3 = )" + cost.operation);
    graph.outputs.push_back({"y", graph.nodes[3].width, false, NodeId{3}});
    check_mapping(graph);
    CHECK(mapped(graph, Logic::Lut3).luts.size() <= cost.lut3);
    CHECK(mapped(graph, Logic::TwoInput).luts.size() <= cost.two_input);
  }
}

TEST_CASE("a kernel with more gates than the limit is refused") {
  Gates gates;
  Wire last;
  while (gates.size() < 1 << 22) last = gates.input();
  CHECK(diagnostic_of([&] { gates.input(); }).name == "too-large");
  CHECK(diagnostic_of([&] { gates.both(last, Wire{2}); }).name == "too-large");
}

TEST_CASE("never proves only what holds for all inputs") {
  Gates gates;
  Wires inputs(10);
  for (Wire& input : inputs) input = gates.input();
  Wire all = kHigh;
  for (const Wire input : inputs) all = gates.both(all, input);
  CHECK_FALSE(gates.never(all));
  CHECK(gates.never(gates.both(all, gates.differ(inputs[0], inputs[9]))));
}

}  // namespace
}  // namespace verilane::testing
