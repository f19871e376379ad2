#include "workflows/model/model.h"

#include <algorithm>

#include "codegen/ir/graph/interpreter.h"
#include "engine/initial_state.h"
#include "workflows/model/signals.h"

namespace verilane {

namespace {

/// The netlist with more outputs: the watched signals, any hazards, the counted signals, then each
/// ending's condition.
Graph observe(Graph netlist, std::span<const Signal> watched, bool hazards, std::span<const Signal> counted,
              std::span<const Ending> endings) {
  Builder builder(netlist);
  for (const Signal& signal : watched)
    netlist.outputs.emplace_back(signal).value = signal_node(builder, signal);
  for (size_t i = 0; i < netlist.hazards.size() && hazards; ++i)
    netlist.outputs.push_back({"$hazard" + std::to_string(i), 1, false, netlist.hazards[i].happens});
  for (Signal signal : counted) {
    signal.value = builder.extract(signal_node(builder, signal), 0, signal.own_width());
    signal.width = signal.own_width();
    signal.is_marked = false;
    netlist.outputs.emplace_back(signal).effect = Effect::Count;
  }
  for (const Ending& ending : endings) {
    NodeId happens =
        ending.statements.empty() ? condition_node(builder, ending.when) : builder.constant(1, 1);
    if (!ending.unless.empty())
      happens = builder.binary(Op::And, happens, builder.invert(condition_node(builder, ending.unless)));
    netlist.outputs.push_back({ending.name, 1, false, happens});
  }
  return netlist;
}

/// Takes the endings' outputs off a lowered graph, and returns `$ending` and `$stop`, which join them.
std::pair<Signal, Signal> join_endings(Graph& graph, std::span<const Ending> endings) {
  Builder builder(graph);
  const size_t first = graph.outputs.size() - endings.size();
  std::vector<NodeId> bits;
  std::vector<NodeId> stops = {builder.constant(1, 0)};
  for (const Ending& ending : endings) {
    NodeId happens = graph.outputs[first + bits.size()].value;
    NodeId fires = NodeId::None;
    for (const size_t statement : ending.statements) {
      const NodeId own = graph.statements[statement].fires;
      fires = fires == NodeId::None ? own : builder.binary(Op::Or, fires, own);
    }
    if (fires != NodeId::None)
      happens = ending.unless.empty() ? fires : builder.binary(Op::And, happens, fires);
    bits.push_back(happens);
    if (ending.stops) stops.push_back(happens);
  }
  graph.outputs.resize(first);
  const NodeId stop = stops.size() == 2 ? stops[1] : builder.unary(Op::ReduceOr, builder.concat(stops));
  return {{"$ending", static_cast<uint32_t>(bits.size()), false, builder.concat(bits)},
          {"$stop", 1, false, stop, Effect::Stop}};
}

auto starter_of(const Design& design, const std::vector<DrivenClock>& clocks) {
  return [design, clocks](SamplePoint sample, const Stimulus& stimulus) -> CycleRunner {
    PassLog log;
    const auto graph = std::make_shared<Graph>(to_cycle_graph(design.netlist(), {clocks, sample}, log));
    const auto interpreter = std::make_shared<Interpreter>(*graph, initial_state(*graph, stimulus, 0));
    return [graph, interpreter](const std::vector<Bits>& inputs) { return interpreter->step(inputs); };
  };
}

}  // namespace

Model::Model(Design design, const ModelOptions& options, const Alteration& probe)
    : design_(std::move(design)),
      clocking_{parse_clocks(design_.netlist(), options.clocks), options.sample},
      watched_(match_signals(design_.netlist(), clocking_.clocks, options.watches)),
      is_altered_(options.alter || probe) {
  const Graph& netlist = design_.netlist();
  if (!options.until.empty()) stop_ = parse_condition(netlist, options.until, "--until");
  if (options.verdicts) endings_ = find_endings(netlist, {options.until, options.pass, options.fail_on});
  const std::vector<Ending> ends =
      options.verdicts || stop_.empty() ? endings_ : std::vector{Ending{.when = stop_}};
  std::vector<Signal> counted;
  if (options.counts_toggles) {
    counted = netlist.outputs;
    std::ranges::move(match_signals(netlist, clocking_.clocks, std::array<std::string, 1>{"*"}),
                      std::back_inserter(counted));
  }

  std::optional<Graph> observed;  // Copied only if it changes, which spares a large design's start.
  if (!watched_.empty() || !ends.empty() || options.hazards || !counted.empty())
    observed = observe(netlist, watched_, options.hazards, counted, ends);
  const auto finish = [&](Graph& graph) {
    if (options.alter) options.alter(graph);
    const auto [ending, stop] = ends.empty() ? std::pair<Signal, Signal>() : join_endings(graph, ends);
    if (probe) probe(graph);
    if (!endings_.empty()) graph.outputs.push_back(ending);
    if (!ends.empty()) graph.outputs.push_back(stop);
    std::ranges::stable_sort(graph.outputs, {}, &Signal::effect);
  };
  cycle_graph_ =
      std::make_shared<Graph>(to_cycle_graph(observed ? *observed : netlist, clocking_, log_, finish));
}

std::vector<Signal> Model::results() const {
  const std::span<const Signal> results = cycle_graph_->outputs_with(Effect::None);
  return {results.begin(), results.end()};
}

Model Model::with_graph(Graph cycle_graph) const {
  Model model = *this;
  model.cycle_graph_ = std::make_shared<Graph>(std::move(cycle_graph));

  model.endings_.clear();
  model.is_altered_ = true;
  return model;
}

StimulusTarget stimulus_target(const Design& design, const ModelOptions& options) {
  const Graph& netlist = design.netlist();
  StimulusTarget target{netlist.inputs, netlist.outputs, parse_clocks(netlist, options.clocks),
                        netlist.memories, design.has_four_states()};
  std::erase_if(target.inputs, [&](const Signal& input) {
    return std::ranges::count(target.clocks, input.name, &DrivenClock::name) != 0;
  });
  target.start_design = starter_of(design, target.clocks);
  return target;
}

StimulusTarget Model::stimulus_target() const {
  return {cycle_graph_->inputs,       design_.netlist().outputs, clocking_.clocks,
          design_.netlist().memories, design_.has_four_states(), starter_of(design_, clocking_.clocks)};
}

}  // namespace verilane
