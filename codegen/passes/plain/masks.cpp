// Gives values and variables the masks that unknowns.h finds they need, and compares with those.
#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

#include "codegen/ir/program/evaluate.h"
#include "codegen/passes/plain/companions.h"

namespace verilane::program {
namespace {

constexpr Masks kAnyX = kX | kLiteralX;
constexpr Masks kAnyZ = kZ | kLiteralZ;

const Bits& mask_of(const Constant& constant, Masks mask) {
  return (mask & kAnyX) != 0 ? constant.x : constant.z;
}

Companions add_masks(Tables& tables, const Unknowns& unknowns) {
  static constexpr std::array kRoles = {"x", "z", "literal_x", "literal_z"};
  Program& program = tables.program();
  std::vector<Roles> kept;
  for (uint32_t i = 0; i < program.variables.size(); ++i) kept.push_back(unknowns.kept(VariableId{i}));
  Companions masks(tables, kept, [](Roles mask) { return kRoles.at(std::countr_zero(mask)); });
  for (uint32_t i = 0; i < kept.size(); ++i)
    for_each_role(program.variables[i].initial == ConstantId::None ? 0 : kept[i], [&](Masks mask) {
      if (const Bits& initial = mask_of(program[program.variables[i].initial], mask); initial.width() > 0)
        program.variables[index_of(masks.of(VariableId{i}, mask))].initial = tables.constant({initial});
    });
  return masks;
}

/// Rewrites one routine. A mask that is sure to be 0 is Value::None.
class MaskLowering {
 public:
  MaskLowering(const Unknowns& unknowns, const Companions& variables, size_t routine)
      : unknowns_(unknowns), variables_(variables), routine_(routine) {}

  Value lower(Rewriter& b, const Instruction& instruction, Value value) {
    const Code code = instruction.code;
    if (sees_unknowns(code)) return lower_test(b, instruction);
    if (code == Code::Call || code == Code::Spawn) return lower_call(b, instruction, value);
    if (code == Code::Store || code == Code::StoreLater) return lower_store(b, instruction);
    if (code == Code::Wait) return lower_wait(b, instruction);
    if (code == Code::Declare) variables_.declare(b, static_cast<VariableId>(instruction.n));
    for_each_role(unknowns_.kept(routine_, value),
                  [&](Masks mask) { masks_[key_of(value, mask)] = make_mask(b, instruction, mask); });
    return b.keep(instruction);
  }

 private:
  [[nodiscard]] Value mask_or_none(Value old_value, Masks mask) const {
    const auto found = masks_.find(key_of(old_value, mask));
    return found == masks_.end() ? Value::None : found->second;
  }
  static Value or_zeros(Builder& b, Value mask, uint32_t width) {
    return mask != Value::None ? mask : b.constant(width, 0);
  }
  Value mask_or_zeros(Rewriter& b, Value old_value, Masks mask) const {
    return or_zeros(b, mask_or_none(old_value, mask), b.old()[old_value].type.number);
  }

  /// As Builder::add, but it computes what is constant, so that a plain casez item costs one And.
  static Value fold(Builder& b, const Instruction& instruction) {
    std::vector<const Bits*> constants;
    for (const Value operand : instruction.operands)
      if (const Constant* constant = b.constant_of(operand)) constants.push_back(&constant->value);
    if (constants.size() == instruction.operands.size()) return b.constant(evaluate(instruction, constants));
    return b.add(instruction.code, instruction.type, instruction.operands, instruction.n);
  }
  static Value fold(Builder& b, Code code, const std::vector<Value>& operands) {
    return fold(b, {code, code == Code::Eq ? Type::bits(1) : b.type(operands[0]), operands});
  }

  Value make_mask(Rewriter& b, const Instruction& instruction, Masks mask) const {
    if (instruction.code == Code::Const)
      return b.constant(mask_of(b.program().constants[instruction.n], mask));
    if (instruction.code == Code::Load || instruction.code == Code::Sampled)
      return b.like(instruction, {variables_.place(b, instruction.operands[0], mask)});
    Instruction moved = instruction;
    moved.operands = b.operands_now(instruction);
    for (const Value& operand : moved_operands(instruction))
      moved.operands[&operand - instruction.operands.data()] = mask_or_zeros(b, operand, mask);
    return fold(b, moved);
  }

  Value lower_store(Rewriter& b, const Instruction& store) const {
    std::vector<Value> operands = b.operands_now(store);
    const Value floating = store.code == Code::Store && operands.size() > 2 ? operands[2] : Value::None;
    if (floating != Value::None) operands.pop_back();
    const Value result = b.like(store, operands);
    for_each_role(unknowns_.kept(extent_of(b.old(), store.operands[0]).variable), [&](Masks mask) {
      operands[0] = variables_.place(b, store.operands[0], mask);
      operands[1] =
          mask == kZ && floating != Value::None ? floating : mask_or_zeros(b, store.operands[1], mask);
      b.like(store, operands);
    });
    return result;
  }

