#include "api/model.h"

#include "api/signals.h"

namespace verilane {

Model::Model(Design design, const ModelOptions& options)
    : design_(std::move(design)),
      clocking_{parse_clocks(design_.netlist(), options.clocks), options.sample},
      watched_(match_signals(design_.netlist(), clocking_.clocks, options.watches)) {
  if (!options.until.empty()) stop_ = parse_condition(design_.netlist(), options.until, "--until");
  has_stop_ = !stop_.empty();
  std::optional<Graph> observed;  // Copied only if it changes, which spares a large design's start.
  if (!watched_.empty() || !stop_.empty() || options.hazards) {
    Graph& netlist = observed.emplace(design_.netlist());
    Builder builder(netlist);
    for (const Signal& signal : watched_)
      netlist.outputs.push_back({signal.name, signal.width, signal.is_signed, signal_node(builder, signal)});
    for (size_t i = 0; i < netlist.hazards.size() && options.hazards; ++i)
      netlist.outputs.push_back({"$hazard" + std::to_string(i), 1, false, netlist.hazards[i].happens});
    if (!stop_.empty()) netlist.outputs.push_back({"$stop", 1, false, condition_node(builder, stop_)});
  }
  cycle_graph_ =
      std::make_shared<Graph>(to_cycle_graph(observed ? *observed : design_.netlist(), clocking_, log_));
}

std::vector<Signal> Model::results() const {
  const std::vector<Signal>& outputs = cycle_graph_->outputs;
  return {outputs.begin(), outputs.end() - (has_stop_ ? 1 : 0)};
}

Model Model::with_graph(Graph cycle_graph, bool has_stop) const {
  Model model = *this;
  model.cycle_graph_ = std::make_shared<Graph>(std::move(cycle_graph));
  model.has_stop_ = has_stop;
  model.is_altered_ = true;
  return model;
}

StimulusTarget Model::stimulus_target() const {
  return {cycle_graph_->inputs, design_.netlist().outputs, clocking_.clocks, design_.netlist().memories};
}

}  // namespace verilane
