#include "codegen/passes/array/schedule.h"

#include <map>

#include "codegen/passes/gates/slice.h"

namespace verilane {
namespace {

/// Wiring moves values between copies, so it waits for a whole loop. Each wait starts a stage.
struct Stage {
  std::vector<NodeId> words;
  std::map<uint32_t, std::vector<NodeId>> arrays_by_copies;
};

}  // namespace

std::vector<Work> Scheduler::compute(const std::vector<NodeId>& wanted,
                                     const std::vector<NodeId>& sliced_later) {
  const size_t count = graph_.nodes.size();
  std::vector<bool> needed(count);
  std::vector<bool> stored(count);
  for (const NodeId id : wanted) needed[index_of(id)] = stored[index_of(id)] = true;
  for (const NodeId id : sliced_later) needed[index_of(id)] = true;
  for (size_t i = count; i-- > 0;) {
    if (ready_[i]) needed[i] = false;
    if (!needed[i]) continue;
    for (const NodeId operand : graph_.nodes[i].operands) {
      needed[index_of(operand)] = true;
      if (!is_sliced(graph_.nodes[i])) stored[index_of(operand)] = true;
    }
  }

  std::vector<Stage> stages;
  std::vector<size_t> stage_of(count);
  for (uint32_t i = 0; i < count; ++i) {
    if (!needed[i]) continue;
    const Node& node = graph_.nodes[i];
    for (const NodeId operand : node.operands) {
      const bool waits = needed[index_of(operand)] && is_sliced(graph_[operand]) && !is_sliced(node);
      stage_of[i] = std::max(stage_of[i], stage_of[index_of(operand)] + (waits ? 1 : 0));
    }
    stages.resize(std::max(stages.size(), stage_of[i] + 1));
    if (!is_sliced(node)) {
      stages[stage_of[i]].words.push_back(NodeId{i});
    } else if (stored[i]) {
      stages[stage_of[i]].arrays_by_copies[node.copies].push_back(NodeId{i});
    }
  }

  std::vector<Work> steps;
  for (const Stage& stage : stages) {
    for (const NodeId id : stage.words) {
      steps.emplace_back(id);
      ready_[index_of(id)] = true;
    }
    for (const auto& [copies, results] : stage.arrays_by_copies) {
      steps.emplace_back(slice({.copies = copies, .results = results}));
      for (const NodeId id : results) ready_[index_of(id)] = true;
    }
  }
  return steps;
}

std::vector<Work> Scheduler::commit(const std::vector<uint32_t>& registers) const {
  std::map<uint32_t, std::vector<uint32_t>> by_copies;
  for (const uint32_t reg : registers) by_copies[graph_.registers[reg].copies].push_back(reg);
  std::vector<Work> steps;
  steps.reserve(by_copies.size());
  for (const auto& [copies, group] : by_copies)
    steps.emplace_back(slice({.copies = copies, .registers = group}));
  return steps;
}

PlaneLoop Scheduler::slice(PlaneLoop loop) const {
  Gates gates;
  Slicer slicer(graph_, gates, [&](NodeId id) -> std::optional<Wires> {
    if (!ready_[index_of(id)]) return std::nullopt;
    Wires wires;
    for (uint32_t bit = 0; bit < graph_[id].width; ++bit) {
      const std::optional<Wire> constant = constant_plane(graph_, id, bit);
      if (!constant) loop.reads.push_back({id, bit});
      wires.push_back(constant ? *constant : gates.input());
    }
    return wires;
  });
  std::vector<NodeId> roots = loop.results;
  for (const uint32_t reg : loop.registers) roots.push_back(graph_.registers[reg].next);
  Wires outputs;
  for (const NodeId root : roots) {
    const Wires& wires = slicer(root);
    outputs.insert(outputs.end(), wires.begin(), wires.end());
  }
  loop.logic = map_luts(gates, outputs, logic_);
  return loop;
}

}  // namespace verilane
