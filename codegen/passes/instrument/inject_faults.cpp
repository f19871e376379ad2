#include "codegen/passes/instrument/inject_faults.h"

#include <bit>

#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

/// Gives the faulty value of a register, from its true one, its mask and the control in every bit.
using Corrupt = NodeId (*)(Builder&, NodeId state, NodeId mask, NodeId control);

NodeId read_register(Builder& builder, size_t index, const FaultLogic& logic, Corrupt corrupt) {
  const Register& reg = builder.graph().registers[index];
  const NodeId mask = logic.mask(builder, reg.name, reg.width);
  if (mask == NodeId::None) return NodeId::None;
  return corrupt(builder, builder.state(index), mask, builder.repeat(logic.control(builder), reg.width));
}

NodeId stick(Builder& builder, NodeId state, NodeId mask, NodeId value) {
  return builder.blend(mask, value, state);
}

NodeId flip(Builder& builder, NodeId state, NodeId mask, NodeId now) {
  return builder.binary(Op::Xor, state, builder.binary(Op::And, mask, now));
}

}  // namespace

Graph stick_bits(const Graph& netlist, const std::vector<Signal>& added, const FaultLogic& logic) {
  Graph source = netlist;
  std::erase_if(source.inputs, [](const Signal& input) { return input.name.starts_with(kForcePrefix); });
  source.inputs.insert(source.inputs.end(), added.begin(), added.end());
  return rewrite(source, Simplify::No, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
    const Node& node = source[old];
    if (node.op == Op::State) return read_register(builder, node.param, logic, stick);
    if (node.op != Op::Input || !netlist.inputs[node.param].name.starts_with(kForcePrefix))
      return NodeId::None;
    const std::string net = netlist.inputs[node.param].name.substr(kForcePrefix.size());
    return net.empty() ? logic.control(builder) : logic.mask(builder, net, node.width);
  });
}

Graph flip_bits(const Graph& graph, const FaultLogic& logic) {
  return rewrite(graph, Simplify::No, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>&) {
    return graph[old].op == Op::State ? read_register(builder, graph[old].param, logic, flip) : NodeId::None;
  });
}

size_t add_cycle_counter(Graph& graph, uint64_t last_cycle) {
  const uint32_t width = std::bit_width(last_cycle | 1);
  const size_t index = graph.registers.size();
  graph.registers.push_back({"$cycle", width, 1, Bits(width), Bits(width)});
  Builder builder(graph);
  graph.registers[index].next = builder.binary(Op::Add, builder.state(index), builder.constant(width, 1));
  return index;
}

}  // namespace verilane
