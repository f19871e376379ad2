// Each lane counts for itself, in a vertical counter: plane k holds bit k of every count, so that a cycle
// costs two wide operations a plane. Only rises are counted, since falls alternate with them.
#include "api/run/coverage.h"

#include <fmt/core.h>

#include <bit>
#include <map>
#include <utility>

#include "codegen/ir/builder.h"
#include "sim/record_window.h"

namespace verilane {
namespace {

using Kind = CoverPoint::Kind;

NodeId add_register(Graph& graph, Builder& builder, std::string name, uint32_t width) {
  graph.registers.push_back({std::move(name), width, 1, Bits(width), Bits(width)});
  return builder.state(graph.registers.size() - 1);
}

/// Appends an output for each plane.
void count_events(Graph& graph, Builder& builder, NodeId events, uint64_t most) {
  const uint32_t width = builder.width(events);
  for (uint64_t weight = 1; weight <= most; weight *= 2) {
    const std::string name = fmt::format("$count{}_{}", graph.outputs.size(), weight);
    const NodeId plane = add_register(graph, builder, name, width);
    graph.registers.back().next = builder.binary(Op::Xor, plane, events);
    graph.outputs.push_back({name, width, false, graph.registers.back().next});
    events = builder.binary(Op::And, plane, events);
  }
}

void add_bits(std::vector<uint64_t>& totals, const Bits& bits, uint64_t weight) {
  for (size_t i = 0; i < bits.words().size(); ++i)
    for (uint64_t word = bits.words()[i]; word != 0; word &= word - 1)
      totals[64 * i + std::countr_zero(word)] += weight;
}

class Counters {
 public:
  Counters(const Graph& netlist, uint64_t cycles) : netlist_(netlist), cycles_(cycles) {}

  /// The graph's outputs are the signals to follow. They become: all those as one, then the planes of their
  /// rises, then those of the statements' hits.
  void attach(Graph& graph) {
    Builder builder(graph);
    std::map<NodeId, size_t> offsets;  // A net has many names on its way through the hierarchy.
    std::vector<NodeId> values;
    for (const Signal& signal : std::exchange(graph.outputs, {})) {
      const auto [entry, is_new] = offsets.emplace(signal.value, rises_.size());
      if (is_new) values.push_back(signal.value);
      if (is_new) rises_.resize(rises_.size() + signal.width);
      signals_.emplace_back(signal, entry->second);
    }
    const NodeId now = builder.concat(values);
    const NodeId before = add_register(graph, builder, "$before", builder.width(now));
    graph.registers.back().next = now;
    graph.outputs.push_back({"$levels", builder.width(now), false, now});
    count_events(graph, builder, builder.binary(Op::And, now, builder.invert(before)), ceil_div(cycles_, 2));
    first_hit_plane_ = graph.outputs.size();

    std::vector<NodeId> fires;
    for (const Statement& statement : graph.statements)
      if (statement.kind == Statement::Kind::Cover) fires.push_back(statement.fires);
    if (!fires.empty()) count_events(graph, builder, builder.concat(fires), cycles_);
    end_plane_ = graph.outputs.size();
    hits_.resize(fires.size());
    ending_high_.resize(rises_.size());
  }

  void add_lane(const Row& row) {
    add_bits(ending_high_, row.value(0), 1);
    for (size_t i = 1; i < first_hit_plane_; ++i) add_bits(rises_, row.value(i), uint64_t{1} << (i - 1));
    for (size_t i = first_hit_plane_; i < end_plane_; ++i)
      add_bits(hits_, row.value(i), uint64_t{1} << (i - first_hit_plane_));
  }

  [[nodiscard]] std::vector<CoverPoint> points() const {
    std::map<std::string, std::string> places = driver_places();
    std::vector<CoverPoint> points;
    for (const auto& [signal, offset] : signals_) {
      for (uint32_t i = 0; i < signal.width; ++i) {
        const std::optional<uint32_t> bit = signal.width > 1 ? std::optional(i) : std::nullopt;
        const uint64_t rises = rises_[offset + i];
        points.push_back({Kind::Rise, signal.name, bit, places[signal.name], rises});
        points.push_back(
            {Kind::Fall, signal.name, bit, places[signal.name], rises - ending_high_[offset + i]});
      }
    }
    std::map<std::pair<Location, std::string>, uint64_t> covers;  // Instances of a statement add up.
    size_t next = 0;
    for (const Statement& statement : netlist_.statements)
      if (statement.kind == Statement::Kind::Cover)
        covers[{statement.location, statement.text}] += hits_[next++];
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
  uint64_t cycles_;
  std::vector<std::pair<Signal, size_t>> signals_;  ///< Each with its first bit among the counted ones.
  size_t first_hit_plane_ = 0;
  size_t end_plane_ = 0;
  std::vector<uint64_t> rises_;
  std::vector<uint64_t> ending_high_;
  std::vector<uint64_t> hits_;
};

}  // namespace

std::vector<CoverPoint> measure_coverage(const Rerun& job) {
  Setup setup = job.setup;
  setup.model.watches = {"*"};
  Stimulus stimulus = recorded_from(job.stimulus, job.stimulus.cycles());
  stimulus.last_rows = LastRows::All;
  Counters counters(job.design.netlist(), stimulus.cycles());
  const auto probe = [&](Graph& graph) {
    if (graph.outputs.empty())
      throw input_error("bad-option", "--coverage", "the design has no signal but its clock");
    counters.attach(graph);
  };
  Rerun{job.design, setup, stimulus, job.monitor}.visit(probe,
                                                        [&](const Row& row) { counters.add_lane(row); });
  return counters.points();
}

}  // namespace verilane