  /// A change between 0 and z is a change.
  Value lower_wait(Rewriter& b, const Instruction& wait) const {
    std::vector<Value> triggers = b.operands_now(wait);
    for (const Value trigger : wait.operands) {
      if (b.old()[trigger].code != Code::Changes) continue;
      const Value place = variables_.place(b, b.old()[trigger].operands[0], kZ);
      if (place != Value::None) triggers.push_back(b.act(Code::Changes, {place}));
    }
    return b.like(wait, std::move(triggers));
  }

  Value lower_call(Rewriter& b, const Instruction& call, Value value) {
    return variables_.call(
        b, call, b.operands_now(call),
        [&](Value operand, Masks mask) { return mask_or_zeros(b, operand, mask); },
        [&](Masks mask, Value loaded) { masks_[key_of(value, mask)] = loaded; });
  }

  Value lower_test(Rewriter& b, const Instruction& test) const {
    const auto mask = [&](size_t operand, Masks kind) {
      return mask_or_none(test.operands[operand], unknowns_.asked(routine_, test, operand) & kind);
    };
    if (!b.old()[test.operands[0]].type.is_bits()) return b.add(Code::Eq, test.type, b.operands_now(test));
    const uint32_t width = b.old()[test.operands[0]].type.number;
    if (test.code == Code::Known) return b.now(test.operands[0]);
    if (test.code == Code::XBits) return or_zeros(b, mask(0, kAnyX), width);
    if (test.code == Code::ZBits) return or_zeros(b, mask(0, kAnyZ), width);

    const Masks wild = test.code == Code::Same ? 0 : test.code == Code::MatchZ ? kAnyZ : kAnyX | kAnyZ;
    Value ignored = Value::None;
    for (const Masks kind : {kAnyX, kAnyZ})
      for (const Value bits : {mask(0, kind & wild), mask(1, kind & wild)})
        if (bits != Value::None) ignored = ignored == Value::None ? bits : fold(b, Code::Or, {ignored, bits});
    const Value compared = ignored == Value::None ? Value::None : fold(b, Code::Not, {ignored});
    const auto equal = [&](Value left, Value right) {
      std::vector<Value> sides = {or_zeros(b, left, width), or_zeros(b, right, width)};
      for (Value& side : sides)
        if (compared != Value::None) side = fold(b, Code::And, {side, compared});
      return fold(b, Code::Eq, sides);
    };
    Value result = equal(b.now(test.operands[0]), b.now(test.operands[1]));
    for (const Masks kind : {kAnyX, kAnyZ})
      if ((kind & wild) == 0 && (mask(0, kind) != Value::None || mask(1, kind) != Value::None))
        result = fold(b, Code::And, {result, equal(mask(0, kind), mask(1, kind))});
    return result;
  }

  const Unknowns& unknowns_;
  const Companions& variables_;
  size_t routine_;
  std::unordered_map<uint64_t, Value> masks_;  ///< By the key of an old value.
};

bool needs_masks(const Unknowns& unknowns, const Companions& variables, const Instruction& instruction) {
  switch (instruction.code) {
    case Code::Variable:
    case Code::Declare: return unknowns.kept(static_cast<VariableId>(instruction.n)) != 0;
    case Code::Call:
    case Code::Spawn: return variables.has_parameters(instruction.n);
    case Code::Store: return instruction.operands.size() > 2;
    default: return sees_unknowns(instruction.code);
  }
}

}  // namespace

void lower_unknowns(Tables& tables, const Unknowns& unknowns) {
  Program& program = tables.program();
  const Companions variables = add_masks(tables, unknowns);
  for (size_t i = 0; i < program.routines.size(); ++i) {
    const auto is_concerned = [&](const Instruction& one) { return needs_masks(unknowns, variables, one); };
    if (std::ranges::none_of(program.routines[i].code, is_concerned)) continue;
    MaskLowering lowering(unknowns, variables, i);
    Rewriter::rewrite(tables, i, [&](Rewriter& b, const Instruction& instruction, Value value) {
      return lowering.lower(b, instruction, value);
    });
  }
  for (Variable& variable : program.variables) {
    if (variable.initial == ConstantId::None) continue;
    // Starting at x, or as a net at z, is the same as having no initial value.
    const Constant& initial = program[variable.initial];
    if (initial.x.count_ones() == variable.type.number ||
        (variable.net != Net::None && initial.value.is_zero()))
      variable.initial = ConstantId::None;
  }
  for (Constant& constant : program.constants) constant.x = constant.z = {};
}

}  // namespace verilane::program
