#include <algorithm>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

bool is_delayed(const Instruction& instruction) {
  return instruction.code == Code::Drive && instruction.operands.size() > 2;
}

/// The delay before `value` comes out, by IEEE 1800 10.3.3 and 28.16.
Value delay_for(Builder& b, Value value, std::span<const Value> delays) {
  if (delays.size() == 1 || !b.type(value).is_bits()) return delays[0];
  const Value rise = delays[0];
  const Value fall = delays[1];
  const auto shorter = [&](Value one, Value other) {
    return b.mux(b.binary(Code::Less, one, other), one, other);
  };
  const Value off = delays.size() > 2 ? delays[2] : shorter(rise, fall);
  const Value floating = b.unary(Code::ZBits, value);
  const Value is_zero = b.unary(Code::Known, b.invert(b.any(b.binary(Code::Or, value, floating))));
  const Value delay = b.mux(b.any(b.invert(floating)), b.mux(is_zero, fall, rise), off);
  if (b.width(value) > 1) return delay;
  const Value shortest = shorter(shorter(rise, fall), off);
  return b.mux(b.unary(Code::XBits, value), shortest, delay);
}

/// Copies `early` to `late`. A change of `early` cancels the copy that is on its way.
void build_inertia(Builder& b, VariableId early, VariableId late,
                   std::span<const VariableId> delay_variables) {
  const auto change = [&] { return b.act(Code::Changes, {b.variable(early)}); };
  const Value value = b.load(early);
  std::vector<Value> delays;
  for (const VariableId delay : delay_variables) delays.push_back(b.load(delay));
  const Value delay = delay_for(b, value, delays);
  b.when(b.wait({b.act(Code::After, {delay}), change()}), [&] { b.store(late, value); });
  const Value wanted = b.load(early);
  b.when(b.binary(b.type(wanted).is_bits() ? Code::Same : Code::Eq, wanted, b.load(late)),
         [&] { b.wait({change()}); });
}

/// A bit that is driven with no strength is z, and takes the turn-off delay.
void store_as_driven(Builder& b, Value place, Value value, int64_t strengths) {
  const bool drives_zeros = zero_strength(strengths) != Strength::HighZ;
  const bool drives_ones = one_strength(strengths) != Strength::HighZ;
  if (drives_zeros && drives_ones) return b.store(place, value);
  Value floating = b.constant(Bits::ones(b.width(value)));
  if (drives_zeros || drives_ones) {
    const Value undriven = b.unary(Code::Known, drives_ones ? b.invert(value) : value);
    floating = b.binary(Code::Or, undriven, b.unary(Code::ZBits, value));
  }
  b.act(Code::Store, {place, b.binary(Code::And, value, b.invert(floating)), floating});
}

void lower_delayed_drive(Rewriter& b, const Instruction& drive) {
  Tables& tables = b.tables();
  const Value place = drive.operands[0];
  const VariableId target = extent_of(b.old(), place).variable;
  const VariableId early = add_companion(tables, target, "early", b.old()[place].type);
  store_as_driven(b, b.variable(early), b.now(drive.operands[1]), drive.n);
  std::vector<VariableId> delays;
  for (const Value delay : std::span(drive.operands).subspan(2)) {
    delays.push_back(add_companion(tables, target, "delay", b.old()[delay].type));
    b.store(delays.back(), b.now(delay));
  }
  const VariableId late = add_companion(tables, target, "late", b.program()[early].type);
  tables.program().variables.back().is_four_state = true;  // Its first value is an edge.

  const auto routine = [&](Routine::Kind kind) {
    return Routine{.kind = kind, .scope = b.routine().scope, .location = drive.location};
  };
  add_routine(tables, routine(Routine::Kind::Always),
              [&](Builder& process) { build_inertia(process, early, late, delays); });
  add_routine(tables, routine(Routine::Kind::Assign), [&](Builder& assign) {
    const auto copy_place = [&](const auto& self, Value old) -> Value {
      const Instruction& step = b.old()[old];
      if (step.code == Code::Variable) return assign.variable(target);
      return assign.part(self(self, step.operands[0]), step.n, step.type.number);
    };
    assign.act(Code::Drive, {copy_place(copy_place, place), assign.load(late)}, drive.n);
  });
}

}  // namespace

void lower_delays(Tables& tables) {
  const Program& program = tables.program();
  for (size_t i = 0, count = program.routines.size(); i < count; ++i) {
    if (program.routines[i].kind != Routine::Kind::Assign ||
        std::ranges::none_of(program.routines[i].code, is_delayed))
      continue;
    Rewriter::rewrite(tables, i, [&](Rewriter& b, const Instruction& instruction, Value) {
      if (!is_delayed(instruction)) return b.keep(instruction);
      if (program.reading == Reading::Run)
        return b.like(instruction, {b.now(instruction.operands[0]), b.now(instruction.operands[1])});
      lower_delayed_drive(b, instruction);
      return Value::None;
    });
  }
}

}  // namespace verilane::program
