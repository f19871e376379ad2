#include "codegen/passes/process/triggers.h"

#include <algorithm>

#include "codegen/ir/graph/clocking.h"
#include "codegen/passes/process/prover.h"

namespace verilane::process {

bool Triggers::reads(size_t process, const Edge& edge) {
  const auto [entry, is_new] = reads_.try_emplace({process, edge});
  if (is_new)
    entry->second = std::ranges::any_of(activations_[process].reads, [&](const Tap& tap) {
      return tap.wire == wire_of(edge.variable) && edge.bit - tap.first < tap.width;
    });
  return entry->second;
}

NodeId Triggers::inlined(NodeId id, int depth) {
  id = draft_.origin_of(id);
  if (depth == 0 || draft_.width(id) > 1) return id;
  if (const std::optional<Tap> tap = draft_.tap_of(id)) {
    const NodeId driver = draft_.driver_of(*tap);
    // A register's wire has its driver only from some time on, and must look the same before and after.
    const bool is_logic =
        driver != NodeId::None && !draft_.is(driver, Op::State) && !draft_.is(driver, Op::Extract);
    return is_logic ? inlined(driver, depth - 1) : id;
  }
  Node node = draft_.node(id);
  for (NodeId& operand : node.operands) operand = inlined(operand, depth - 1);
  return node.operands.empty() ? id : draft_.add(std::move(node));
}

void Triggers::add_sources(NodeId id, std::set<NodeId>& sources) {
  if (draft_.width(id) > 1 || draft_.literal(id) != nullptr || !sources.insert(id).second) return;
  for (const NodeId operand : draft_.graph()[id].operands) add_sources(operand, sources);
}

/// If the process tests none of its triggers by name, as with `@(posedge clk or posedge (a | b))`, the
/// signals from which they are made have to tell.
bool Triggers::is_control(size_t process, const Edge& edge) {
  const std::vector<Edge>& edges = processes_[process].edges;
  if (edges.size() == 1) return false;
  if (std::ranges::any_of(edges, [&](const Edge& each) { return reads(process, each); }))
    return reads(process, edge);
  const auto [entry, is_new] = controls_.try_emplace({process, edge});
  if (!is_new) return entry->second;
  std::set<NodeId> own;
  std::set<NodeId> tested;
  add_sources(inlined(signal_of(edge)), own);
  for (const Tap& tap : activations_[process].reads) add_sources(inlined(draft_.read(tap)), tested);
  return entry->second = std::ranges::any_of(own, [&](NodeId id) { return tested.contains(id); });
}

NodeId Triggers::clock_of(size_t process, const Edge& edge) {
  NodeId level = level_of(edge);
  if (edge.twin != program::VariableId::None)
    level = draft_.concat({level, level_of({edge.twin, edge.bit, !edge.rises})});
  return is_control(process, edge) ? side_edge(draft_, level) : level;
}

std::optional<bool> Triggers::implied(const Edge& edge, bool level, NodeId id) {
  const NodeId signal = inlined(signal_of(edge));
  const NodeId holds = level ? signal : draft_.invert(signal);
  const NodeId value = inlined(id);
  Prover prover(draft_, SIZE_MAX, 2'000);
  if (prover.never_holds(draft_.both(holds, value))) return false;
  if (prover.never_holds(draft_.both(holds, draft_.invert(value)))) return true;
  return std::nullopt;
}

NodeId Triggers::given(size_t process, const Edge& edge, bool is_active, NodeId id) {
  if (id == NodeId::None || !is_control(process, edge)) return id;
  const Tap bit = {wire_of(edge.variable), edge.bit, 1};
  const bool level = edge.rises == is_active;
  const bool is_named = reads(process, edge);
  Cofactor::Oracle oracle;
  if (!is_named) oracle = [this, edge, level](NodeId node) { return implied(edge, level, node); };
  const NodeId result =
      cofactors_.try_emplace({bit, level, is_named}, draft_, bit, level, std::move(oracle)).first->second(id);
  draft_.set_location(processes_[process].routine->location);
  return result;
}

}  // namespace verilane::process
