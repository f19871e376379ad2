#include "workflows/session/probes.h"

#include <map>
#include <set>
#include <utility>

#include "codegen/passes/word/lower_clocks.h"
#include "codegen/passes/word/rewrite.h"
#include "workflows/model/signals.h"

namespace verilane {
namespace {

/// Leaves the settled probes as the nets, and the others as the outputs.
void attach_probes(Graph& netlist, std::span<const Probe> probes) {
  std::map<std::string_view, const Signal*> named;
  for (const auto* signals : {&netlist.inputs, &netlist.outputs, &netlist.nets})
    for (const Signal& signal : *signals) named.emplace(signal.name, &signal);
  Builder builder(netlist);
  std::vector<Signal> outputs;
  std::vector<Signal> nets;
  for (const auto& [kind, text] : probes) {
    const NodeId value = kind == Probe::Kind::Condition
                             ? condition_node(builder, parse_condition(netlist, text, "until"))
                             : signal_node(builder, *named.at(text));
    (kind == Probe::Kind::Settled ? nets : outputs).push_back({text, builder.width(value), false, value});
  }
  netlist.outputs = std::move(outputs);
  netlist.nets = std::move(nets);
}

void remember_broken(Graph& graph, std::span<const Ending> checks) {
  Builder builder(graph);
  std::vector<NodeId> bits;
  for (const Ending& check : checks) {
    NodeId& fires = bits.emplace_back(builder.constant(1, 0));
    for (const size_t statement : check.statements)
      fires = builder.binary(Op::Or, fires, graph.statements[statement].fires);
  }
  const auto width = static_cast<uint32_t>(bits.size());
  graph.registers.push_back({std::string(kBrokenRegister), width, 1, Bits(width), Bits(width)});
  const NodeId next = builder.binary(Op::Or, builder.state(graph.registers.size() - 1), builder.concat(bits));
  graph.registers.back().next = next;
}

/// State is followed through the passes by name.
void make_names_unique(Graph& graph) {
  std::set<std::string> taken;
  for (Memory& memory : graph.memories)
    while (!taken.insert(memory.name).second) memory.name += '\'';
  for (Register& reg : graph.registers)
    while (!taken.insert(reg.name).second) reg.name += '\'';
}

}  // namespace

Graph lower_with_probes(Graph netlist, const Clocking& clocking, std::span<const Probe> probes,
                        std::span<const Ending> checks) {
  attach_probes(netlist, probes);
  return PassLog().run("lower-clocks", [&] {
    Graph graph = lower_clocks(netlist, clocking, KeepNets::Yes);
    const std::vector<Signal> sampled = std::exchange(graph.outputs, {});
    const std::vector<Signal> settled = std::exchange(graph.nets, {});
    std::array next = {sampled.begin(), settled.begin()};
    for (const Probe& probe : probes)
      graph.outputs.push_back(*next.at(probe.kind == Probe::Kind::Settled ? 1 : 0)++);
    if (!checks.empty()) remember_broken(graph, checks);
    graph.statements.clear();
    make_names_unique(graph);
    return rewrite(graph, Simplify::No);
  });
}

}  // namespace verilane
