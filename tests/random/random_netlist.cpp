#include "tests/random/random_netlist.h"

#include "tests/random/part.h"

namespace verilane::testing {

NodeId Part::add_register(const std::string& name, uint32_t width) {
  const bool defined = dice.one_in(2);
  graph.registers.push_back({.name = prefix + name,
                             .width = width,
                             .initial = defined ? dice.telling_bits(width) : Bits(width),
                             .undefined = defined ? Bits(width) : Bits::ones(width),
                             .clock = clock});
  return builder.state(graph.registers.size() - 1);
}

size_t Part::add_memory(const std::string& name, uint32_t width, uint32_t depth) {
  Memory memory{.name = prefix + name,
                .width = width,
                .depth = depth,
                .initial = Bits(size_t{width} * depth),
                .undefined = dice.telling_bits(depth)};
  for (size_t word = 0; word < depth; ++word)
    if (!memory.undefined.bit(word)) memory.initial.insert(word * width, dice.bits(width));
  graph.memories.push_back(std::move(memory));
  return graph.memories.size() - 1;
}

void Part::add_write_port(size_t memory, RandomLogic& logic, NodeId port_clock) {
  const uint32_t width = graph.memories[memory].width;
  const uint32_t group = logic.dice().among({width, width, 8, 1});
  std::vector<NodeId> enables;
  for (uint32_t done = 0; done < width && group > 1; done += group)
    enables.push_back(builder.repeat(logic.value(1), std::min(group, width - done)));
  const NodeId mask = group > 1 ? builder.concat(enables) : logic.value(width);
  graph.memories[memory].writes.push_back(
      {logic.index(graph.memories[memory].depth), logic.value(width), mask, port_clock});
}

void Part::add_output(NodeId value) {
  graph.outputs.push_back(
      {prefix + "y" + std::to_string(graph.outputs.size()), builder.width(value), false, value});
}

Graph random_netlist(Flavour flavour, uint64_t seed, size_t parts) {
  Graph graph{.name = "random",
              .inputs = {{"clk", 1}, {"load", 1}, {"valid", 1}, {"a", 5}, {"b", 12}, {"c", 32}, {"d", 70}}};
  Builder builder(graph);
  std::vector<NodeId> inputs(graph.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = builder.input(i);
  Dice dice(seed);
  std::string prefix;
  for (size_t i = 0; i < parts; ++i) {
    prefix += static_cast<char>('a' + i % 26);
    Part part{graph,     builder,   Dice(dice.next()), prefix + ".",
              inputs[0], inputs[1], inputs[2],         {inputs.begin() + 2, inputs.end()}};
    switch (flavour) {
      case Flavour::Arrays: add_array(part); break;
      case Flavour::Streams: add_stream(part); break;
      default: add_words(part, flavour == Flavour::Clocks);
    }
  }
  return graph;
}

}  // namespace verilane::testing
