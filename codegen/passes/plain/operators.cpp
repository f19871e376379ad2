#include "codegen/passes/plain/operators.h"

#include <algorithm>

#include "codegen/ir/program/evaluate.h"

namespace verilane::program {
namespace {

bool is_tag(Roles role) { return role >= kFirstTag && role < kOnes; }
bool is_shift(Code code) { return code == Code::Shl || code == Code::Shr || code == Code::SignedShr; }
bool is_move(Code code) {
  return code == Code::Extract || code == Code::Concat || (code >= Code::Extend && code <= Code::Reverse);
}

}  // namespace

Value Operators::apply(Code code, Type type, std::vector<Value> operands, int64_t n) {
  std::vector<const Bits*> constants;
  for (const Value operand : operands)
    if (const Constant* constant = b_.constant_of(operand)) constants.push_back(&constant->value);
  // A long replication stays an instruction, which keeps the program small.
  if (constants.size() == operands.size() && (code != Code::Replicate || type.number <= 1 << 16))
    return b_.constant(evaluate({code, type, operands, n}, constants));
  const auto is = [&](size_t i, bool bit) {
    const Constant* constant = b_.constant_of(operands[i]);
    return constant != nullptr && (bit ? constant->value.is_ones() : constant->value.is_zero());
  };
  for (size_t i = 0; code >= Code::And && code <= Code::Xor && i < 2; ++i) {
    if (is(i, code == Code::And)) return operands[1 - i];
    if (code != Code::Xor && is(i, code == Code::Or)) return operands[i];
  }
  if (code == Code::Mux) {
    if (is(0, true) || (is(1, false) && is(2, false)) || (is(1, true) && is(2, true))) return operands[1];
    if (is(0, false)) return operands[2];
  }
  if ((code == Code::Replicate || code == Code::ReduceOr) && type == b_.type(operands[0])) return operands[0];
  if (code == Code::Not && b_.routine()[operands[0]].code == Code::Not)
    return b_.routine()[operands[0]].operands[0];
  return b_.add(code, type, std::move(operands), n);
}

Value Operators::gate(Value is_open, Value a) {
  return b_.width(a) == 1 ? both(is_open, a) : mux(is_open, a, filled(b_.width(a), false));
}

Value Operators::blend(Value mask, Value a, Value b) {
  const Value taken = both(mask, a);
  return either(taken, both(invert(mask), b));
}

void Operators::give(Value old, Roles role, Value value) {
  values_[key_of(old, role)] = value;
  is_whole_[old] |= role == kIsKnown;
}

void Operators::close() {
  for (; made_.size() > marks_.back(); made_.pop_back()) values_.erase(made_.back());
  marks_.pop_back();
}

Value Operators::get(Value old, Roles role) {
  const bool is_sure = !is_unknown(old);
  if (is_sure && (role == kOnes || role == kRaw)) return b_.now(old);
  if (is_sure && !b_.old()[old].type.is_bits()) return role == kIsKnown ? filled(1, true) : b_.now(old);
  const uint64_t key = key_of(old, role);
  if (const auto found = values_.find(key); found != values_.end()) return found->second;
  Value value = Value::None;
  if ((role == kFloating && !reach_.floats(routine_, old)) || (is_sure && is_tag(role))) {
    value = filled(width(old), false);
  } else if (is_sure && (role == kIsKnown || role == kKnown)) {
    value = filled(role == kKnown ? width(old) : 1, true);
  } else if (!is_sure && role != kLabel) {
    value = of_operation(old, role);
  }
  if (value == Value::None) value = derive(old, role);
  made_.push_back(key);
  return values_[key] = value;
}

Value Operators::derive(Value old, Roles role) {
  if (role == kRaw) return get(old, kOnes);
  if (role == kIsKnown)
    return width(old) == 1 ? get(old, kKnown) : equal(get(old, kKnown), filled(width(old), true));
  if (role == kLabel) {
    const Value raw = get(old, kRaw);
    return apply(Code::Concat, Type::bits(width(old) + 1), {raw, invert(get(old, kIsKnown))});
  }
  if (role == kKnown) {
    if (is_whole(old)) return repeat(get(old, kIsKnown), width(old));
    const Value ones = get(old, kOnes);
    return either(ones, get(old, kLow));
  }
  const Value bits = role == kOnes ? get(old, kRaw) : invert(get(old, kRaw));
  return is_whole(old) ? gate(get(old, kIsKnown), bits) : both(bits, get(old, kKnown));
}

bool Operators::is_whole(Value old) {
  if (!is_unknown(old)) return true;
  if (const auto found = is_whole_.find(old); found != is_whole_.end()) return found->second;
  const Instruction& step = b_.old()[old];
  const auto are_whole = [&](size_t first) {
    return std::ranges::all_of(std::span(step.operands).subspan(first),
                               [&](Value operand) { return is_whole(operand); });
  };
  const auto decide = [&] {
    switch (step.code) {
      case Code::Const:
      case Code::And:
      case Code::Or:
      case Code::Concat:
      case Code::Extend:
      case Code::MatchPattern: return false;
      case Code::Mux: return !is_unknown(step.operands[0]) && are_whole(1);
      case Code::Not:
      case Code::Xor:
      case Code::Eq:
      case Code::ReduceOr: return are_whole(0);
      default:
        return is_shift(step.code) ? !is_unknown(step.operands[0]) : !is_move(step.code) || are_whole(0);
    }
  };
  const bool result = decide();
  return is_whole_[old] = result;
}

Value Operators::on_all(const Instruction& step, Roles role) {
  std::vector<Value> operands;
  for (const Value operand : step.operands) operands.push_back(get(operand, role));
  return apply(step.code, step.type, std::move(operands), step.n);
}

Value Operators::is_all_known(std::span<const Value> olds) {
  Value result = filled(1, true);
  for (const Value old : olds) result = both(result, get(old, kIsKnown));
  return result;
}

Value Operators::of_operation(Value old, Roles role) {
  const Instruction& step = b_.old()[old];
  if (step.code == Code::Const) return of_constant(old, role);
  if (step.code > Code::MatchPattern || (step.code == Code::Eq && !b_.old()[step.operands[0]].type.is_bits()))
    return is_tag(role) ? own_tag(old, role, width(old)) : Value::None;  // The rest was given.
  if (is_move(step.code)) return of_move(old, role);
  if (is_shift(step.code)) return of_shift(old, role);
  if (step.code == Code::Mux) return of_mux(step, role);
  if (step.code <= Code::Xor) return of_logic(step, role);
  if (is_tag(role)) return tag_of_result(old, role);
  return is_whole(old) ? of_arithmetic(old, role) : of_comparison(step, role);
}

Value Operators::of_constant(Value old, Roles role) {
  if (is_tag(role)) return own_tag(old, role, width(old));
  const Constant& constant = b_.program().constants[b_.old()[old].n];
  const Bits z = constant.z.resized(width(old));
  if (role == kKnown) return b_.constant(~(constant.x.resized(width(old)) | z));
  return role == kOnes ? b_.constant(Bits(constant.value)) : role == kFloating ? b_.constant(z) : Value::None;
}

Value Operators::of_logic(const Instruction& step, Roles role) {
  Value a = step.operands[0];
  if (step.code == Code::Not) {
    if (role == kRaw) return invert(get(a, kRaw));
    return get(a, role == kOnes ? kLow : role == kLow ? kOnes : role);
  }
  Value b = step.operands[1];
  if (!is_unknown(a)) std::swap(a, b);
  const auto pair = [&](Code code, Roles own, Roles other) {
    const Value first = get(a, own);
    return apply(code, b_.type(first), {first, get(b, other)});
  };
  if (is_tag(role)) {
    const Value known = get(a, kKnown);
    const Value own = get(a, role);
    return is_unknown(b) ? blend(known, get(b, role), own) : own;
  }
  if (step.code == Code::Xor) {
    if (role == kRaw) return pair(Code::Xor, kRaw, kRaw);
    return role == kKnown || role == kIsKnown ? pair(Code::And, role, role) : Value::None;
  }
  const bool is_and = step.code == Code::And;
  if (role == kOnes) return pair(step.code, kOnes, kOnes);
  if (role == kLow) return pair(is_and ? Code::Or : Code::And, kLow, kLow);
  return role == kKnown && !is_unknown(b) ? pair(Code::Or, kKnown, is_and ? kLow : kOnes) : Value::None;
}

Value Operators::of_move(Value old, Roles role) {
  const Instruction& step = b_.old()[old];
  const Value a = step.operands[0];
  if (role == kIsKnown)
    return step.code != Code::Extract || is_whole(a) ? is_all_known(step.operands) : Value::None;
  if (role == kLow && step.code != Code::Concat && width(a) > 1) return Value::None;
  if (step.code != Code::Extend || (role != kKnown && role != kLow)) return on_all(step, role);
  if (width(old) == width(a)) return get(a, role);
  const Value own = get(a, role);
  return apply(Code::Concat, step.type, {own, filled(width(old) - width(a), true)});
}

Value Operators::of_shift(Value old, Roles role) {
  const Instruction& step = b_.old()[old];
  const Value amount = step.operands[1];
  const Value has_amount = get(amount, kIsKnown);
  if (role == kIsKnown) return is_whole(old) ? has_amount : Value::None;
  if (role == kLow) return Value::None;
  const Value distance = get(amount, kRaw);
  const auto shifted = [&](Value bits) { return apply(step.code, step.type, {bits, distance}); };
  const Value bits = get(step.operands[0], role);
  if (role == kRaw) return shifted(bits);
  if (!is_tag(role)) return gate(has_amount, role == kKnown ? invert(shifted(invert(bits))) : shifted(bits));
  const Value moved = shifted(bits);
  return mux(has_amount, moved, repeat(first_tag(amount, role), width(old)));
}

/// Under an unknown condition, the bits on which both sides agree stay (IEEE 1800, 11.4.11).
Value Operators::of_mux(const Instruction& step, Roles role) {
  const Value select = step.operands[0];
  const uint32_t bits = step.type.number;
  const auto sides = [&](Roles each) {
    const Value if_one = get(step.operands[1], each);
    return std::pair(if_one, get(step.operands[2], each));
  };
  const auto chosen = [&](Roles each) {
    const auto [a, b] = sides(each);
    return mux(get(select, kOnes), a, b);
  };
  if (!is_unknown(select)) {
    const bool is_direct = role != kIsKnown || (is_whole(step.operands[1]) && is_whole(step.operands[2]));
    return is_direct && (role != kLow || bits == 1) ? chosen(role) : Value::None;
  }
  if (bits == 1 && (role == kOnes || role == kLow)) {
    const auto [a, b] = sides(role);
    const Value first = either(a, get(select, kLow));
    return both(first, either(b, get(select, kOnes)));
  }
  if (role == kRaw) return chosen(kRaw);
  if (role == kOnes || role == kLow || role == kIsKnown || (role == kKnown && bits == 1)) return Value::None;
  const Value known = get(select, kIsKnown);
  const Value picked = chosen(role);
  if (role == kFloating) return gate(known, picked);
  if (is_tag(role)) return mux(known, picked, repeat(first_tag(select, role), bits));
  const auto [a, b] = sides(kRaw);
  const Value alike = invert(differ(a, b));
  const Value agreed = both(get(step.operands[1], kKnown), alike);
  return both(picked, either(repeat(known, bits), agreed));
}

Value Operators::agree(const Instruction& step, Roles role, Value mask) {
  const Value a = both(get(step.operands[0], role), mask);
  return equal(a, both(get(step.operands[1], role), mask));
}

/// One bit that differs, or one that is 1, decides it whatever the others are.
Value Operators::of_comparison(const Instruction& step, Roles role) {
  if (role != kOnes && role != kLow) return Value::None;
  const Value a = step.operands[0];
  if (step.code == Code::ReduceOr) {
    if (width(a) == 1) return get(a, role);
    const Value has_one = any(get(a, kOnes));
    return role == kOnes ? has_one : both(invert(has_one), get(a, kIsKnown));
  }
  const Value b = step.operands[1];
  if (role == kLow) {
    const Value known = get(a, kKnown);
    return invert(agree(step, kRaw, both(known, get(b, kKnown))));
  }
  if (step.code == Code::Eq) {
    const Value is_equal = on_all(step, kRaw);
    return both(is_equal, is_all_known(step.operands));
  }
  const Value compared = get(b, kKnown);
  const Value is_equal = agree(step, kRaw, compared);
  return both(is_equal, agree(step, kKnown, compared));
}

Value Operators::of_arithmetic(Value old, Roles role) {
  const Instruction& step = b_.old()[old];
  if (role == kRaw) return on_all(step, kRaw);
  if (role != kIsKnown) return Value::None;
  const Value known = is_all_known(step.operands);
  const Code code = step.code;
  if (code == Code::Div || code == Code::Rem || code == Code::SignedDiv || code == Code::SignedRem)
    return both(known, any(get(step.operands[1], kRaw)));
  if (code != Code::Power || (step.n & 2) == 0) return known;
  const Value is_negative = b_.extract(get(step.operands[1], kRaw), width(step.operands[1]) - 1, 1);
  const Value has_base = any(get(step.operands[0], kRaw));
  return both(known, either(has_base, invert(is_negative)));
}

Value Operators::first_tag(Value old, Roles tag) {
  const Value known = get(old, kKnown);
  const Value carried = apply(Code::Add, b_.type(known), {known, b_.constant(width(old), 1)});
  const Value lowest = both(carried, invert(known));
  return any(both(lowest, get(old, tag)));
}

Value Operators::tag_of_result(Value old, Roles tag) {
  Value bit = own_tag(old, tag, 1);
  for (const Value operand : b_.old()[old].operands) {
    const Value known = get(operand, kIsKnown);
    bit = mux(known, bit, first_tag(operand, tag));
  }
  return repeat(bit, width(old));
}

Value Operators::test(const Instruction& step) {
  const Value a = step.operands[0];
  if (step.code == Code::Known) return get(a, kOnes);
  if (step.code == Code::ZBits) return get(a, kFloating);
  if (step.code == Code::XBits) {
    const Value known = get(a, kKnown);
    return invert(either(known, get(a, kFloating)));
  }
  const Value b = step.operands[1];
  const auto of_both = [&](Code code, Roles role) {
    const Value first = get(a, role);
    return apply(code, code == Code::Eq ? Type::bits(1) : b_.type(first), {first, get(b, role)});
  };
  if (step.code == Code::MatchX || step.code == Code::MatchPattern)
    return agree(step, kRaw, of_both(Code::And, kKnown));
  if (step.code == Code::Same && !is_unknown(a) && !is_unknown(b)) return of_both(Code::Eq, kRaw);
  if (step.code == Code::Same && is_unknown(a) != is_unknown(b)) {
    const Value sure = is_unknown(a) ? b : a;
    if (width(a) > 1 || b_.constant_of(b_.now(sure)) == nullptr) return of_both(Code::Eq, kLabel);
    return get(sure == a ? b : a, b_.constant_of(b_.now(sure))->value.is_zero() ? kLow : kOnes);
  }
  const Value compared =
      step.code == Code::Same ? filled(width(a), true) : invert(of_both(Code::Or, kFloating));
  Value result = agree(step, kOnes, compared);
  result = both(result, agree(step, kKnown, compared));
  return step.code == Code::Same ? both(result, of_both(Code::Eq, kFloating)) : result;
}

}  // namespace verilane::program
