#include "codegen/passes/word/prune_muxes.h"

#include <optional>

#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

/// Conjunctions of "this select has this value", as paths in a tree. Context 0 is the empty one.
class Contexts {
 public:
  uint32_t extend(uint32_t context, NodeId select, bool value) {
    // Forgetting facts is always safe, and bounds the work on long priority chains.
    constexpr uint32_t kDeepest = 64;
    if (facts_[context].depth == kDeepest) return context;
    const auto [entry, is_new] = known_.emplace(std::tuple(context, select, value), facts_.size());
    if (is_new) facts_.push_back({context, facts_[context].depth + 1, select, value});
    return entry->second;
  }

  [[nodiscard]] std::optional<bool> decided(uint32_t context, NodeId select) const {
    for (; context != 0; context = facts_[context].parent)
      if (facts_[context].select == select) return facts_[context].value;
    return std::nullopt;
  }

  /// The facts that hold in both.
  uint32_t common(uint32_t a, uint32_t b) {
    if (a == b || a == 0) return a;
    const Fact fact = facts_[a];
    const uint32_t outer = common(fact.parent, b);
    return decided(b, fact.select) == fact.value ? extend(outer, fact.select, fact.value) : outer;
  }

 private:
  struct Fact {
    uint32_t parent = 0;
    uint32_t depth = 0;
    NodeId select = NodeId::None;
    bool value = false;
  };
  std::vector<Fact> facts_ = {{}};
  std::map<std::tuple<uint32_t, NodeId, bool>, uint32_t> known_;
};

/// For each multiplexer, the operand that always wins where its value matters; 0 if there is none.
std::vector<uint8_t> find_winners(const Graph& graph) {
  constexpr uint32_t kUnread = UINT32_MAX;
  Contexts contexts;
  std::vector<uint32_t> matters_in(graph.nodes.size(), kUnread);
  const auto read = [&](NodeId id, uint32_t context) {
    uint32_t& known = matters_in[index_of(id)];
    known = known == kUnread ? context : contexts.common(known, context);
  };
  for_each_root(graph, [&](NodeId root) { read(root, 0); });

  std::vector<uint8_t> winners(graph.nodes.size());
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    const uint32_t context = matters_in[i];
    if (context == kUnread) continue;
    const auto read_operand = [&](size_t j, uint32_t under) {
      // A fact about copy k says nothing of the other copies that wiring, or sharing one copy, reaches.
      const bool same_copy = works_per_copy(node.op) && graph[node.operands[j]].copies == node.copies;
      read(node.operands[j], same_copy ? under : 0);
    };
    if (node.op != Op::Mux) {
      for (size_t j = 0; j < node.operands.size(); ++j) read_operand(j, context);
    } else if (const std::optional<bool> value = contexts.decided(context, node.operands[0])) {
      winners[i] = *value ? 1 : 2;
      read_operand(winners[i], context);
    } else {
      read_operand(0, context);
      read_operand(1, contexts.extend(context, node.operands[0], true));
      read_operand(2, contexts.extend(context, node.operands[0], false));
    }
  }
  return winners;
}

}  // namespace

Graph prune_muxes(const Graph& graph) {
  const std::vector<uint8_t> winners = find_winners(graph);
  return simplify(
      rewrite(graph, Simplify::Yes, [&](Simplifier&, NodeId old, const std::vector<NodeId>& operands) {
        return winners[index_of(old)] == 0 ? NodeId::None : operands[winners[index_of(old)]];
      }));
}

}  // namespace verilane
