#include "workflows/faults/rig.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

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

uint32_t bits_for(uint64_t most) { return std::bit_width(most | 1); }

/// In a memory, the number of the word lies above that of the bit.
uint64_t bit_code(const FaultSite& site, uint32_t bit) {
  return site.is_memory() ? uint64_t{bit / site.word} << bits_for(site.word - 1) | bit % site.word : bit;
}

/// Builds the logic by which a rig's last inputs place a fault.
class Decoder {
 public:
  Decoder(const FaultRig& rig, const std::vector<bool>& struck) : rig_(rig) {
    for (uint32_t i = 0; i < rig.sites.size(); ++i)
      if (struck[i]) sites_.emplace(rig.sites[i].name, i);
  }

  static NodeId chosen(Builder& builder, size_t part) {
    return builder.input(builder.graph().inputs.size() - FaultRig::kChoiceInputs + part);
  }

  [[nodiscard]] FaultLogic logic(std::function<NodeId(Builder&)> control) const {
    const auto word = [this](Builder& builder, const Memory& memory) -> std::optional<FaultyWord> {
      const NodeId bits = mask(builder, memory.name, memory.width, true);
      if (bits == NodeId::None) return std::nullopt;
      const uint32_t low = bits_for(memory.width - 1);
      const uint32_t high = bits_for(memory.depth - 1);
      return FaultyWord{builder.extract(builder.resize(chosen(builder, 1), low + high), low, high), bits};
    };
    return {[this](Builder& builder, const std::string& name, uint32_t width) {
              return mask(builder, name, width, false);
            },
            std::move(control), word};
  }

 private:
  NodeId mask(Builder& builder, const std::string& name, uint32_t width, bool is_memory) const {
    const auto site = sites_.find(name);
    if (site == sites_.end() || rig_.sites[site->second].is_memory() != is_memory) return NodeId::None;
    const NodeId here = is_chosen(builder, rig_.numbers[site->second]);
    if (width == 1) return here;
    const NodeId index = builder.resize(chosen(builder, 1), bits_for(width - 1));
    const NodeId bit = builder.binary(Op::Shl, builder.constant(width, 1), index);
    return builder.binary(Op::And, builder.repeat(here, width), bit);
  }

  /// Sites share the tests of the number's two halves, which leaves one gate to each.
  static NodeId is_chosen(Builder& builder, uint32_t number) {
    const NodeId site = chosen(builder, 0);
    const uint32_t low = builder.width(site) / 2;
    if (low == 0) return builder.equals(site, number);
    const NodeId below = builder.equals(builder.extract(site, 0, low), number & low_mask(low));
    const NodeId above = builder.equals(builder.extract(site, low, builder.width(site) - low), number >> low);
    return builder.binary(Op::And, below, above);
  }

  const FaultRig& rig_;
  std::unordered_map<std::string_view, uint32_t> sites_;
};

}  // namespace

Graph observed_netlist(const Model& model, const Observation& observation, std::span<const FaultSite> sites,
                       const Cache& cache) {
  return with_observed_outputs(with_forcible_sites(model.design(), sites, cache).netlist(), observation);
}

std::array<uint64_t, FaultRig::kChoiceInputs> FaultRig::choice_of(const BitFault& fault) const {
  return {numbers[fault.site], bit_code(sites[fault.site], fault.bit), fault.setting};
}

FaultRig::FaultRig(const Graph& netlist, const Clocking& clocking, std::span<const FaultSite> all_sites,
                   const std::vector<bool>& struck, FaultModel faults, uint64_t cycles)
    : sites(all_sites) {
  const bool stuck = faults == FaultModel::Stuck;
  uint32_t count = 0;
  uint64_t last_bit = 0;
  for (size_t i = 0; i < sites.size(); ++i) {
    numbers.push_back(struck[i] ? count++ : UINT32_MAX);
    last_bit = std::max(last_bit, bit_code(sites[i], sites[i].width - 1));
  }
  const std::vector<Signal> choice = {
      {"$site", bits_for(count)}, {"$bit", bits_for(last_bit)}, {"$setting", stuck ? 1 : bits_for(cycles)}};
  const Decoder decoder(*this, struck);
  const FaultLogic sticking = decoder.logic([](Builder& builder) { return Decoder::chosen(builder, 2); });

  graph = PassLog().run("inject-faults", [&] {
    if (stuck) {
      Graph lowered = lower_clocks(stick_bits(netlist, choice, sticking), clocking);
      store_stuck_bits(lowered, sticking);
      return lowered;
    }
    Graph lowered = lower_clocks(netlist, clocking);
    lowered.inputs.insert(lowered.inputs.end(), choice.begin(), choice.end());
    const size_t counter = add_cycle_counter(lowered, cycles);
    return flip_bits(lowered, decoder.logic([&](Builder& builder) {
      return builder.binary(Op::Eq, builder.state(counter), Decoder::chosen(builder, 2));
    }));
  });

  std::unordered_map<std::string_view, size_t> by_name;
  for (size_t i = 0; i < sites.size(); ++i) by_name.emplace(sites[i].name, i);
  state_bits.resize(sites.size());
  for (uint32_t bit = 0; const Register& reg : netlist.registers) {
    if (const auto site = by_name.find(reg.name);
        site != by_name.end() && changes_once_a_cycle(netlist, clocking, reg))
      state_bits[site->second] = bit;
    bit += reg.width;
  }

  Builder builder(graph);
  std::vector<NodeId> state;
  for (const Register& reg : std::span(graph.registers).first(netlist.registers.size())) {
    const NodeId held = stuck ? sticking.mask(builder, reg.name, reg.width) : NodeId::None;
    state.push_back(
        held == NodeId::None
            ? reg.next
            : builder.blend(held, builder.repeat(sticking.control(builder), reg.width), reg.next));
  }
  graph.outputs.push_back(bundle(builder, "$state", state));
  for (size_t i = 0; i < graph.memories.size(); ++i)
    if (!graph.memories[i].writes.empty()) written_memories.push_back(i);
}

}  // namespace verilane
