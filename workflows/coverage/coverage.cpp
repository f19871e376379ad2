#include "workflows/coverage/coverage.h"

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/ir/graph/builder.h"
#include "sim/results/trace.h"
#include "sim/stimulus/stimulus.h"
#include "support/diagnostic.h"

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

void CoverCounters::attach(Graph& graph) {
  const auto is_counted = [](const Signal& output) { return output.effect == Effect::Count; };
  if (std::ranges::none_of(graph.outputs, is_counted))
    throw input_error("bad-option", "--coverage", "the design has no signal but its clock");
  Builder builder(graph);
  std::map<NodeBit, size_t> places;
  std::vector<NodeId> bits;
  for (const Signal& signal : graph.outputs) {
    if (!is_counted(signal)) continue;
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
  bits_ = bits.size();
  std::erase_if(graph.outputs, is_counted);
  graph.outputs.push_back(
      {"$counted", static_cast<uint32_t>(bits_), false, builder.concat(bits), Effect::Count});
}

std::vector<CoverPoint> CoverCounters::points(Toggles toggles) const {
  toggles.add(
      {std::vector<uint64_t>(bits_), std::vector<uint64_t>(bits_)});  // A shard may have had no lanes.
  const auto falls = [&](size_t bit) { return toggles.rises[bit] - toggles.ending_high[bit]; };
  std::map<std::string, std::string> places = driver_places(netlist_);
  const std::vector<std::string> prefixes = scope_prefixes(netlist_.scopes);
  std::vector<CoverPoint> points;
  for (const auto& [signal, counted] : signals_) {
    for (uint32_t i = 0; i < signal.width; ++i) {
      const std::optional<uint32_t> bit = signal.width > 1 ? std::optional(i) : std::nullopt;
      points.push_back({Kind::Rise, signal.name, bit, places[signal.name], toggles.rises[counted[i]],
                        prefixes[signal.scope].size()});
      points.push_back({Kind::Fall, signal.name, bit, places[signal.name], falls(counted[i]),
                        prefixes[signal.scope].size()});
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

}  // namespace verilane
