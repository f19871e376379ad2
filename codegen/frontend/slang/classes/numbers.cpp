#include "codegen/frontend/slang/classes/numbers.h"

#include "codegen/ir/program/evaluate.h"

namespace verilane::lowering {

const Bits* Numbers::assumption(VariableId variable) const {
  const auto found = assumed_.find(variable);
  return found != assumed_.end() && found->second ? &*found->second : nullptr;
}

std::optional<Bits> Numbers::value_of(Value value) const {
  const Routine& routine = b_.routine();
  const Instruction& step = routine[value];
  if (const Constant* given = b_.constant_of(value))
    return given->x.width() + given->z.width() == 0 ? std::optional(given->value) : std::nullopt;
  if (step.code == Code::Known) return value_of(step.operands[0]);
  if (step.code == Code::Load && routine[step.operands[0]].code == Code::Variable) {
    const Bits* assumed = assumption(static_cast<VariableId>(routine[step.operands[0]].n));
    return assumed != nullptr ? std::optional(*assumed) : std::nullopt;
  }
  Instruction plain = step;
  if (step.code == Code::MatchPattern || step.code == Code::Same) plain.code = Code::Eq;
  if (!can_evaluate(plain.code) || !step.type.is_bits()) return std::nullopt;
  std::deque<Bits> values;
  std::vector<const Bits*> operands;
  for (const Value operand : step.operands) {
    std::optional<Bits> known = value_of(operand);
    if (!known) return std::nullopt;
    operands.push_back(&values.emplace_back(std::move(*known)));
  }
  return evaluate(plain, operands);
}

Value Numbers::folded(const std::function<Value()>& make) {
  const size_t start = b_.routine().code.size();
  const Value made = make();
  const std::optional<Bits> known = value_of(made);
  if (!known) return made;
  b_.routine().code.resize(start);
  return b_.constant(*known);
}

bool Numbers::is(Value a, uint64_t number) const {
  return b_.constant_of(a) != nullptr && b_.constant_of(a)->value.saturated() == number;
}

Value Numbers::trimmed(Value a) {
  const Constant* given = b_.constant_of(a);
  return given == nullptr ? a : b_.extract(a, 0, std::max<size_t>(given->value.significant_bits(), 1));
}

Value Numbers::power_of_two(uint32_t exponent) {
  Bits value(exponent + 1);
  value.set_bit(exponent, true);
  return b_.constant(value);
}

Value Numbers::at_width(Code code, uint32_t width, Value a, Value b) {
  return trimmed(
      body_.compute(code, Type::bits(code == Code::Less ? 1 : width), {fitted(a, width), fitted(b, width)}));
}

Value Numbers::both(Value a, Value b) {
  return is(a, 0) || is(b, 1) ? a : is(b, 0) || is(a, 1) ? b : b_.binary(Code::And, a, b);
}

Value Numbers::less(Value a, Value b) {
  a = trimmed(a);
  b = trimmed(b);
  if (is(b, 0) || (b_.constant_of(a) != nullptr && b_.width(a) > b_.width(b))) return of(0);
  if (b_.constant_of(b) != nullptr && b_.width(b) > b_.width(a)) return of(1);
  return at_width(Code::Less, std::max(b_.width(a), b_.width(b)), a, b);
}

Value Numbers::choose(Value condition, Value a, Value b) {
  if (b_.constant_of(condition) != nullptr) return trimmed(is(condition, 0) ? b : a);
  a = trimmed(a);
  b = trimmed(b);
  if (b_.constant_of(a) != nullptr && b_.constant_of(a) == b_.constant_of(b)) return a;
  const uint32_t width = std::max(b_.width(a), b_.width(b));
  const Value first = fitted(a, width);
  return b_.mux(condition, first, fitted(b, width));
}

Value Numbers::sum(Value a, Value b) {
  if (is(a, 0) || is(b, 0)) return is(a, 0) ? b : a;
  const uint32_t width = b_.width(trimmed(a));
  return at_width(Code::Add, std::max(width, b_.width(trimmed(b))) + 1, a, b);
}

Value Numbers::excess(Value a, Value b) {
  if (is(b, 0)) return a;
  const Value is_short = less(a, b);
  const Value none = of(0);
  return choose(is_short, none, at_width(Code::Sub, b_.width(a), a, b));
}

Value Numbers::product(Value a, Value b) {
  if (is(a, 0) || is(b, 1)) return a;
  if (is(b, 0) || is(a, 1)) return b;
  a = trimmed(a);
  b = trimmed(b);
  if (const Constant* given = b_.constant_of(b); given != nullptr && given->value.count_ones() == 1)
    return body_.join({b_.constant(b_.width(b) - 1, 0), a});
  return at_width(Code::Mul, b_.width(a) + b_.width(b), a, b);
}

Value Numbers::quotient(Value a, Value b) {
  b = trimmed(b);
  const uint32_t shift = b_.width(b) - 1;
  if (const Constant* given = b_.constant_of(b); given != nullptr && given->value.count_ones() == 1)
    return shift >= b_.width(a) ? of(0) : b_.extract(a, shift, b_.width(a) - shift);
  return fitted(at_width(Code::Div, std::max(b_.width(a), b_.width(b)), a, b), b_.width(a));
}

Value Numbers::below(Value bound) {
  bound = trimmed(bound);
  const uint32_t width = b_.width(bound);
  if (width == 1) return of(0);
  if (const Constant* given = b_.constant_of(bound); given != nullptr && given->value.count_ones() == 1)
    return random_bits(body_.heap(), b_, width - 1);
  const uint32_t fraction = round_up(width + 16, 32);
  return b_.extract(product(random_bits(body_.heap(), b_, fraction), bound), fraction, width);
}

void Numbers::pick(const std::vector<Value>& weights, Value total,
                   const std::function<void(size_t, Value, Value)>& take) {
  const Value point = below(total);
  Value start = of(0);
  for (size_t i = 0; i < weights.size(); ++i) {
    if (is(weights[i], 0)) continue;
    const Value is_reached = invert(less(point, start));
    take(i, is_reached, is(start, 0) ? point : at_width(Code::Sub, b_.width(point), point, start));
    start = fitted(sum(start, weights[i]), b_.width(total));
  }
}

}  // namespace verilane::lowering
