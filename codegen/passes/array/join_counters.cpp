#include "codegen/passes/array/join_counters.h"

#include <algorithm>
#include <set>

#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

using Column = std::vector<NodeId>;  ///< A node for each bit of a counter, lowest first.

/// `toggled` is `state ^ carry`.
struct RippleStage {
  NodeId state;
  NodeId carry;
  NodeId toggled;
};

struct Ripple {
  Op op = Op::Add;
  NodeId carry_in = NodeId::None;
  Column states;
  Column toggled;
};

/// Operand pairs in both orders.
std::array<std::pair<NodeId, NodeId>, 2> orders(const Node& node) {
  return {{{node.operands[0], node.operands[1]}, {node.operands[1], node.operands[0]}}};
}

std::vector<Ripple> find_ripples(const Graph& graph) {
  std::vector<RippleStage> stages;
  std::map<std::tuple<Op, NodeId, NodeId>, RippleStage> above;  // By the carry and state of the stage below.
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (node.op != Op::Xor || node.width != 1) continue;
    for (const auto& [state, carry] : orders(node)) {
      if (graph[state].op != Op::State || graph[state].copies == 1) continue;
      stages.push_back({state, carry, NodeId{i}});
      if (graph[carry].op != Op::And) continue;
      for (const auto& [bit, carry_below] : orders(graph[carry])) {
        const bool borrows = graph[bit].op == Op::Not;
        above[{borrows ? Op::Sub : Op::Add, carry_below, borrows ? graph[bit].operands[0] : bit}] =
            stages.back();
      }
    }
  }

  std::vector<Ripple> ripples;
  std::set<NodeId> taken;
  std::ranges::stable_sort(stages, {}, &RippleStage::carry);  // A carry comes before those that it makes.
  for (RippleStage stage : stages) {
    const Op op = above.contains({Op::Add, stage.carry, stage.state}) ? Op::Add : Op::Sub;
    if (!above.contains({op, stage.carry, stage.state})) continue;
    Ripple ripple{op, stage.carry};
    while (taken.insert(stage.state).second) {
      ripple.states.push_back(stage.state);
      ripple.toggled.push_back(stage.toggled);
      const auto next = above.find({op, stage.carry, stage.state});
      if (next != above.end()) stage = next->second;
    }
    if (!ripple.states.empty()) ripples.push_back(std::move(ripple));
  }
  return ripples;
}

Register joined_register(const Graph& graph, const Column& states) {
  Register joined = graph.registers[graph[states[0]].param];
  joined.width = states.size();
  joined.initial = joined.undefined = Bits(size_t{joined.width} * joined.copies);
  joined.origins.clear();
  for (uint32_t bit = 0; bit < joined.width; ++bit) {
    const Register& plane = graph.registers[graph[states[bit]].param];
    for (size_t k = 0; k < joined.copies; ++k) {
      joined.initial.set_bit(k * joined.width + bit, plane.initial.bit(k));
      joined.undefined.set_bit(k * joined.width + bit, plane.undefined.bit(k));
    }
    for (Origin origin : plane.all_origins()) {
      origin.first = origin.first * joined.width + bit;
      origin.step *= joined.width;
      joined.origins.push_back(std::move(origin));
    }
  }
  return joined;
}

/// The word that has these bits. Multiplexers that all bits share, for a clear or an enable, stay outside.
NodeId join(Builder& builder, const Column& bits, std::map<Column, NodeId>& known) {
  if (const auto word = known.find(bits); word != known.end()) return word->second;
  const auto operands = [&](size_t index) {
    Column column = bits;
    for (NodeId& bit : column) bit = builder.graph()[bit].operands[index];
    return column;
  };
  if (!std::ranges::all_of(bits, [&](NodeId bit) { return builder.graph()[bit].op == Op::Mux; }))
    return builder.concat(bits);
  const Column selects = operands(0);
  if (std::ranges::count(selects, selects[0]) != std::ssize(bits)) return builder.concat(bits);
  const NodeId if_one = join(builder, operands(1), known);
  return known[bits] = builder.mux(selects[0], if_one, join(builder, operands(2), known));
}

}  // namespace

Graph join_counters(const Graph& graph) {
  const std::vector<Ripple> ripples = find_ripples(graph);
  if (ripples.empty()) return graph;
  Graph staged = graph;
  Builder builder(staged);
  std::map<NodeId, std::pair<size_t, uint32_t>> new_bits;
  for (const Ripple& ripple : ripples) {
    const size_t reg = staged.registers.size();
    staged.registers.push_back(joined_register(graph, ripple.states));
    builder.set_location(graph[ripple.toggled[0]].location);
    const NodeId count = builder.state(reg);
    const NodeId counted =
        builder.binary(ripple.op, count, builder.resize(ripple.carry_in, builder.width(count)));
    Column nexts;
    for (const NodeId state : ripple.states) {
      new_bits[state] = {reg, nexts.size()};
      nexts.push_back(graph.registers[graph[state].param].next);
    }
    std::map<Column, NodeId> known = {{ripple.states, count}, {ripple.toggled, counted}};
    staged.registers[reg].next = join(builder, nexts, known);
  }
  return rewrite(staged, Simplify::Yes, [&](Simplifier& to, NodeId old, const std::vector<NodeId>&) {
    const auto bit = new_bits.find(old);
    return bit == new_bits.end() ? NodeId::None
                                 : to.extract(to.state(bit->second.first), bit->second.second, 1);
  });
}

}  // namespace verilane
