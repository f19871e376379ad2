#include "workflows/coverage/graph_counters.h"

#include <algorithm>
#include <map>
#include <set>

#include "codegen/ir/graph/builder.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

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

std::map<std::string, std::string> driver_places(const Graph& netlist) {
  std::map<std::string, std::string> places;
  for (const Node& node : netlist.nodes)  // An input has the place of one of its readers.
    if (node.op == Op::Input) places[netlist.inputs[node.param].name] = netlist.locations[node.location];
  for (const auto* signals : {&netlist.outputs, &netlist.nets})
    for (const Signal& signal : *signals) {
      const Node& node = netlist[signal.value];
      places[signal.name] =
          netlist.locations[node.op == Op::State ? netlist.registers[node.param].location : node.location];
    }
  return places;
}

}  // namespace

class GraphCounters::Probe {
 public:
  Probe(GraphCounters& counters, Graph& graph) : counters_(counters), graph_(graph), builder_(graph) {}

  void run() {
    const auto is_counted = [](const Signal& output) { return output.effect == Effect::Count; };
    const std::vector<std::string>& uncounted = counters_.design_.uncounted();
    const std::set<std::string> left_out(uncounted.begin(), uncounted.end());
    for (const Signal& signal : graph_.outputs)
      if (is_counted(signal) && !left_out.contains(signal.name)) add_toggles(signal);
    for (size_t i = 0; i < graph_.statements.size(); ++i)
      add_statement(netlist_.statements[i], graph_.statements[i].fires);
    counters_.bits_ = bits_.size();
    std::erase_if(graph_.outputs, is_counted);
    if (!bits_.empty())
      graph_.outputs.push_back(
          {"$counted", static_cast<uint32_t>(bits_.size()), false, builder_.concat(bits_), Effect::Count});
  }

 private:
  /// The place of a bit among those that are counted.
  uint32_t place_of(NodeId value, uint32_t bit = 0) {
    const NodeBit source = source_of(graph_, value, bit);
    const auto [known, is_new] = places_.try_emplace(source, bits_.size());
    if (is_new)
      bits_.push_back(source.first == NodeId::None ? builder_.constant(1, source.second)
                                                   : builder_.extract(source.first, source.second, 1));
    return known->second;
  }

  /// It changes in each cycle in which the bit is 1.
  NodeId parity_of(NodeId bit) {
    const auto [known, is_new] = parities_.try_emplace(bit);
    if (!is_new) return known->second;
    graph_.registers.push_back({"$cover" + std::to_string(parities_.size()), 1, 1, Bits(1), Bits(1)});
    return graph_.registers.back().next = known->second =
               builder_.binary(Op::Xor, builder_.state(graph_.registers.size() - 1), bit);
  }

  void add_toggles(const Signal& signal) {
    uint32_t instance = signal.scope;
    while (instance != 0 && netlist_.scopes[instance].module.empty())
      instance = netlist_.scopes[instance].parent;
    const std::string& prefix = prefixes_[signal.scope];
    Point point{.scope = (netlist_.name + '.' + prefix).substr(0, netlist_.name.size() + prefix.size()),
                .module = instance == 0 ? netlist_.name : netlist_.scopes[instance].module,
                .where = drivers_[signal.name]};
    for (uint32_t bit = 0; bit < signal.width; ++bit) {
      point.name =
          signal.name.substr(prefix.size()) + (signal.width > 1 ? '[' + std::to_string(bit) + ']' : "");
      Counted rise{point, place_of(signal.value, bit), 1, 0};
      Counted fall{point, rise.bit, 0, 1};
      rise.point.kind = Point::Kind::Rise;
      fall.point.kind = Point::Kind::Fall;
      counters_.counted_.insert(counters_.counted_.end(), {std::move(rise), std::move(fall)});
    }
  }

  void add_statement(const Statement& statement, NodeId fires) {
    if (statement.kind != Statement::Kind::Mark && statement.kind != Statement::Kind::Cover) return;
    // The instances of a `cover` add up.
    Counted counted{statement.kind == Statement::Kind::Mark
                        ? parse_point(statement.text)
                        : Point{Point::Kind::Cover, statement.text.empty() ? "cover" : statement.text,
                                netlist_.name, netlist_.name}};
    if (!counters_.kinds_.has(kind_of(counted.point))) return;
    counted.point.where = netlist_.locations[statement.location];
    const bool counts_rises = statement.once || counted.point.kind == Point::Kind::Antecedent ||
                              (counted.point.is_code() && statement.clock == NodeId::None);
    const Bits* times = statement.once && statement.arguments != NodeId::None
                            ? netlist_.constant(statement.arguments)
                            : nullptr;
    counted.bit = place_of(counts_rises ? fires : parity_of(fires));
    counted.for_rise = times != nullptr ? times->low_word() : 1;
    counted.for_fall = counts_rises ? 0 : 1;
    counters_.counted_.push_back(std::move(counted));
  }

  GraphCounters& counters_;
  const Graph& netlist_ = counters_.design_.netlist();
  const std::vector<std::string> prefixes_ = scope_prefixes(netlist_.scopes);
  std::map<std::string, std::string> drivers_ =
      counters_.kinds_.has(CoverKind::Toggle) ? driver_places(netlist_) : decltype(drivers_)();
  Graph& graph_;
  Builder builder_;
  std::map<NodeBit, uint32_t> places_;
  std::map<NodeId, NodeId> parities_;
  std::vector<NodeId> bits_;
};

void GraphCounters::attach(Graph& graph) {
  Probe(*this, graph).run();
  if (counted_.empty() && kinds_.has(CoverKind::Toggle) && design_.uncounted().empty())
    throw input_error("bad-option", "--coverage", "the design has no signal but its clock");
}

Coverage GraphCounters::coverage(Toggles toggles) const {
  toggles.add(
      {std::vector<uint64_t>(bits_), std::vector<uint64_t>(bits_)});  // A shard may have had no lanes.
  std::vector<std::pair<Point, uint32_t>> points;
  Sums sums;
  for (const Counted& each : counted_) {
    const uint64_t rises = toggles.rises[each.bit];
    points.emplace_back(each.point, sums.counts.size());
    sums.counts.push_back(each.for_rise * rises + each.for_fall * (rises - toggles.ending_high[each.bit]));
  }
  for (const auto& [lane, changes] : toggles.witnesses.lanes) {
    Bits& reached = sums.witnesses.lanes[lane] = Bits(counted_.size());
    for (size_t i = 0; i < counted_.size(); ++i)
      reached.set_bit(i, changes.bit(2 * counted_[i].bit + (counted_[i].for_rise == 0 ? 1 : 0)));
  }
  return Coverage::of(points, sums);
}

}  // namespace verilane
