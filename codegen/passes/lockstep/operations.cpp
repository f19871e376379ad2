#include <algorithm>
#include <bit>

#include "codegen/ir/kernel/shape.h"
#include "codegen/passes/lockstep/function.h"
#include "runtime/lockstep/calls.h"
#include "support/diagnostic.h"

namespace verilane::lockstep {

using Op = program::Code;

std::optional<uint64_t> FunctionLowering::constant_in(const Rope& a) {
  if (!std::ranges::all_of(a.pieces(),
                           [&](const Rope::Piece& piece) { return b_.constant(piece.value).has_value(); }))
    return std::nullopt;
  const std::vector<Value> low = long_of(a);
  if (b_.constant(b_.any(a.part(64, a.width()))) != 0U) return UINT64_MAX;
  return uint64_t{*b_.constant(low[1])} << 32 | *b_.constant(low[0]);
}

Rope FunctionLowering::sign_extended(const Rope& a, uint32_t width) {
  Rope result = a;
  if (width > a.width()) result.append(words::WordBuilder::repeat(sign_of(a), width - a.width()));
  return result;
}

Rope FunctionLowering::negated_if(Value condition, const Rope& a) {
  return b_.mux(condition, b_.sum(Kind::Sub, zeros(a.width()), a), a);
}

Rope FunctionLowering::with_sign_flipped(const Rope& a) {
  Bits top(a.width());
  top.set_bit(a.width() - 1, true);
  return b_.bitwise(Kind::Xor, a, b_.constant(top));
}

Rope FunctionLowering::shift_right(const Rope& a, const Rope& amount) {
  if (const std::optional<uint64_t> fixed = constant_in(amount))
    return b_.extract(a, std::min<uint64_t>(*fixed, a.width()), a.width());
  const Rope near = amount.part(0, std::bit_width(a.width() - 1));
  return b_.mux(b_.any(amount.part(near.width(), amount.width())), zeros(a.width()),
                b_.window(a, near, 1, a.width()));
}

/// A constant divisor becomes a product (Granlund and Montgomery, 1994).
Rope FunctionLowering::divide(const Rope& a, const Rope& b, bool wants_remainder) {
  const uint32_t width = a.width();
  const uint64_t divisor = constant_in(b).value_or(0);
  if (std::has_single_bit(divisor))
    return b_.extract(
        wants_remainder ? a.part(0, std::countr_zero(divisor)) : a.part(std::countr_zero(divisor), width), 0,
        width);
  std::vector<Value> operands = long_of(a);
  if (divisor == 0 || divisor > UINT32_MAX || b_.constant(operands[1]) != 0U) {
    std::ranges::copy(long_of(b), std::back_inserter(operands));
    return b_.rope(call(vl::Call::Divide, operands, 4), 128).part(wants_remainder ? 64 : 0, width);
  }
  const int shift = std::bit_width(divisor);
  const Value high = b_.binary(Kind::MulHigh, operands[0],
                               b_.word((((uint64_t{1} << shift) - divisor) << 32) / divisor + 1));
  const Value half = b_.binary(Kind::Right, b_.binary(Kind::Sub, operands[0], high), b_.word(1));
  const Value quotient = b_.binary(Kind::Right, b_.binary(Kind::Add, high, half), b_.word(shift - 1));
  return b_.extract(as_rope(wants_remainder ? b_.binary(Kind::Sub, operands[0],
                                                        b_.binary(Kind::Mul, quotient, b_.word(divisor)))
                                            : quotient),
                    0, width);
}

Rope FunctionLowering::power(const Step& step) {
  const Rope& base = (*this)[step.operands[0]];
  const Rope& exponent = (*this)[step.operands[1]];
  const Rope one = b_.constant(Bits(base.width(), 1));
  std::vector<Value> operands = long_of(base);
  std::ranges::copy(long_of(exponent), std::back_inserter(operands));
  Rope result = constant_in(base) == 2U
                    ? b_.shift_left(one, exponent)
                    : b_.rope(call(vl::Call::Power, operands, 2), 64).part(0, base.width());
  if ((step.n & 2) == 0) return result;
  // Only 1 and -1 have inverses, and each is its own.
  const Value has_inverse =
      b_.either(b_.equal(base, one), (step.n & 1) != 0 ? b_.invert(b_.any(b_.invert(base))) : b_.mask(false));
  return b_.mux(b_.both(sign_of(exponent), b_.invert(has_inverse)), zeros(base.width()), result);
}

Value FunctionLowering::count_ones(const std::vector<Value>& words) {
  Value total = b_.word(0);
  for (Value x : words) {
    for (uint32_t shift = 1;
         const uint32_t low : {0x55555555U, 0x33333333U, 0x0f0f0f0fU, 0x00ff00ffU, 0x0000ffffU}) {
      x = b_.binary(Kind::Add, b_.both(x, b_.word(low)),
                    b_.both(b_.binary(Kind::Right, x, b_.word(shift)), b_.word(low)));
      shift *= 2;
    }
    total = b_.binary(Kind::Add, total, x);
  }
  return total;
}

Rope FunctionLowering::log2(const Rope& a) {
  Rope smeared = b_.mux(b_.any(a), b_.sum(Kind::Sub, a, b_.constant(Bits(a.width(), 1))), zeros(a.width()));
  for (uint32_t shift = 1; shift < a.width(); shift *= 2)
    smeared = b_.bitwise(Kind::Or, smeared, b_.extract(smeared, shift, a.width()));
  return as_rope(count_ones(b_.words_of(smeared)));
}

Rope FunctionLowering::compute(const Step& step) {
  if (step.code == program::kAsk) return ask(step);
  const auto bit = [](Value mask) { return words::WordBuilder::repeat(mask); };
  const auto operand = [&](size_t i) -> const Rope& { return (*this)[step.operands[i]]; };
  const uint32_t width = step.type.number;
  if (step.code == program::kGiven) return b_.rope(act(vl::Call::Given, {b_.word(0)}, words32(width)), width);
  if (step.code == program::kTally)
    return as_rope(act(vl::Call::Tally, {word_of(step.operands[0]), word_of(step.operands[1])}, 1)[0], 1);
  if (step.code == program::kInside) return operand(0);
  if (step.code == program::kInOthers) {
    const Value others = b_.both(b_.add({Kind::Active, true, {}, 1}), b_.invert(active()));
    const Value is_set = cache_.fetch(homes_[static_cast<VariableId>(step.n)].fields.at(0).slot);
    return bit(b_.add({Kind::Any, true, {b_.both(others, is_set)}}));
  }
  if (step.code == program::kVote)
    return bit(b_.add({Kind::Any, true, {b_.both(active(), b_.mask_of(operand(0)))}}));
  if (step.code == program::kEnd) {
    const std::vector<Value> time = long_of(operand(1));
    call(vl::Call::End, {word_of(step.operands[0]), word_of(step.operands[2]), time[0], time[1]});
    return {};
  }
  Rope result;
  switch (step.code) {
    case Op::Const: return b_.constant(program_.constants[step.n].value);
    case Op::Not: return b_.invert(operand(0));
    case Op::And: return b_.bitwise(Kind::And, operand(0), operand(1));
    case Op::Or: return b_.bitwise(Kind::Or, operand(0), operand(1));
    case Op::Xor: return b_.bitwise(Kind::Xor, operand(0), operand(1));
    case Op::Add: return b_.sum(Kind::Add, operand(0), operand(1));
    case Op::Sub: return b_.sum(Kind::Sub, operand(0), operand(1));
    case Op::Mul: return b_.product(operand(0), operand(1));
    case Op::Div:
    case Op::Rem: return divide(operand(0), operand(1), step.code == Op::Rem);
    case Op::Eq:
      if (routine_[step.operands[0]].type.is_bits()) return bit(b_.equal(operand(0), operand(1)));
      return bit(b_.invert(b_.any(
          as_rope(call(vl::Call::Compare, {word_of(step.operands[0]), word_of(step.operands[1])}, 1)[0]))));
    case Op::Less: return bit(b_.less(operand(0), operand(1)));
    case Op::ReduceOr: return bit(b_.any(operand(0)));
    case Op::ReduceXor: return bit(b_.parity(operand(0)));
    case Op::Mux: return b_.mux(b_.mask_of(operand(0)), operand(1), operand(2));
    case Op::Shl:
      if (!constant_in(operand(1))) return b_.shift_left(operand(0), operand(1));
      result = zeros(std::min<uint64_t>(*constant_in(operand(1)), width));
      result.append(operand(0));
      return result.part(0, width);
    case Op::Extract: return operand(0).part(step.n, width);
    case Op::Concat:
      for (const Old part : step.operands) result.append((*this)[part]);
      return result;
    case Op::Shr: return shift_right(operand(0), operand(1));
    case Op::SignedShr:
      result = words::WordBuilder::repeat(sign_of(operand(0)), width);
      return b_.bitwise(Kind::Xor, result,
                        shift_right(b_.bitwise(Kind::Xor, result, operand(0)), operand(1)));
    case Op::SignedDiv:
    case Op::SignedRem: {
      const std::array signs = {sign_of(operand(0)), sign_of(operand(1))};
      result = divide(negated_if(signs[0], operand(0)), negated_if(signs[1], operand(1)),
                      step.code == Op::SignedRem);
      return negated_if(step.code == Op::SignedRem ? signs[0] : b_.binary(Kind::Xor, signs[0], signs[1]),
                        result);
    }
    case Op::SignedLess: return bit(b_.less(with_sign_flipped(operand(0)), with_sign_flipped(operand(1))));
    case Op::Power: return power(step);
    case Op::Extend: return b_.extract(operand(0), 0, width);
    case Op::SignedExtend: return sign_extended(operand(0), width);
    case Op::Replicate:
      if (operand(0).width() == 1) return sign_extended(operand(0), width);
      while (result.width() < width) result.append(operand(0));
      return result.part(0, width);
    case Op::Reverse:
      while (result.width() < width) result.append(operand(0).part(width - result.width() - step.n, step.n));
      return result;
    case Op::CountOnes: return as_rope(count_ones(b_.words_of(operand(0))));
    case Op::Log2: return log2(operand(0));
    default:
      return step.code == Op::Draw || (step.code >= Op::RealMath && step.code <= Op::FloatOfReal)
                 ? compute_real(step)
                 : compute_text(step);
  }
}

Rope FunctionLowering::compute_real(const Step& step) {
  using program::RealFunction;
  const Rope& a = (*this)[step.operands[0]];
  const auto result_of = [&](vl::Call what, std::vector<Value> operands) {
    return b_.rope(call(what, std::move(operands), 2), 64);
  };
  std::vector<Value> operands =
      long_of(step.code == Op::RealOfBits && step.n == 1 ? sign_extended(a, 64) : a);
  if (step.code <= Op::RealLess)
    std::ranges::copy(long_of((*this)[step.operands.back()]), std::back_inserter(operands));
  switch (step.code) {
    case Op::RealMath: {
      const int64_t gap =
          step.n >= static_cast<int64_t>(RealFunction::Add)
              ? static_cast<int64_t>(RealFunction::Add) - static_cast<int64_t>(vl::ExactFunction::Add)
              : 0;
      operands.push_back(b_.word(step.n - gap));
      return result_of(vl::Call::RealMath, operands);
    }
    case Op::RealEq:
    case Op::RealLess:
      return result_of(vl::Call::RealCompare, operands).part(step.code == Op::RealEq ? 0 : 1, 1);
    case Op::RealOfBits: return result_of(vl::Call::RealOfBits, {operands[0], operands[1], b_.word(step.n)});
    case Op::BitsOfReal: return result_of(vl::Call::BitsOfReal, operands).part(0, step.type.number);
    case Op::RealOfFloat: return result_of(vl::Call::RealOfFloat, operands);
    case Op::FloatOfReal: return result_of(vl::Call::FloatOfReal, operands).part(0, 32);
    default:
      if (static_cast<program::Distribution>(step.n) == program::Distribution::Random)
        return result_of(vl::Call::Uniform, {operands[0], b_.word(1U << 31), b_.word(INT32_MAX)});
      return result_of(vl::Call::Uniform,
                       {operands[0], word_of(step.operands[1]), word_of(step.operands[2])});
  }
}

Rope FunctionLowering::compute_text(const Step& step) {
  std::vector<Value> in;
  for (const Old operand : step.operands)
    std::ranges::copy(b_.words_of((*this)[operand]), std::back_inserter(in));
  const auto made_by = [&](vl::Call what, std::vector<Value> operands) {
    const Value result = new_temporary();
    operands.insert(operands.begin(), result);
    act(what, std::move(operands));
    return as_rope(result);
  };
  switch (step.code) {
    case Op::Text: return as_rope(b_.word(homes_.place_of_text(program_.texts[step.n])));
    case Op::Default: return zeros(step.type.is_bits() ? step.type.number : 32);
    case Op::Make: return as_rope(make(step));
    case Op::StringOfBits:
    case Op::JoinStrings:
      in.insert(in.begin(), b_.word(in.size()));
      return made_by(step.code == Op::JoinStrings ? vl::Call::Join : vl::Call::StringOfBits, in);
    case Op::BitsOfString: {
      const uint32_t count = words32(step.type.number);
      return b_.rope(call(vl::Call::BitsOfString, {in[0], b_.word(count)}, count), step.type.number);
    }
    case Op::Length: return as_rope(call(vl::Call::Size, {in[0], b_.word(0)}, 1)[0]);
    case Op::Substring: return made_by(vl::Call::Substring, in);
    case Op::Compare: return as_rope(call(vl::Call::Compare, in, 1)[0]);
    case Op::ChangeCase: return made_by(vl::Call::ChangeCase, {in[0], b_.word(step.n)});
    case Op::Sort:
      return made_by(vl::Call::Sort,
                     {in[0], in[1], b_.word(step.n),
                      b_.word(program_[routine_[step.operands[1]].type].parts[0].number), b_.word(step.m)});
    default: throw internal_error("a sequence has a code that no kernel can run");
  }
}

Rope FunctionLowering::ask(const Step& step) {
  const Question& question = linker_.sequence.questions[step.n];
  const Op code = question.instruction.code;
  const auto sharing = code == Op::HasPlusarg || code == Op::ScanPlusarg    ? vl::Question::Always
                       : code == Op::BitsOfToken || code == Op::RealOfToken ? vl::Question::IfStringsAre
                       : code == Op::ReadImage                              ? vl::Question::UnlessFiles
                       : code == Op::Open                                   ? vl::Question::OpensFile
                                                                            : vl::Question::Never;
  std::vector<Value> strings;
  std::vector<Value> bits;
  for (const Old operand : std::span(step.operands).first(step.operands.size() - 1))
    std::ranges::copy(b_.words_of((*this)[operand]),
                      std::back_inserter(routine_[operand].type.is_bits() ? bits : strings));
  const uint32_t result_words = step.type.is_bits() ? words32(step.type.number) : 0;
  const Value place = step.type.kind > Type::Kind::Bits ? new_temporary() : b_.word(0);
  const Type element = step.type.is_aggregate() ? program_[step.type].parts[0] : Type();
  const std::vector<Value> time = long_of((*this)[step.operands.back()]);
  std::vector operands = {
      b_.word(step.n),
      time[0],
      time[1],
      b_.word(sharing),
      b_.word(result_words),
      place,
      b_.word(element == Type::string() ? vl::Question::kOfStrings : words32(element.number)),
      b_.word(strings.size()),
      b_.word(bits.size())};
  operands.insert(operands.end(), strings.begin(), strings.end());
  operands.insert(operands.end(), bits.begin(), bits.end());
  const std::vector<Value> results = act(vl::Call::Ask, std::move(operands), result_words);
  return step.type.is_bits() ? b_.rope(results, step.type.number) : as_rope(place);
}

}  // namespace verilane::lockstep
