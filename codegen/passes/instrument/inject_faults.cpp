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

bool is_forcing(const Graph& netlist, NodeId id) {
  return netlist[id].op == Op::Input && netlist.inputs[netlist[id].param].name.starts_with(kForcePrefix);
}

/// A clock that is stuck has no edge, so its fault is an enable. As logic on the clock, it would give each
/// flip-flop of a netlist a clock of its own that may rise in any step of a cycle.
class ClockFaults {
 public:
  explicit ClockFaults(Graph& netlist) : netlist_(netlist), builder_(netlist) {}

  void make_enables() {
    for (size_t i = 0; i < netlist_.registers.size(); ++i) {
      Register& reg = netlist_.registers[i];
      const auto [clock, is_stuck] = take_apart(reg.clock);
      if (is_stuck == NodeId::None) continue;
      builder_.set_location(reg.location);
      reg.clock = clock;
      reg.next = builder_.mux(is_stuck, builder_.state(i), reg.next);
    }
    for (Memory& memory : netlist_.memories)
      for (WritePort& port : memory.writes) {
        const auto [clock, is_stuck] = take_apart(port.clock);
        if (is_stuck == NodeId::None) continue;
        port.clock = clock;
        port.mask = builder_.mux(is_stuck, builder_.constant(memory.width, 0), port.mask);
      }
  }

 private:
  struct Clock {
    NodeId sound = NodeId::None;
    NodeId is_stuck = NodeId::None;  ///< None if it cannot be.
  };

  Clock take_apart(NodeId id) {
    if (id == NodeId::None) return {};
    const Node node = netlist_[id];
    const bool is_site = node.op == Op::Mux && is_forcing(netlist_, node.operands[0]);
    if (!is_site && node.op != Op::Not) return {id};
    const Clock before = take_apart(node.operands.back());
    if (!is_site) {
      const bool is_inverse = netlist_[before.sound].op == Op::Not;
      return {is_inverse ? netlist_[before.sound].operands[0] : builder_.invert(before.sound),
              before.is_stuck};
    }
    if (before.is_stuck == NodeId::None) return {before.sound, node.operands[0]};
    return {before.sound, builder_.binary(Op::Or, before.is_stuck, node.operands[0])};
  }

  Graph& netlist_;
  Builder builder_;
};

}  // namespace

Graph stick_bits(const Graph& netlist, const std::vector<Signal>& added, const FaultLogic& logic) {
  Graph source = netlist;
  ClockFaults(source).make_enables();
  std::erase_if(source.inputs, [](const Signal& input) { return input.name.starts_with(kForcePrefix); });
  source.inputs.insert(source.inputs.end(), added.begin(), added.end());
  const auto forces = [&](NodeId id) { return source[id].op == Op::Input && is_forcing(netlist, id); };
  return rewrite(
      source, Simplify::No, [&](Simplifier& builder, NodeId old, const std::vector<NodeId>& operands) {
        const Node& node = source[old];
        if (node.op == Op::State) return read_register(builder, node.param, logic, stick);
        if (node.op == Op::MemRead) return read_memory(builder, node.param, operands[0], logic, stick);
        if (node.op == Op::Mux && forces(node.operands[0]))
          if (const Bits* mask = builder.graph().constant(operands[0]); mask != nullptr && mask->is_zero())
            return operands[2];
        if (!forces(old)) return NodeId::None;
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
