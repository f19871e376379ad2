#include "codegen/pipeline.h"

#include <fmt/core.h>

#include "codegen/ir/graph/verify.h"
#include "codegen/passes/array/fold.h"
#include "codegen/passes/array/join_counters.h"
#include "codegen/passes/array/spread_vectors.h"
#include "codegen/passes/word/expand_memories.h"
#include "codegen/passes/word/lower_clocks.h"
#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"
#include "support/diagnostic.h"
#include "support/stopwatch.h"
#include "support/threads.h"

namespace verilane {

Graph PassLog::run(const std::string& pass, const std::function<Graph()>& transform) {
  const Stopwatch watch;
  Graph graph;
  on_large_stack([&] { graph = transform(); });
  if (const auto defect = find_defect(graph))
    throw internal_error(fmt::format("after {}: {}", pass, *defect));
  entries.push_back({pass, watch.seconds(), graph.nodes.size()});

  if (after_each) after_each(pass, graph);
  return graph;
}

Graph to_cycle_graph(const Graph& netlist, const Clocking& clocking, PassLog& log, const Alteration& alter) {
  return log.run("lower-clocks", [&] {
    Graph graph = lower_clocks(netlist, clocking);
    if (alter) alter(graph);
    return sweep(graph, KeepEdges::Yes);
  });
}

Graph to_array_graph(const Graph& cycle_graph, const std::vector<std::string>& kept, PassLog& log,
                     Unobserved unobserved) {
  Graph graph = log.run("expand-memories",
                        [&] { return expand_memories(cycle_graph, copy_memories(cycle_graph, kept)); });
  graph = log.run("spread-vectors", [&] { return spread_vectors(graph); });
  graph = log.run("fold", [&] { return fold(graph); });  // Before simplifying, which makes copies differ.
  graph = log.run("simplify", [&] { return simplify(graph); });
  graph = log.run("prune-muxes", [&] { return prune_muxes(graph); });
  return log.run("join-counters", [&] { return sweep(join_counters(graph), unobserved); });
}

Graph to_batch_graph(const Graph& cycle_graph, const std::vector<std::string>& kept, PassLog& log,
                     Unobserved unobserved) {
  Graph graph = log.run("simplify", [&] { return simplify(cycle_graph); });
  graph = log.run("expand-memories", [&] { return expand_memories(graph, small_memories(graph, kept)); });
  return log.run("prune-muxes", [&] { return sweep(prune_muxes(graph), unobserved); });
}

}  // namespace verilane
