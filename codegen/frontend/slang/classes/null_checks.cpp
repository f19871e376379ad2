// Each test for null carries the code that ends a lane, and a method often uses one handle many times.
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

/// The variable that a value was loaded from, whole, or None.
VariableId source_of(const Routine& routine, Value value) {
  const Instruction& step = routine[value];
  const bool is_whole = step.code == Code::Load && routine[step.operands[0]].code == Code::Variable;
  return is_whole ? static_cast<VariableId>(routine[step.operands[0]].n) : VariableId::None;
}

/// The local that the If at `at` tests, as Body::object has it, or None.
VariableId tested_at(const Program& program, const Routine& routine, size_t at) {
  const std::vector<Instruction>& code = routine.code;
  if (at < 3 || code[at].code != Code::If || code[at - 1].code != Code::Not ||
      code[at - 2].code != Code::ReduceOr || code[at - 3].type != kHandle ||
      code[at + 1].code != Code::Text || code[at + 2].code != Code::Report ||
      static_cast<ReportKind>(code[at + 2].n) != ReportKind::Fatal || code[at + 3].code != Code::End)
    return VariableId::None;
  for (size_t user = at - 2; user <= at; ++user)
    if (index_of(code[user].operands[0]) != user - 1) return VariableId::None;
  const VariableId variable = source_of(routine, static_cast<Value>(at - 3));
  return variable != VariableId::None && program[variable].lifetime == Lifetime::Automatic ? variable
                                                                                           : VariableId::None;
}

/// The Ifs that an earlier one makes needless.
std::set<size_t> find_repeats(const Program& program, const Routine& routine) {
  std::set<VariableId> shared;
  for (const Instruction& step : routine.code)
    for (const Value operand :
         step.code == Code::Call || step.code == Code::Spawn ? step.operands : std::vector<Value>())
      if (is_place(routine[operand].code)) shared.insert(extent_of(routine, operand).variable);

  std::set<size_t> repeats;
  std::vector<std::set<VariableId>> levels(1);  // What has been tested in each open If, Block and Loop.
  const auto forget = [&](const Instruction& step) {
    if (step.code != Code::Store && step.code != Code::Declare) return;
    for (std::set<VariableId>& level : levels)
      level.erase(step.code == Code::Store ? extent_of(routine, step.operands[0]).variable
                                           : static_cast<VariableId>(step.n));
  };
  for (size_t at = 0; at < routine.code.size(); ++at) {
    const Instruction& step = routine.code[at];
    const VariableId tested = tested_at(program, routine, at);
    if (tested != VariableId::None && !shared.contains(tested) && !levels.back().insert(tested).second)
      repeats.insert(at);
    forget(step);
    for (size_t inner = at + 1, depth = step.code == Code::Loop ? 1 : 0; depth > 0; ++inner) {
      forget(routine.code[inner]);
      depth += opens_region(routine.code[inner].code) ? 1 : routine.code[inner].code == Code::End ? -1 : 0;
    }
    if (step.code == Code::Else || step.code == Code::End) levels.pop_back();
    if (step.code == Code::Else || opens_region(step.code)) levels.push_back(levels.back());
  }
  return repeats;
}

}  // namespace

void drop_repeated_null_checks(Heap& heap) {
  const Program& program = heap.design().program();
  for (size_t index = 0; index < program.routines.size() && !heap.kinds().empty(); ++index) {
    const std::set<size_t> repeats = find_repeats(program, program.routines[index]);
    if (repeats.empty()) continue;
    Rewriter::rewrite(heap.design().tables(), index, [&](Rewriter& b, const Instruction& step, Value old) {
      const auto next = repeats.lower_bound(std::max<size_t>(index_of(old), 3) - 3);
      return next != repeats.end() && *next <= index_of(old) ? Value::None : b.keep(step);
    });
  }
}

}  // namespace verilane::lowering
