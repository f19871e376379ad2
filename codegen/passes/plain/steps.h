// The steps of make_plain, in their order. The first three leave x and z as they are.
//
// Between the steps, a Store may have a third operand, which marks the bits of the value that are z.
#pragma once
#include <algorithm>

#include "codegen/ir/program/builder.h"
#include "codegen/passes/plain/unknowns.h"
#include "support/diagnostic.h"

namespace verilane::program {

/// Gives each Drive that has delays a process, which passes on the values that last long enough.
void lower_delays(Tables& tables);

/// With four states, gives each gate that can float, and has no delay, one Drive for 0 and one for 1. If its
/// control is x, its output is then "1 or z" or "0 or z", which another driver can settle (IEEE
/// 1800 28.12.2).
void split_tristate_gates(Tables& tables);

/// Bits of a plain wire that several drivers of equal strength drive.
struct Contest {
  struct Driver {
    VariableId variable = VariableId::None;  ///< Holds what it drives.
    Location location = 0;
  };
  std::vector<Extent> nets;  ///< Those that are one.
  std::vector<Driver> drivers;
};

enum class States : uint8_t { Two, Four };

/// Turns Drives and Connects into Stores, and the top's inout ports into inputs and outputs.
[[nodiscard]] std::vector<Contest> lower_nets(Tables& tables, States states);

/// Turns Forces and Releases into Stores.
void lower_forces(Tables& tables);

/// Turns the codes that see x and z into two-state ones, and x and z themselves into 0.
void lower_unknowns(Tables& tables, const Unknowns& unknowns);

/// The routines that hold the table of a user-defined primitive: its instructions have no location.
[[nodiscard]] std::vector<RoutineId> find_tables(const Program& program);
/// Folds their constants, once those hold no x.
void fold_tables(Tables& tables, std::span<const RoutineId> routines);

/// Turns long `case`s that only store constants into lookups. Hardware has passes of its own for this.
void tabulate_cases(Tables& tables);

/// The inverse of `strengths`.
[[nodiscard]] constexpr Strength zero_strength(int64_t both) { return static_cast<Strength>(both & 15); }
[[nodiscard]] constexpr Strength one_strength(int64_t both) { return static_cast<Strength>(both >> 4); }

/// The bit of its variable at which a place begins that has no step but Part. It may lie outside.
[[nodiscard]] inline int64_t origin_of(const Routine& routine, Value place) {
  const Instruction& step = routine[place];
  return step.code == Code::Variable ? 0 : origin_of(routine, step.operands[0]) + step.n;
}

/// A hidden static variable that belongs with `owner`, and is named for it.
inline VariableId add_companion(Tables& tables, VariableId owner, std::string_view role, Type type) {
  const Variable& variable = tables.program()[owner];
  return tables.add(Variable{.name = '$' + std::string(role) + '.' + variable.name,
                             .scope = variable.scope,
                             .type = type,
                             .location = variable.location});
}

/// Adds a routine, whose code `build` makes with the Builder that it is given.
RoutineId add_routine(Tables& tables, Routine routine, const auto& build) {
  Builder builder(tables, routine);
  build(builder);
  return tables.add(std::move(routine));
}

/// Removes each instruction whose value nothing uses, if `can_go` holds of its code.
void drop_unused(std::vector<Instruction>& code, const auto& can_go) {
  std::vector<bool> is_used(code.size());
  for (size_t i = code.size(); i-- > 0;) {
    if (!is_used[i] && can_go(code[i].code)) continue;
    is_used[i] = true;
    for (const Value operand : code[i].operands) is_used[index_of(operand)] = true;
  }
  std::vector<Instruction> kept;
  kept.reserve(std::ranges::count(is_used, true));
  std::vector<Value> became(code.size());
  for (size_t i = 0; i < code.size(); ++i) {
    if (!is_used[i]) continue;
    became[i] = static_cast<Value>(kept.size());
    for (Value& operand : code[i].operands) operand = became[index_of(operand)];
    kept.push_back(std::move(code[i]));
  }
  code = std::move(kept);
}

/// Builds a routine's code anew from its old code.
class Rewriter : public Builder {
 public:
  /// `step(rewriter, instruction, value)` is given each old instruction, and returns what stands for it.
  static void rewrite(Tables& tables, size_t index, const auto& step) {
    Routine routine = std::move(tables.program().routines[index]);
    Rewriter rewriter(tables, routine);
    for (uint32_t i = 0; i < rewriter.old_.code.size(); ++i) {
      rewriter.set_location(rewriter.old_.code[i].location);
      rewriter.now_.push_back(step(rewriter, rewriter.old_.code[i], Value{i}));
    }
    tables.program().routines[index] = std::move(routine);
  }

  /// Has the old code, and nothing else.
  [[nodiscard]] const Routine& old() const { return old_; }
  [[nodiscard]] Value now(Value old_value) const { return now_[index_of(old_value)]; }
  [[nodiscard]] std::vector<Value> operands_now(const Instruction& instruction) const {
    std::vector<Value> operands = instruction.operands;
    for (Value& operand : operands) operand = now(operand);
    return operands;
  }

  /// The instruction with other operands.
  Value like(const Instruction& instruction, std::vector<Value> operands) {
    return add(instruction.code, instruction.type, std::move(operands), instruction.n, instruction.m);
  }
  Value keep(const Instruction& instruction) { return like(instruction, operands_now(instruction)); }

  /// The same steps as an old place takes, but from another variable.
  Value place_in(VariableId root, Value old_place) { return rebased(root, now(old_place)); }

 private:
  Rewriter(Tables& tables, Routine& routine) : Builder(tables, routine) { old_.code.swap(routine.code); }

  Value rebased(VariableId root, Value place) {
    Instruction step = routine()[place];
    if (step.code == Code::Variable) return variable(root);
    step.operands[0] = rebased(root, step.operands[0]);
    return like(step, step.operands);
  }

  Routine old_;
  std::vector<Value> now_;
};

}  // namespace verilane::program
