// Ways to make a routine, and to make one over.
#pragma once
#include <algorithm>

#include "codegen/ir/program/builder.h"

namespace verilane::program {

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
