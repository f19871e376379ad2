#include "workflows/coverage/coverage.h"

#include <map>
#include <utility>

#include "codegen/ir/graph/builder.h"
#include "sim/results/toggle_counter.h"
#include "sim/stimulus/stimulus.h"

namespace verilane {
namespace {

using Kind = CoverPoint::Kind;
using NodeBit = std::pair<NodeId, uint32_t>;

/// Where a bit really comes from: a net has many names, whole and in parts, on its way through the hierarchy.
NodeBit source_of(const Graph& graph, NodeId id, uint32_t bit) {
  const Node& node = graph[id];
  if (node.op == Op::Extract) return source_of(graph, node.operands[0], node.param + bit);
  if (node.op == Op::Repeat) return source_of(graph, node.operands[0], 0);
  if (node.op == Op::Const) return {NodeId::None, graph.constant(id)->bit(bit) ? 1 : 0};
  if (node.op != Op::Concat) return {id, bit};
  auto part = node.operands.begin();
  for (; bit >= graph[*part].width; ++part) bit -= graph[*part].width;
  return source_of(graph, *part, bit);
}

class Counters {
 public:
  explicit Counters(const Graph& netlist) : netlist_(netlist) {}

  /// The graph's outputs are the signals to follow. They become one, with each distinct bit of those, then a
  /// bit for each `cover` statement that toggles when it is hit.
  void attach(Graph& graph) {
    if (graph.outputs.empty())
      throw input_error("bad-option", "--coverage", "the design has no signal but its clock");
    Builder builder(graph);
    std::map<NodeBit, size_t> places;
    std::vector<NodeId> bits;
    for (const Signal& signal : graph.outputs) {
      std::vector<size_t>& own = signals_.emplace_back(signal, std::vector<size_t>()).second;
      for (uint32_t i = 0; i < signal.width; ++i) {
        const auto [node, bit] = source_of(graph, signal.value, i);
        own.push_back(places.emplace(NodeBit(node, bit), bits.size()).first->second);
        if (own.back() == bits.size())
          bits.push_back(node == NodeId::None ? builder.constant(1, bit) : builder.extract(node, bit, 1));
      }
    }
    first_cover_ = bits.size();
    for (const Statement& statement : graph.statements) {
      if (statement.kind != Statement::Kind::Cover) continue;
      graph.registers.push_back({"$cover" + std::to_string(bits.size()), 1, 1, Bits(1), Bits(1)});
      bits.push_back(builder.binary(Op::Xor, builder.state(graph.registers.size() - 1), statement.fires));
      graph.registers.back().next = bits.back();
    }
    graph.outputs = {{"$counted", static_cast<uint32_t>(bits.size()), false, builder.concat(bits)}};
  }

  [[nodiscard]] std::vector<CoverPoint> points(const Toggles& toggles) const {
    const auto falls = [&](size_t bit) { return toggles.rises[bit] - toggles.ending_high[bit]; };
    std::map<std::string, std::string> places = driver_places();
    std::vector<CoverPoint> points;
    for (const auto& [signal, counted] : signals_) {
      for (uint32_t i = 0; i < signal.width; ++i) {
        const std::optional<uint32_t> bit = signal.width > 1 ? std::optional(i) : std::nullopt;
        points.push_back({Kind::Rise, signal.name, bit, places[signal.name], toggles.rises[counted[i]]});
        points.push_back({Kind::Fall, signal.name, bit, places[signal.name], falls(counted[i])});
      }
    }
    std::map<std::pair<Location, std::string>, uint64_t> covers;  // Instances of a statement add up.
    size_t next = first_cover_;
    for (const Statement& statement : netlist_.statements) {
      if (statement.kind != Statement::Kind::Cover) continue;
      covers[{statement.location, statement.text}] += toggles.rises[next] + falls(next);
      ++next;
    }
    for (const auto& [key, count] : covers)
      points.push_back(
          {Kind::Cover, key.second.empty() ? "cover" : key.second, {}, netlist_.locations[key.first], count});
    return points;
  }

 private:
  [[nodiscard]] std::map<std::string, std::string> driver_places() const {
    std::map<std::string, std::string> places;
    for (const Node& node : netlist_.nodes)  // An input has the place of one of its readers.
      if (node.op == Op::Input) places[netlist_.inputs[node.param].name] = netlist_.locations[node.location];
    for (const auto* signals : {&netlist_.outputs, &netlist_.nets})
      for (const Signal& signal : *signals) {
        const Node& node = netlist_[signal.value];
        places[signal.name] =
            netlist_
                .locations[node.op == Op::State ? netlist_.registers[node.param].location : node.location];
      }
    return places;
  }

  const Graph& netlist_;
  std::vector<std::pair<Signal, std::vector<size_t>>>
      signals_;  ///< Each with its bits among the counted ones.
  size_t first_cover_ = 0;
};

}  // namespace

std::vector<CoverPoint> measure_coverage(const Rerun& job) {
  Setup setup = job.setup;
  setup.model.watches = {"*"};
  Stimulus stimulus = recorded_from(job.stimulus, 0);
  stimulus.last_rows = LastRows::None;
  Counters counters(job.design.netlist());
  const Model model(job.design, setup.model, [&](Graph& graph) { counters.attach(graph); });
  ToggleCounter sink(model.results());
  simulate(settle_backend(setup, model, stimulus, job.monitor), model, stimulus, setup.engine, sink,
           job.monitor);
  sink.finish();
  return counters.points(sink.totals());
}

}  // namespace verilane
