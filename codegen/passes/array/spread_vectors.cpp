#include "codegen/passes/array/spread_vectors.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "codegen/passes/array/families.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

/// What is done with a set of vectors that bitwise logic and registers connect.
struct Usage {
  bool has_logic = false;
  std::map<uint32_t, std::set<uint32_t>> fields;  ///< The offsets that are extracted, by width.
};

class Usages {
 public:
  explicit Usages(const Graph& graph) : graph_(graph), leaders_(graph.nodes.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
      const Node& node = graph.nodes[i];
      if (node.op == Op::State) connect(NodeId{i}, graph.registers[node.param].next);
      if (works_per_bit(node.op))
        for (const NodeId operand : node.operands) connect(NodeId{i}, operand);
    }
    for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
      const Node& node = graph.nodes[i];
      if (node.op == Op::Extract && graph[node.operands[0]].width >= kFewestCopies)
        of(node.operands[0]).fields[node.width].insert(node.param);
      if (works_per_bit(node.op) && node.op != Op::Mux && node.width >= kFewestCopies)
        of(NodeId{i}).has_logic = true;
    }
  }

  Usage& of(NodeId id) { return usages_[leader(index_of(id))]; }

 private:
  uint32_t leader(uint32_t node) {
    while (leaders_[node] != node) node = leaders_[node] = leaders_[leaders_[node]];
    return node;
  }

  void connect(NodeId a, NodeId b) {
    if (graph_[a].width == graph_[b].width && graph_[b].op != Op::Const)
      leaders_[leader(index_of(a))] = leader(index_of(b));
  }

  const Graph& graph_;
  std::vector<uint32_t> leaders_;
  std::map<uint32_t, Usage> usages_;
};

/// How many copies a vector is used as; 1 if it is just a word.
uint32_t copies_in(const Usage& usage, uint32_t width) {
  for (const auto& [each, offsets] : usage.fields) {
    const size_t aligned =
        std::ranges::count_if(offsets, [each = each](uint32_t at) { return at % each == 0; });
    if (width % each == 0 && aligned >= kFewestCopies && 2 * aligned > width / each) return width / each;
  }
  const bool is_cut = !usage.fields.empty() && usage.fields.rbegin()->first > 1;
  return usage.has_logic && !is_cut ? width : 1;
}

std::vector<uint32_t> choose_copies(const Graph& graph) {
  std::vector<uint32_t> family_copies(graph.registers.size());
  std::set<uint32_t> array_lengths;
  for (const Family& family : register_families(graph)) {
    array_lengths.insert(family.copies);
    for (const Family::Member& member : family.members) family_copies[member.item] = family.copies;
  }

  std::vector<uint32_t> copies(graph.registers.size(), 1);
  std::optional<Usages> usages;  // Most large graphs need none.
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (node.op != Op::State || node.width <= family_copies[node.param]) continue;
    // A machine word is as fast as a plane, unless it must line up with other copies.
    if (node.width <= 64 && !array_lengths.contains(node.width)) continue;
    if (!usages) usages.emplace(graph);
    const uint32_t length = copies_in(usages->of(NodeId{i}), node.width);
    if (length > family_copies[node.param]) copies[node.param] = length;
  }
  return copies;
}

}  // namespace

Graph spread_vectors(const Graph& graph) {
  const std::vector<uint32_t> copies = choose_copies(graph);
  if (std::ranges::count(copies, 1) == std::ssize(copies)) return graph;
  Graph staged = graph;
  Builder builder(staged);
  for (size_t i = 0; i < copies.size(); ++i) {
    Register& reg = staged.registers[i];
    builder.set_location(reg.location);
    reg.next = builder.spread(reg.next, copies[i]);
    reg.width /= copies[i];
    reg.copies = copies[i];
  }
  return rewrite(staged, Simplify::No, [&](Simplifier& to, NodeId old, const std::vector<NodeId>&) {
    return staged[old].op == Op::State ? to.pack(to.state(staged[old].param)) : NodeId::None;
  });
}

}  // namespace verilane
