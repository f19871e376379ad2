#include <algorithm>

#include "codegen/passes/sequence/sequence.h"
#include "codegen/passes/sequence/unfold.h"

namespace verilane::program {
namespace {

class Inliner {
 public:
  explicit Inliner(Sequence& sequence) : sequence_(sequence), is_done_(sequence.program.routines.size()) {}

  void visit(RoutineId id) {
    if (is_done_[index_of(id)]) return;
    is_done_[index_of(id)] = true;
    std::vector<Instruction> code;
    append(sequence_.program[id], code);
    sequence_.program.routines[index_of(id)].code = std::move(code);
  }

  void drop_the_rest() {
    for (size_t i = 0; i < is_done_.size(); ++i)
      if (!is_done_[i]) sequence_.program.routines[i] = {};
  }

 private:
  void append(const Routine& routine, std::vector<Instruction>& code) {
    std::vector<Value> moved;
    for (Instruction step : routine.code) {
      moved.push_back(static_cast<Value>(code.size()));
      for (Value& operand : step.operands) operand = moved[index_of(operand)];
      if (step.code == Code::Call) visit(static_cast<RoutineId>(step.n));
      if (step.code == Code::Call && is_short(sequence_.program.routines[step.n])) {
        append(sequence_.program.routines[step.n], code);
      } else {
        code.push_back(std::move(step));
      }
    }
  }

  static bool is_short(const Routine& routine) {
    constexpr ptrdiff_t kMostWork = 14;
    return std::ranges::none_of(routine.code, needs_branch, &Instruction::code) &&
           std::ranges::count_if(routine.code, does_work, &Instruction::code) <= kMostWork;
  }

  Sequence& sequence_;
  std::vector<bool> is_done_;
};

}  // namespace

void inline_short_routines(Sequence& sequence) {
  Inliner inliner(sequence);
  inliner.visit(sequence.start);
  inliner.visit(sequence.step);
  inliner.drop_the_rest();
}

}  // namespace verilane::program
