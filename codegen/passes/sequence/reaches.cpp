#include "codegen/passes/sequence/reaches.h"

#include <algorithm>

#include "support/components.h"

namespace verilane::program {
namespace {

using Edges = std::vector<std::vector<uint32_t>>;

bool is_personal(const Program& program, const Routine& routine, const Instruction& step) {
  if (step.code == Code::Store || (step.code >= Code::Insert && step.code <= Code::Resize)) {
    const Variable& variable = program[root_of(routine, step.operands[0])];
    return variable.lifetime == Lifetime::Reference ||
           (variable.lifetime == Lifetime::Static && !variable.is_hidden());
  }
  if (step.code == Code::Report) return static_cast<ReportKind>(step.n) != ReportKind::Refusal;
  return step.code == Code::StoreLater || (step.code == Code::Block && step.n >= 0) ||
         (step.code > Code::Call && step.code != Code::Now && step.code != Code::IsAlive);
}

/// Visits the strongly connected sets, each after those that it leads to, and says whether it is a circle.
void for_each_circle(const Edges& edges, const auto& visit) {
  for_each_component(edges, edges.size(), [&](std::span<const uint32_t> members) {
    visit(members, members.size() > 1 || std::ranges::count(edges[members[0]], members[0]) != 0);
  });
}

}  // namespace

Reaches::Reaches(const Program& program) : callees_(program.routines.size()), known_(callees_.size()) {
  Edges started(callees_.size());
  for (size_t i = 0; i < callees_.size(); ++i)
    for (const Instruction& step : program.routines[i].code) {
      constexpr uint64_t kInsertSize = 5;  // It has a way to grow.
      known_[i].size += step.code == Code::Insert ? kInsertSize : does_work(step.code) ? 1 : 0;
      known_[i].has_lists |= step.code == Code::Insert;
      known_[i].waits |= may_yield(step.code);
      known_[i].spawns |= step.code == Code::Spawn;
      known_[i].is_personal |= is_personal(program, program.routines[i], step);
      if (step.code == Code::Call) callees_[i].push_back(step.n);
      if (step.code == Code::Call || step.code == Code::Spawn) started[i].push_back(step.n);
    }
  for_each_circle(started, [&](std::span<const uint32_t> members, bool is_circle) {
    for (const uint32_t member : members) known_[member].reaches_itself = is_circle;
  });
  for_each_circle(
      callees_, [&](std::span<const uint32_t> members, bool is_circle) { add_callees(members, is_circle); });
}

const std::map<RoutineId, uint32_t>& Reaches::calls_under(RoutineId id) {
  const auto [entry, is_new] = calls_.try_emplace(id);
  for (std::vector pending(is_new ? 1 : 0, id); !pending.empty();) {
    const RoutineId caller = pending.back();
    pending.pop_back();
    for (const uint32_t callee : callees_[index_of(caller)])
      if (entry->second[RoutineId{callee}]++ == 0 && RoutineId{callee} != id)
        pending.push_back(RoutineId{callee});
  }
  return entry->second;
}

void Reaches::add_callees(std::span<const uint32_t> members, bool is_circle) {
  Doings all = {.calls_itself = is_circle, .recurses = is_circle};
  for (const uint32_t member : members) {
    const auto add = [&](const Doings& more) {
      all.size = std::min<uint64_t>(all.size + more.size, UINT32_MAX);
      all.has_lists |= more.has_lists;
      all.waits |= more.waits;
      all.spawns |= more.spawns;
      all.recurses |= more.recurses;
      all.is_personal |= more.is_personal;
    };
    add(known_[member]);
    for (const uint32_t callee : callees_[member]) add(known_[callee]);
  }
  for (const uint32_t member : members) {
    all.reaches_itself = known_[member].reaches_itself;
    known_[member] = all;
  }
}

}  // namespace verilane::program
