#include "workflows/faults/rig.h"

#include <algorithm>
#include <bit>
#include <map>

#include "codegen/passes/instrument/inject_faults.h"
#include "codegen/passes/word/lower_clocks.h"
#include "workflows/model/signals.h"

namespace verilane {
namespace {

/// Never empty: it is a single 0 if there are no values.
Signal bundle(Builder& builder, std::string name, const std::vector<NodeId>& values) {
  const NodeId all = values.empty() ? builder.constant(1, 0) : builder.concat(values);
  return {std::move(name), builder.width(all), false, all};
}

/// Signals are looked up by name, as they may come from another elaboration of the design.
Graph with_observed_outputs(Graph netlist, const Observation& observation) {
  std::map<std::string, NodeId> values;
  for (const auto* signals : {&netlist.inputs, &netlist.outputs, &netlist.nets})
    for (const Signal& signal : *signals) values.emplace(signal.name, signal.value);
  Builder builder(netlist);
  const auto nodes = [&](const std::vector<Signal>& signals) {
    std::vector<NodeId> found;
    for (Signal signal : signals) {
      signal.value = values.at(signal.name);
      found.push_back(signal_node(builder, signal));
    }
    return found;
  };
  std::vector<StopTerm> until = observation.until;
  for (StopTerm& term : until) term.signal.value = values.at(term.signal.name);
  netlist.outputs = {
      bundle(builder, "$observed", nodes(observation.observed)),
      bundle(builder, "$alarms", nodes(observation.alarms)),
      {"$until", 1, false, until.empty() ? builder.constant(1, 0) : condition_node(builder, until)}};
  netlist.nets.clear();
  netlist.hazards.clear();
  netlist.statements.clear();
  return netlist;
}

/// Logic may make several edges in one cycle, and it or a clock a short pulse of a reset. Other inputs do
/// not.
bool changes_once_a_cycle(const Graph& netlist, const Clocking& clocking, const Register& reg) {
  const auto input_of = [&](NodeId id) -> const Signal* {
    if (id == NodeId::None) return nullptr;
    const Node& node = netlist[netlist[id].op == Op::Not ? netlist[id].operands[0] : id];
    return node.op == Op::Input ? &netlist.inputs[node.param] : nullptr;
  };
  if (input_of(reg.clock) == nullptr) return false;
  const Signal* reset = input_of(reg.load);
  return reg.load == NodeId::None ||
         (reset != nullptr && netlist.constant(reg.load_value) != nullptr &&
          std::ranges::count(clocking.clocks, reset->name, &DrivenClock::name) == 0);
}

}  // namespace

FaultRig::FaultRig(const Model& model, const Observation& observation, std::span<const FaultSite> sites,
                   FaultModel faults, uint64_t cycles, const Cache& cache) {
  const bool stuck = faults == FaultModel::Stuck;
  std::map<std::string, size_t> numbers;
  for (const FaultSite& site : sites) numbers.emplace(site.name, numbers.size());
  const auto bits_for = [](uint64_t most) -> uint32_t { return std::bit_width(most | 1); };
  const std::vector<Signal> choice = {
      {"$site", bits_for(sites.size())},
      {"$bit", bits_for(std::ranges::max(sites, {}, &FaultSite::width).width - 1)},
      {"$setting", stuck ? 1 : bits_for(cycles)}};
  const auto chosen = [&](Builder& builder, size_t part) {
    return builder.input(builder.graph().inputs.size() - kChoiceInputs + part);
  };
  const auto mask = [&](Builder& builder, const std::string& name, uint32_t width) {
    const auto site = numbers.find(name);
    if (site == numbers.end()) return NodeId::None;
    const NodeId here = builder.equals(chosen(builder, 0), site->second);
    if (width == 1) return here;
    const NodeId bit = builder.binary(Op::Shl, builder.constant(width, 1), chosen(builder, 1));
    return builder.binary(Op::And, builder.repeat(here, width), bit);
  };

  Graph netlist =
      with_observed_outputs(with_forcible_sites(model.design(), sites, cache).netlist(), observation);
  PassLog log;
  graph = log.run("inject-faults", [&] {
    if (stuck)
      return lower_clocks(
          stick_bits(netlist, choice, {mask, [&](Builder& builder) { return chosen(builder, 2); }}),
          model.clocking());
    Graph lowered = lower_clocks(netlist, model.clocking());
    lowered.inputs.insert(lowered.inputs.end(), choice.begin(), choice.end());
    const size_t counter = add_cycle_counter(lowered, cycles);
    return flip_bits(lowered, {mask, [&](Builder& builder) {
                                 return builder.binary(Op::Eq, builder.state(counter), chosen(builder, 2));
                               }});
  });

  state_bits.resize(sites.size());
  for (uint32_t bit = 0; const Register& reg : netlist.registers) {
    if (const auto site = numbers.find(reg.name);
        site != numbers.end() && changes_once_a_cycle(netlist, model.clocking(), reg))
      state_bits[site->second] = bit;
    bit += reg.width;
  }

  Builder builder(graph);
  std::vector<NodeId> state;
  for (const Register& reg : std::span(graph.registers).first(netlist.registers.size())) {
    const NodeId held = stuck ? mask(builder, reg.name, reg.width) : NodeId::None;
    state.push_back(held == NodeId::None
                        ? reg.next
                        : builder.blend(held, builder.repeat(chosen(builder, 2), reg.width), reg.next));
  }
  graph.outputs.push_back(bundle(builder, "$state", state));
  for (size_t i = 0; i < graph.memories.size(); ++i)
    if (!graph.memories[i].writes.empty()) written_memories.push_back(i);
}

}  // namespace verilane
