#pragma once
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace verilane {

/// Tarjan's algorithm, with no recursion, from each of the first `roots` nodes. It gives `visit` the strongly
/// connected components, and the nodes within each, successors first.
void for_each_component(const std::vector<std::vector<uint32_t>>& successors, uint32_t roots,
                        const auto& visit) {
  struct Visit {
    uint32_t node = 0;
    uint32_t number = 0;
    size_t finished_before = 0;
    size_t edge = 0;
  };
  std::vector<uint32_t> lowest(successors.size());  // 0 until seen, and UINT32_MAX once placed.
  std::vector<uint32_t> finished;
  std::vector<Visit> path;
  uint32_t count = 0;
  const auto enter = [&](uint32_t node) { path.push_back({node, lowest[node] = ++count, finished.size()}); };
  for (uint32_t root = roots; root-- > 0;) {
    if (lowest[root] == 0) enter(root);
    while (!path.empty()) {
      Visit& top = path.back();
      if (top.edge < successors[top.node].size()) {
        const uint32_t next = successors[top.node][top.edge];
        if (lowest[next] == 0) {
          enter(next);
        } else {
          lowest[top.node] = std::min(lowest[top.node], lowest[next]);
          ++top.edge;
        }
        continue;
      }
      finished.push_back(top.node);
      if (lowest[top.node] == top.number) {
        const auto component = std::span(finished).subspan(top.finished_before);
        for (const uint32_t node : component) lowest[node] = UINT32_MAX;
        visit(component);
        finished.resize(top.finished_before);
      }
      path.pop_back();
    }
  }
}

}  // namespace verilane
