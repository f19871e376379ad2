#include "codegen/passes/array/pack_picks.h"

#include <algorithm>

#include "codegen/passes/word/rewrite.h"

namespace verilane {
namespace {

constexpr size_t kFewestPicks = 8;

std::optional<uint32_t> fixed_copy(const Graph& graph, const Node& node) {
  const Bits* copy = node.op == Op::Pick && node.width > 1 ? graph.constant(node.operands[1]) : nullptr;
  if (copy == nullptr || copy->saturated() >= graph[node.operands[0]].copies) return std::nullopt;
  return copy->low_word();
}

}  // namespace

Graph pack_picks(const Graph& graph) {
  std::map<NodeId, std::vector<uint32_t>> picked;
  for (const Node& node : graph.nodes)
    if (const std::optional<uint32_t> copy = fixed_copy(graph, node))
      picked[node.operands[0]].push_back(*copy);
  for (auto& [array, copies] : picked) std::ranges::sort(copies);

  std::map<NodeId, NodeId> packed;
  return rewrite(graph, Simplify::No, [&](Simplifier& to, NodeId old, const std::vector<NodeId>& operands) {
    const Node& node = graph[old];
    const std::optional<uint32_t> copy = fixed_copy(graph, node);
    if (!copy || picked[node.operands[0]].size() < kFewestPicks) return NodeId::None;
    const std::vector<uint32_t>& copies = picked[node.operands[0]];
    const auto [word, is_new] = packed.emplace(node.operands[0], NodeId::None);
    if (is_new) word->second = to.pack(to.gather(operands[0], copies));
    return to.extract(word->second, (std::ranges::lower_bound(copies, *copy) - copies.begin()) * node.width,
                      node.width);
  });
}

}  // namespace verilane
