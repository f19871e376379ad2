#include "codegen/ir/graph/graph.h"

#include <algorithm>
#include <array>

namespace verilane {

std::string_view op_name(Op op) {
  static constexpr std::array kNames = {
      "const", "input",  "state",   "memread", "not",    "and",    "or",        "xor",        "add",
      "sub",   "mul",    "div",     "rem",     "eq",     "less",   "reduce_or", "reduce_xor", "mux",
      "shl",   "window", "extract", "concat",  "repeat", "spread", "pack",      "gather",     "pick"};
  static_assert(kNames.size() == static_cast<size_t>(Op::Pick) + 1);
  return kNames.at(static_cast<size_t>(op));
}

std::span<const Signal> Graph::outputs_with(Effect effect) const {
  return {std::ranges::lower_bound(outputs, effect, {}, &Signal::effect),
          std::ranges::upper_bound(outputs, effect, {}, &Signal::effect)};
}

std::vector<std::string> scope_prefixes(std::span<const NamedScope> scopes) {
  std::vector<std::string> prefixes = {""};
  for (const NamedScope& scope : scopes.subspan(1))
    prefixes.push_back(prefixes[scope.parent] + scope.name + '.');
  return prefixes;
}

std::vector<bool> cone_of(const Graph& graph, const std::vector<NodeId>& roots) {
  std::vector<bool> inside(graph.nodes.size());
  for (const NodeId root : roots) inside[index_of(root)] = true;
  for (size_t i = inside.size(); i-- > 0;)
    if (inside[i])
      for (const NodeId operand : graph.nodes[i].operands) inside[index_of(operand)] = true;
  return inside;
}

}  // namespace verilane
