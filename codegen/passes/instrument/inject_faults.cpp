#include "codegen/passes/instrument/inject_faults.h"

#include <algorithm>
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

std::optional<FaultyWord> faulty_word(Builder& builder, size_t memory, const FaultLogic& logic) {
  return logic.word ? logic.word(builder, builder.graph().memories[memory]) : std::nullopt;
}

NodeId read_memory(Builder& builder, size_t index, NodeId address, const FaultLogic& logic, Corrupt corrupt) {
  const std::optional<FaultyWord> word = faulty_word(builder, index, logic);
  if (!word) return NodeId::None;
  const uint32_t width = builder.width(word->mask);
  const uint32_t bits = std::max(builder.width(address), builder.width(word->address));
  const NodeId faulty = builder.resize(word->address, bits);
  const NodeId hits = builder.binary(Op::Eq, builder.resize(address, bits), faulty);
  const NodeId mask = builder.binary(Op::And, word->mask, builder.repeat(hits, width));
  const NodeId control = builder.repeat(logic.control(builder), width);
  return corrupt(builder, builder.mem_read(index, address), mask, control);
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
  const auto forces = [&](const Node& node) {
    return node.op == Op::Input && netlist.inputs[node.param].name.starts_with(kForcePrefix);
  };
  return rewrite(
      source, Simplify::No, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>& operands) {
        const Node& node = source[old];
        if (node.op == Op::State) return read_register(builder, node.param, logic, stick);
        if (node.op == Op::MemRead) return read_memory(builder, node.param, operands[0], logic, stick);
        if (node.op == Op::Mux && forces(source[node.operands[0]]))
          if (const Bits* mask = builder.graph().constant(operands[0]); mask != nullptr && mask->is_zero())
            return operands[2];
        if (!forces(node)) return NodeId::None;
        const std::string net = netlist.inputs[node.param].name.substr(kForcePrefix.size());
        const NodeId value = net.empty() ? logic.control(builder) : logic.mask(builder, net, node.width);
        return value != NodeId::None ? value : builder.constant(node.width, 0);
      });
}

void store_stuck_bits(Graph& graph, const FaultLogic& logic) {
  Builder builder(graph);
  for (size_t i = 0; i < graph.memories.size(); ++i)
    if (const std::optional<FaultyWord> word = faulty_word(builder, i, logic))
      graph.memories[i].writes.push_back(
          {word->address, builder.repeat(logic.control(builder), graph.memories[i].width), word->mask});
}

Graph flip_bits(const Graph& graph, const FaultLogic& logic) {
  Graph result =
      rewrite(graph, Simplify::No, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>& operands) {
        const Node& node = graph[old];
        if (node.op == Op::MemRead) return read_memory(builder, node.param, operands[0], logic, flip);
        return node.op == Op::State ? read_register(builder, node.param, logic, flip) : NodeId::None;
      });
  Builder builder(result);
  for (size_t i = 0; i < result.memories.size(); ++i) {
    const std::optional<FaultyWord> word = faulty_word(builder, i, logic);
    if (!word) continue;
    const NodeId now = builder.repeat(logic.control(builder), result.memories[i].width);
    const WritePort port = {word->address, builder.invert(builder.mem_read(i, word->address)),
                            builder.binary(Op::And, word->mask, now)};
    result.memories[i].writes.insert(result.memories[i].writes.begin(), port);  // The design's own win.
  }
  return result;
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
