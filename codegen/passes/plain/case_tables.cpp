// A ROM or an S-box is often written as a `case`, which would be tested a label at a time.
#include <algorithm>
#include <map>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

/// `if (selector == label)`, stores of constants to fixed places, and an Exit.
struct Arm {
  struct Shape {
    Value selector = Value::None;
    Value exit = Value::None;
    std::vector<std::pair<Code, Extent>> stores;
    bool operator==(const Shape&) const = default;
  };
  Shape shape;
  uint64_t label = 0;
  std::vector<Value> constants;
  uint32_t end = 0;  ///< Just past it.
};

std::optional<Arm> arm_at(const Program& program, const Routine& routine, uint32_t first) {
  constexpr uint64_t kLabels = 1 << 16;
  const std::vector<Instruction>& code = routine.code;
  uint32_t at = first;
  while (at < code.size() && code[at].code == Code::Const) ++at;
  if (at + 1 >= code.size() || code[at].code != Code::Eq || code[at + 1].code != Code::If ||
      code[at + 1].operands[0] != Value{at})
    return std::nullopt;
  const Instruction& label = routine[code[at].operands[1]];
  if (label.code != Code::Const || label.type.number > 64 || index_of(code[at].operands[0]) >= first)
    return std::nullopt;
  Arm arm{{code[at].operands[0]}, program.constants[label.n].value.low_word()};
  for (at += 2; code[at].code != Code::Exit; ++at) {
    const Instruction& step = code[at];
    if (step.code == Code::Const || step.code == Code::Variable || step.code == Code::Part) continue;
    if ((step.code != Code::Store && step.code != Code::StoreLater) || step.operands.size() != 2 ||
        routine[step.operands[1]].code != Code::Const || !is_fixed(routine, step.operands[0]))
      return std::nullopt;
    const Extent extent = extent_of(routine, step.operands[0]);
    if (extent.end - extent.first != routine[step.operands[1]].type.number) return std::nullopt;
    arm.shape.stores.emplace_back(step.code, extent);
    arm.constants.push_back(step.operands[1]);
  }
  arm.shape.exit = code[at].operands[0];
  arm.end = at + 2;
  return code[at + 1].code == Code::End && arm.label < kLabels ? std::optional(arm) : std::nullopt;
}

/// The arms of one shape from there on, if they are many and their labels are dense.
std::vector<Arm> table_at(const Program& program, const Routine& routine, uint32_t first) {
  constexpr size_t kFewestArms = 16;
  constexpr uint64_t kRowsForArm = 16;
  std::vector<Arm> arms;
  while (std::optional<Arm> arm = arm_at(program, routine, arms.empty() ? first : arms.back().end)) {
    if (!arms.empty() && arm->shape != arms[0].shape) break;
    arms.push_back(std::move(*arm));
  }
  if (arms.size() < kFewestArms || std::ranges::max(arms, {}, &Arm::label).label > kRowsForArm * arms.size())
    arms.clear();
  return arms;
}

/// A row has a 1 if its label has an arm, and above that the arm's constants.
void look_up(Rewriter& b, const std::vector<Arm>& arms, std::map<ConstantId, VariableId>& tables) {
  const Arm::Shape& shape = arms[0].shape;
  uint32_t width = 1;
  for (const auto& [code, extent] : shape.stores) width += extent.end - extent.first;
  width = round_up(width, 32);
  Bits rows(width * (std::ranges::max(arms, {}, &Arm::label).label + 1));
  for (const Arm& arm : arms) {
    uint32_t at = arm.label * width;
    if (rows.bit(at)) continue;
    rows.set_bit(at++, true);
    for (const Value constant : arm.constants) {
      const Bits& value = b.program().constants[b.old()[constant].n].value;
      for (uint32_t bit = 0; bit < value.width(); ++bit) rows.set_bit(at++, value.bit(bit));
    }
  }
  const Type type = Type::bits(rows.width());
  const auto [table, is_new] = tables.try_emplace(b.tables().constant({std::move(rows)}));
  if (is_new)
    table->second = b.tables().add(
        Variable{.name = "$cases", .scope = b.routine().scope, .type = type, .initial = table->first});

  const Value row = b.load(
      b.add(Code::Index, Type::bits(width), {b.variable(table->second), b.now(shape.selector)}, 0, width));
  b.when(b.extract(row, 0, 1), [&] {
    for (uint32_t at = 1; const auto& [code, extent] : shape.stores) {
      b.act(code, {b.place_of(extent), b.extract(row, at, extent.end - extent.first)});
      at += extent.end - extent.first;
    }
    b.exit(b.now(shape.exit));
  });
}

}  // namespace

void tabulate_cases(Tables& tables) {
  std::map<ConstantId, VariableId> known;
  for (size_t index = 0; index < tables.program().routines.size(); ++index) {
    std::map<uint32_t, std::vector<Arm>> found;
    const Routine& routine = tables.program().routines[index];
    for (uint32_t at = 0; at < routine.code.size(); ++at)
      if (std::vector<Arm> arms = routine.code[at].code == Code::Eq ? table_at(tables.program(), routine, at)
                                                                    : std::vector<Arm>();
          !arms.empty())
        at = found.emplace(at, std::move(arms)).first->second.back().end - 1;
    if (found.empty()) continue;
    uint32_t end = 0;
    Rewriter::rewrite(tables, index, [&](Rewriter& b, const Instruction& step, Value value) {
      if (const auto table = found.find(index_of(value)); table != found.end()) {
        look_up(b, table->second, known);
        end = table->second.back().end;
      }
      return index_of(value) < end ? Value::None : b.keep(step);
    });
  }
}

}  // namespace verilane::program
