#include "codegen/passes/plain/first_values.h"

#include <algorithm>
#include <set>

#include "codegen/ir/interpret/network.h"
#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

using Variables = std::vector<VariableId>;

/// Follows which variables a routine has stored whole on every way to an instruction.
class Assignments {
 public:
  explicit Assignments(const Program& program) : is_assigned_(program.variables.size()) {
    for (const Routine& routine : program.routines)
      for (const Instruction& step : routine.code)
        if (step.code == Code::Disable) disabled_.insert(step.n);
  }

  /// Gives `expose` each variable that may be used unassigned, and returns those that are assigned at the
  /// end.
  Variables walk(const Routine& routine, const auto& expose) {
    open_ = {{}};
    is_reached_ = true;
    for (uint32_t i = 0; i < routine.code.size(); ++i) {
      const Instruction& step = routine.code[i];
      const Code code = step.code;
      if (code == Code::Declare) is_assigned_[step.n] = false;
      if (code >= Code::If && code <= Code::Exit) follow_structure(routine, step, Value{i});
      if (is_place(code) || code == Code::StoreLater || code == Code::Exit) continue;
      for (const Value operand : step.operands) {
        if (!is_place(routine[operand].code)) continue;
        const VariableId variable = root_of(routine, operand);
        if (code == Code::Store) {
          if (routine[operand].code == Code::Variable) assign(variable);
        } else if (code != Code::Load || !is_assigned_[index_of(variable)]) {
          expose(variable, code);
        }
      }
    }
    if (routine.result != VariableId::None && !is_assigned_[index_of(routine.result)])
      expose(routine.result, Code::Load);
    Variables assigned = since(open_[0]);
    forget(open_[0]);
    return assigned;
  }

 private:
  struct Region {
    Value opener = Value::None;
    size_t trail = 0;
    bool has_else = false;
    std::optional<Variables> at_end;  ///< What the ways to its End so far have all assigned, in order.
  };

  void assign(VariableId variable) {
    if (!is_assigned_[index_of(variable)]) trail_.push_back(variable);
    is_assigned_[index_of(variable)] = true;
  }

  [[nodiscard]] Variables since(const Region& region) const {
    Variables assigned;
    std::ranges::copy_if(std::span(trail_).subspan(region.trail), std::back_inserter(assigned),
                         [&](VariableId variable) { return is_assigned_[index_of(variable)]; });
    std::ranges::sort(assigned);
    return assigned;
  }

  void forget(const Region& region) {
    for (; trail_.size() > region.trail; trail_.pop_back()) is_assigned_[index_of(trail_.back())] = false;
  }

  void arrive_at_end(Region& region) const {
    if (!is_reached_) return;
    const Variables here = since(region);
    if (!region.at_end) region.at_end = here;
    std::erase_if(*region.at_end, [&](VariableId each) { return !std::ranges::binary_search(here, each); });
  }

  void follow_structure(const Routine& routine, const Instruction& step, Value value) {
    if (step.code == Code::Exit) {
      arrive_at_end(*std::ranges::find(open_, step.operands[0], &Region::opener));
      is_reached_ = false;
      return;
    }
    if (step.code != Code::Else && step.code != Code::End) return open_.push_back({value, trail_.size()});
    Region& region = open_.back();
    const Instruction& opener = routine[region.opener];
    if (opener.code != Code::Loop) arrive_at_end(region);
    forget(region);
    is_reached_ = true;
    if (step.code == Code::Else) {
      region.has_else = true;
      return;
    }
    const bool may_be_skipped = opener.code == Code::If
                                    ? !region.has_else
                                    : opener.code == Code::Block && disabled_.contains(opener.n);
    if (!may_be_skipped)
      for (const VariableId variable : region.at_end.value_or(Variables())) assign(variable);
    open_.pop_back();
  }

  std::set<int64_t> disabled_;
  std::vector<bool> is_assigned_;
  Variables trail_;
  std::vector<Region> open_;
  bool is_reached_ = true;
};

std::vector<bool> find_simple_logic(const Program& program) {
  const interpret::Network network(program);
  const std::vector<interpret::Network::Ranked>& ranked = network.ranked();
  std::vector<bool> is_simple(program.routines.size());
  for (uint32_t rank = 0; rank < ranked.size(); ++rank)
    is_simple[index_of(ranked[rank].routine)] =
        ranked[rank].cycle_end == rank + 1 && (rank == 0 || ranked[rank - 1].cycle_end == rank);
  return is_simple;
}

/// Continuous assignments may drive a variable in parts, which do not overlap.
void count_driven_bits(const Routine& routine, std::vector<uint64_t>& driven) {
  for (const Instruction& step : routine.code) {
    if (step.code == Code::If || step.code == Code::Loop) return;
    if (step.code != Code::Store || !is_fixed(routine, step.operands[0])) continue;
    const Extent extent = extent_of(routine, step.operands[0]);
    driven[index_of(extent.variable)] += extent.end - extent.first;
  }
}

}  // namespace

FirstValues find_first_values(const Program& program) {
  const size_t count = program.variables.size();
  FirstValues found = {std::vector<bool>(count), find_simple_logic(program)};
  std::vector<bool> is_exposed(count);
  std::vector<bool> is_seen_early(count);  // Before logic has settled.
  std::vector<bool> is_assigned_early(count);
  std::vector<uint64_t> driven(count);
  Assignments assignments(program);
  for (size_t r = 0; r < program.routines.size(); ++r) {
    const Routine& routine = program.routines[r];
    const bool is_initializer = routine.kind == Routine::Kind::Initializer;
    std::set<VariableId> exposed;
    const Variables assigned = assignments.walk(routine, [&](VariableId variable, Code use) {
      exposed.insert(variable);
      is_exposed[index_of(variable)] = true;
      if (is_initializer || routine.kind == Routine::Kind::Subroutine || use == Code::Sampled)
        is_seen_early[index_of(variable)] = true;
    });
    if (!is_initializer && !found.is_simple_logic[r]) continue;
    for (const Instruction& step : routine.code)
      if (step.code == Code::Store && exposed.contains(root_of(routine, step.operands[0]))) {
        is_seen_early[index_of(root_of(routine, step.operands[0]))] = true;
        found.is_simple_logic[r] = false;
      }
    for (const VariableId variable : assigned) is_assigned_early[index_of(variable)] = true;
    if (routine.kind == Routine::Kind::Assign) count_driven_bits(routine, driven);
  }
  for (const Port& port : program.ports) is_exposed[index_of(port.variable)] = true;
  for (size_t i = 0; i < count; ++i) {
    const Variable& variable = program.variables[i];
    const bool is_settled =
        is_assigned_early[i] || (variable.type.is_bits() && driven[i] == variable.type.number);
    found.is_never_seen[i] =
        !is_exposed[i] || (variable.lifetime == Lifetime::Static && is_settled && !is_seen_early[i]);
  }
  return found;
}

}  // namespace verilane::program
