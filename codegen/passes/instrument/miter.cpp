#include "codegen/passes/instrument/miter.h"

#include <algorithm>

#include "codegen/ir/graph/builder.h"

namespace verilane {
namespace {

/// Appends all of `part` to the builder's graph, and returns its outputs there.
std::vector<Signal> append(Graph& graph, Builder& builder, const Graph& part) {
  std::vector<Location> locations;
  locations.reserve(part.locations.size());
  for (const std::string& text : part.locations) locations.push_back(builder.intern_location(text));
  const size_t first_register = graph.registers.size();
  const size_t first_memory = graph.memories.size();
  const auto first_scope = static_cast<uint32_t>(graph.scopes.size());
  graph.scopes.push_back({std::string(kSecondPrefix.substr(0, kSecondPrefix.size() - 1))});
  for (const NamedScope& scope : std::span(part.scopes).subspan(1))
    graph.scopes.emplace_back(scope).parent += first_scope;
  const auto adopt = [&](auto& items, const auto& more) {
    for (auto item : more) {
      item.name.insert(0, kSecondPrefix);
      item.scope += first_scope;
      item.location = locations[item.location];
      items.push_back(std::move(item));
    }
  };
  adopt(graph.registers, part.registers);
  adopt(graph.memories, part.memories);

  std::vector<NodeId> became;
  const auto move = [&](auto&... ids) { ((ids = became[index_of(ids)]), ...); };
  for (Node node : part.nodes) {
    for (NodeId& operand : node.operands) move(operand);
    if (node.op == Op::State) node.param += first_register;
    if (node.op == Op::MemRead) node.param += first_memory;
    if (node.op == Op::Input)
      node.param =
          std::ranges::find(graph.inputs, part.inputs[node.param].name, &Signal::name) - graph.inputs.begin();
    node.location = locations[node.location];
    builder.set_location(node.location);
    became.push_back(node.op == Op::Const ? builder.constant(part.constants[node.param]) : builder.add(node));
  }
  for (Register& reg : std::span(graph.registers).subspan(first_register)) move(reg.next);
  for (Memory& memory : std::span(graph.memories).subspan(first_memory))
    for (WritePort& port : memory.writes) move(port.address, port.data, port.mask);
  std::vector<Signal> outputs = part.outputs;
  for (Signal& output : outputs) {
    output.name.insert(0, kSecondPrefix);
    output.scope += first_scope;
    move(output.value);
  }
  return outputs;
}

}  // namespace

Graph make_miter(const Graph& first, const Graph& second, uint32_t latency) {
  Graph miter = first;
  miter.outputs.clear();
  miter.inputs.push_back({"$comparing"});
  Builder builder(miter);
  const std::vector<Signal> others = append(miter, builder, second);
  builder.set_location(0);
  NodeId differs = builder.constant(1, 0);
  for (size_t i = 0; i < others.size(); ++i) {
    Signal ours = first.outputs[i];
    for (uint32_t stage = 0; stage < latency; ++stage) {
      miter.registers.push_back({"$delay" + std::to_string(stage) + "." + ours.name, ours.width, 1,
                                 Bits(ours.width), Bits(ours.width), ours.value});
      ours.value = builder.state(miter.registers.size() - 1);
    }
    miter.outputs.insert(miter.outputs.end(), {ours, others[i]});
    differs =
        builder.binary(Op::Or, differs, builder.invert(builder.binary(Op::Eq, ours.value, others[i].value)));
  }
  miter.outputs.push_back({"$stop", 1, false,
                           builder.binary(Op::And, differs, builder.input(first.inputs.size())),
                           Effect::Stop});
  return miter;
}

}  // namespace verilane
