#include "codegen/passes/batch/tasks.h"

#include <algorithm>

namespace verilane::batch {
namespace {

std::vector<const Call<Wire>*> needed_calls(const Circuit& circuit) {
  std::vector<bool> needed(circuit.gates.size());
  const auto need = [&](const Wires& roots) {
    for (Wires pending = roots; !pending.empty();) {
      const uint32_t i = pending.back().gate();
      pending.pop_back();
      if (!needed[i] && circuit.gates[i].is_logic())
        pending.insert(pending.end(), {circuit.gates[i].a, circuit.gates[i].b});
      needed[i] = true;
    }
  };
  need(circuit.next);
  std::vector<const Call<Wire>*> calls;
  for (auto call = circuit.calls.rbegin(); call != circuit.calls.rend(); ++call) {
    if (!has_effect(call->kind) &&
        std::ranges::none_of(call->results, [&](Wire wire) { return needed[wire.gate()]; }))
      continue;
    std::ranges::for_each(call->operands, need);
    calls.push_back(&*call);
  }
  std::ranges::reverse(calls);
  return calls;
}

void add_task(TaskGraph& graph, Task task) {
  std::ranges::sort(task.operands);
  task.operands.erase(std::unique(task.operands.begin(), task.operands.end()), task.operands.end());
  for (const uint32_t value : task.operands) graph.readers[value].push_back(graph.tasks.size());
  for (const uint32_t value : graph.results_of(task)) graph.producer[value] = graph.tasks.size();
  graph.tasks.push_back(std::move(task));
}

}  // namespace

std::vector<uint32_t> TaskGraph::results_of(const Task& task) const {
  if (task.kind == Task::Kind::Lut) return {value_of(task)};
  return task.kind == Task::Kind::Call ? calls[task.index].results : std::vector<uint32_t>();
}

TaskGraph map_circuit(const Circuit& circuit, Logic logic) {
  const std::vector<const Call<Wire>*> calls = needed_calls(circuit);
  Wires roots = circuit.next;
  for (const Call<Wire>* call : calls)
    for (const Wires& group : call->operands) roots.insert(roots.end(), group.begin(), group.end());
  TaskGraph graph{static_cast<uint32_t>(circuit.next.size()), map_luts(circuit.gates, roots, logic)};

  size_t root = graph.planes;
  for (const Call<Wire>* call : calls)
    graph.calls.push_back(call->converted([&](Wire) { return graph.logic.outputs[root++]; },
                                          [&](Wire wire) { return circuit.gates[wire.gate()].a.code; }));

  graph.producer.resize(graph.logic.inputs + graph.logic.luts.size(), kNoTask);
  graph.readers.resize(graph.producer.size());
  for (uint32_t i = 0; i < graph.logic.luts.size(); ++i) {
    const Lut& lut = graph.logic.luts[i];
    add_task(graph, {Task::Kind::Lut, i, {lut.operands.begin(), lut.operands.begin() + lut.size}});
  }
  for (uint32_t i = 0; i < graph.calls.size(); ++i) {
    Task task{Task::Kind::Call, i};
    for (const std::vector<uint32_t>& group : graph.calls[i].operands)
      task.operands.insert(task.operands.end(), group.begin(), group.end());
    add_task(graph, std::move(task));
  }
  for (uint32_t plane = 0; plane < graph.planes; ++plane)
    if (graph.logic.outputs[plane] != plane)
      add_task(graph, {Task::Kind::Commit, plane, {graph.logic.outputs[plane]}});
  return graph;
}

}  // namespace verilane::batch
