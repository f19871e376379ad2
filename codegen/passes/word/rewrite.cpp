#include "codegen/passes/word/rewrite.h"

#include <algorithm>
#include <set>
#include <utility>

namespace verilane {
namespace {

constexpr uint32_t kDead = UINT32_MAX;

/// The live registers and memories, renumbered in their old order.
struct Survivors {
  std::vector<uint32_t> registers;
  std::vector<uint32_t> memories;
};

/// What the outputs and the `pending` nodes depend on.
Survivors find_survivors(const Graph& graph, std::vector<NodeId> pending, KeepEdges keep_edges) {
  Survivors live{std::vector(graph.registers.size(), kDead), std::vector(graph.memories.size(), kDead)};
  std::vector<bool> seen(graph.nodes.size());
  for (const Signal& output : graph.outputs) pending.push_back(output.value);
  const auto keep_memory = [&](size_t memory) {
    if (std::exchange(live.memories[memory], 0) != kDead) return;
    for (const WritePort& port : graph.memories[memory].writes)
      pending.insert(pending.end(), {port.address, port.data, port.mask, port.clock});
  };
  for (size_t i = 0; i < graph.memories.size(); ++i)
    if (graph.memories[i].is_dumped) keep_memory(i);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id == NodeId::None || seen[index_of(id)]) continue;
    seen[index_of(id)] = true;
    const Node& node = graph[id];
    pending.insert(pending.end(), node.operands.begin(), node.operands.end());
    if (node.op == Op::State) {
      live.registers[node.param] = 0;
      const Register& reg = graph.registers[node.param];
      pending.insert(pending.end(), {reg.next, reg.clock, reg.load, reg.load_value});
    } else if (node.op == Op::MemRead) {
      keep_memory(node.param);
    }
  }
  for (size_t i = 0; i < graph.registers.size() && keep_edges == KeepEdges::Yes; ++i)
    if (seen[index_of(graph.registers[i].next)]) live.registers[i] = 0;
  return live;
}

template <class Item>
void compact(std::vector<Item>& items, std::vector<uint32_t>& numbers) {
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (numbers[i] == kDead) continue;
    numbers[i] = kept.size();
    kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

Graph keep_only(Graph graph, Survivors live) {
  compact(graph.registers, live.registers);
  compact(graph.memories, live.memories);
  for (Node& node : graph.nodes) {
    if (node.op == Op::State) node.param = live.registers[node.param];
    if (node.op == Op::MemRead) node.param = live.memories[node.param];
  }
  return rewrite(graph, Simplify::No);
}

}  // namespace

Graph without_nodes(const Graph& graph) {
  return {.name = graph.name,
          .clocks_lowered = graph.clocks_lowered,
          .inputs = graph.inputs,
          .outputs = graph.outputs,
          .nets = graph.nets,
          .hazards = graph.hazards,
          .statements = graph.statements,
          .registers = graph.registers,
          .memories = graph.memories,
          .locations = graph.locations,
          .scopes = graph.scopes};
}

Graph rewrite(const Graph& graph, Simplify simplify, const Replace& replace) {
  std::vector<NodeId> roots;
  for_each_root(graph, [&](NodeId root) { roots.push_back(root); });
  const std::vector<bool> read = cone_of(graph, roots);

  Graph result = without_nodes(graph);
  Simplifier builder(result);
  builder.enable(simplify == Simplify::Yes);
  std::vector<NodeId> became(graph.nodes.size(), NodeId::None);
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    if (!read[i]) continue;
    const Node& node = graph.nodes[i];
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = became[index_of(operand)];
    builder.set_location(node.location);
    if (replace) became[i] = replace(builder, NodeId{i}, operands);
    if (became[i] == NodeId::None) became[i] = builder.add_like(graph, node, std::move(operands));
  }
  for_each_root(result, [&](NodeId& root) { root = became[index_of(root)]; });
  return result;
}

Graph simplify(const Graph& graph) {
  Graph result = rewrite(graph, Simplify::Yes);
  for (Memory& memory : result.memories)
    std::erase_if(memory.writes, [&](const WritePort& port) {
      return result.constant(port.mask) != nullptr && result.constant(port.mask)->is_zero();
    });
  return rewrite(result, Simplify::No);
}

Graph sweep(const Graph& graph, KeepEdges keep_edges) {
  Graph result = graph;
  result.statements.clear();
  return keep_only(std::move(result), find_survivors(graph, {}, keep_edges));
}

Graph sweep_netlist(Graph netlist, std::span<const Signal> watched) {
  std::vector<NodeId> roots;
  for (const Signal& signal : watched) roots.push_back(signal.value);
  for (const Statement& statement : netlist.statements)
    roots.insert(roots.end(), {statement.fires, statement.clock, statement.arguments});
  const Survivors live = find_survivors(netlist, roots, KeepEdges::No);
  std::vector<bool> is_lost;
  for (const Node& node : netlist.nodes)
    is_lost.push_back((node.op == Op::State && live.registers[node.param] == kDead) ||
                      (node.op == Op::MemRead && live.memories[node.param] == kDead) ||
                      std::ranges::any_of(node.operands, [&](NodeId id) { return is_lost[index_of(id)]; }));
  std::erase_if(netlist.nets, [&](const Signal& net) { return is_lost[index_of(net.value)]; });
  netlist.hazards.clear();
  return keep_only(std::move(netlist), live);
}

Graph sweep(const Graph& graph, Unobserved unobserved) {
  if (unobserved == Unobserved::Drop) return sweep(graph);
  Graph observed = graph;
  Builder builder(observed);
  std::set<std::pair<std::string, uint32_t>> taken;
  for (size_t i = graph.registers.size(); i-- > 0;) {
    bool is_home = false;
    for (const Origin& origin : graph.registers[i].all_origins())
      is_home |= taken.emplace(origin.name, origin.word).second;
    if (is_home) observed.outputs.push_back({.value = builder.state(i)});
  }
  for (size_t i = 0; i < graph.memories.size(); ++i)
    observed.outputs.push_back({.value = builder.mem_read(i, builder.constant(1, 0))});
  observed = sweep(observed);
  observed.outputs.resize(graph.outputs.size());
  return rewrite(observed, Simplify::No);
}

}  // namespace verilane
