#include "codegen/pipeline.h"

#include <fmt/core.h>

#include "codegen/ir/graph/verify.h"
#include "codegen/passes/array/fold.h"
#include "codegen/passes/array/join_counters.h"
#include "codegen/passes/array/pack_picks.h"
#include "codegen/passes/array/spread_vectors.h"
#include "codegen/passes/word/expand_memories.h"
#include "codegen/passes/word/lower_clocks.h"
#include "codegen/passes/word/prune_muxes.h"
#include "codegen/passes/word/rewrite.h"
#include "codegen/passes/word/specialise.h"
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
  profile.stages.push_back({pass, entries.back().seconds});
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

ArrayKernel compile_array_kernel(const Graph& array_graph, const SegmentShape& shape, const Target& target,
                                 PassLog& log) {
  Graph graph = log.run("specialise", [&] { return specialise(array_graph, shape); });
  graph = log.run("pack-picks", [&] { return pack_picks(graph); });
  ArrayPlan plan;
  on_large_stack([&] {
    plan = log.profile.time("plan", [&] { return plan_array_kernel(std::move(graph), target, log.remarks); });
  });
  log.profile.operations = count_operations(plan, target);
  log.remarks.push_back({"map", fmt::format("{:.1f} vector instructions a cycle for each {} lanes",
                                            plan.instructions_per_cycle(), target.vector_bits)});
  return log.profile.time("emit", [&] { return emit_array_kernel(plan, target); });
}

}  // namespace verilane
