#include "codegen/ir/program/evaluate.h"

#include <bit>
#include <cmath>

#include "runtime/random.h"
#include "support/diagnostic.h"

namespace verilane::program {
namespace {

bool is_negative(const Bits& a) { return a.bit(a.width() - 1); }
Bits negated_if(bool condition, const Bits& a) { return condition ? Bits(a.width()) - a : a; }
Bits magnitude(const Bits& a) { return negated_if(is_negative(a), a); }
Bits one_bit(bool value) { return Bits(1, value ? 1 : 0); }
Bits real_bits(double value) { return Bits(64, vl::result_bits(value)); }
double real_in(const Bits& a) { return vl::real_of(a.low_word()); }

/// As Bits::extract, but with the sign above the top.
Bits signed_extract(const Bits& a, uint64_t offset, size_t width) {
  return is_negative(a) ? ~(~a).extract(offset, width) : a.extract(offset, width);
}

/// `count` copies or parts side by side, where `part(i)` gives the i-th from the bottom.
Bits side_by_side(size_t width, size_t count, const auto& part) {
  Bits result(width);
  for (size_t i = 0, offset = 0; i < count; ++i) {
    const Bits& bits = part(i);
    result.insert(offset, bits);
    offset += bits.width();
  }
  return result;
}

Bits power(const Bits& base, const Bits& exponent, bool is_base_signed, bool is_exponent_signed) {
  Bits result(base.width(), 1);
  if (is_exponent_signed && is_negative(exponent)) {
    if (is_base_signed && base.is_ones()) return exponent.bit(0) ? base : result;
    return base == result ? result : Bits(base.width());
  }
  for (size_t i = exponent.significant_bits(); i-- > 0;) {
    result = result * result;
    if (exponent.bit(i)) result = result * base;
  }
  return result;
}

double real_of_unsigned(const Bits& a) {
  const size_t dropped = std::max<size_t>(a.significant_bits(), 64) - 64;
  // A low bit stands for all that is dropped, so that the conversion rounds once.
  const uint64_t sticky = dropped > 0 && !a.resized(dropped).is_zero() ? 1 : 0;
  return std::ldexp(static_cast<double>(a.extract(dropped, 64).low_word() | sticky),
                    static_cast<int>(dropped));
}

Bits bits_of_real(double real, size_t width) {
  Bits result(width);
  if (!std::isfinite(real)) return result;
  const double whole = std::round(std::abs(real));
  const int shift = whole < 0x1p63 ? 0 : std::ilogb(whole) - 62;
  result.insert(shift, Bits(64, static_cast<uint64_t>(std::ldexp(whole, -shift))));
  return negated_if(real < 0, result);
}

Bits draw(Distribution distribution, std::span<const Bits* const> operands) {
  const auto argument = [&](size_t i) {
    return i < operands.size() ? static_cast<int32_t>(operands[i]->low_word()) : 0;
  };
  vl::StandardRandom generator{static_cast<uint32_t>(argument(0))};
  const auto result = static_cast<uint32_t>([&] {
    switch (distribution) {
      case Distribution::Random: return generator.random();
      case Distribution::Uniform: return generator.uniform(argument(1), argument(2));
      case Distribution::Normal: return generator.normal(argument(1), argument(2));
      case Distribution::Exponential: return generator.exponential(argument(1));
      case Distribution::Poisson: return generator.poisson(argument(1));
      case Distribution::ChiSquare: return generator.chi_square(argument(1));
      case Distribution::T: return generator.t(argument(1));
      case Distribution::Erlang: return generator.erlang(argument(1), argument(2));
    }
    throw internal_error("no such distribution");
  }());
  return Bits(64, uint64_t{generator.seed} << 32 | result);
}

}  // namespace

double evaluate(RealFunction function, double a, double b) {
  switch (function) {
    case RealFunction::Negate: return -a;
    case RealFunction::Short: return static_cast<float>(a);
    case RealFunction::Truncate: return std::trunc(a);
    case RealFunction::Floor: return std::floor(a);
    case RealFunction::Ceil: return std::ceil(a);
    case RealFunction::Sqrt: return std::sqrt(a);
    case RealFunction::Exp: return std::exp(a);
    case RealFunction::Ln: return std::log(a);
    case RealFunction::Log10: return std::log10(a);
    case RealFunction::Sin: return std::sin(a);
    case RealFunction::Cos: return std::cos(a);
    case RealFunction::Tan: return std::tan(a);
    case RealFunction::Asin: return std::asin(a);
    case RealFunction::Acos: return std::acos(a);
    case RealFunction::Atan: return std::atan(a);
    case RealFunction::Sinh: return std::sinh(a);
    case RealFunction::Cosh: return std::cosh(a);
    case RealFunction::Tanh: return std::tanh(a);
    case RealFunction::Asinh: return std::asinh(a);
    case RealFunction::Acosh: return std::acosh(a);
    case RealFunction::Atanh: return std::atanh(a);
    case RealFunction::Add: return a + b;
    case RealFunction::Sub: return a - b;
    case RealFunction::Mul: return a * b;
    case RealFunction::Div: return a / b;
    case RealFunction::Pow: return std::pow(a, b);
    case RealFunction::Atan2: return std::atan2(a, b);
    case RealFunction::Hypot: return std::hypot(a, b);
  }
  throw internal_error("no such real function");
}

Bits evaluate(const Instruction& instruction, std::span<const Bits* const> operands) {
  const size_t width = instruction.type.number;
  const auto n = static_cast<uint64_t>(instruction.n);
  const Bits& a = *operands[0];
  const Bits& b = *operands[operands.size() > 1 ? 1 : 0];
  switch (instruction.code) {
    case Code::Not: return ~a;
    case Code::And: return a & b;
    case Code::Or: return a | b;
    case Code::Xor: return a ^ b;
    case Code::Add: return a + b;
    case Code::Sub: return a - b;
    case Code::Mul: return a * b;
    case Code::Div: return a.divide(b).first;
    case Code::Rem: return a.divide(b).second;
    case Code::Eq: return one_bit(a == b);
    case Code::Less: return one_bit(a < b);
    case Code::ReduceOr: return one_bit(!a.is_zero());
    case Code::ReduceXor: return Bits(1, a.count_ones());
    case Code::Mux: return a.bit(0) ? b : *operands[2];
    case Code::Shl: {
      Bits result(width);
      result.insert(b.saturated(), a);
      return result;
    }
    case Code::Extract: return a.extract(n, width);
    case Code::Concat:
      return side_by_side(width, operands.size(), [&](size_t i) -> const Bits& { return *operands[i]; });

    case Code::Shr: return a.extract(b.saturated(), width);
    case Code::SignedShr: return signed_extract(a, b.saturated(), width);
    case Code::SignedDiv:
      return negated_if(is_negative(a) != is_negative(b), magnitude(a).divide(magnitude(b)).first);
    case Code::SignedRem: return negated_if(is_negative(a), magnitude(a).divide(magnitude(b)).second);
    case Code::SignedLess: return one_bit(is_negative(a) == is_negative(b) ? a < b : is_negative(a));
    case Code::Power: return power(a, b, (n & 1) != 0, (n & 2) != 0);
    case Code::Extend: return a.resized(width);
    case Code::SignedExtend: return signed_extract(a, 0, width);
    case Code::Replicate:
      return side_by_side(width, ceil_div(width, a.width()), [&](size_t) -> const Bits& { return a; });
    case Code::Reverse:
      return side_by_side(width, width / n, [&](size_t i) { return a.extract(width - (i + 1) * n, n); });
    case Code::CountOnes: return Bits(width, a.count_ones());
    case Code::Log2: return Bits(width, a.significant_bits() - (a.count_ones() == 1 ? 1 : 0));

    case Code::RealMath: return real_bits(evaluate(static_cast<RealFunction>(n), real_in(a), real_in(b)));
    case Code::RealEq: return one_bit(real_in(a) == real_in(b));
    case Code::RealLess: return one_bit(real_in(a) < real_in(b));
    case Code::RealOfBits:
      return real_bits(n == 1 && is_negative(a) ? -real_of_unsigned(magnitude(a)) : real_of_unsigned(a));
    case Code::BitsOfReal: return bits_of_real(real_in(a), width);
    case Code::RealOfFloat: return real_bits(std::bit_cast<float>(static_cast<uint32_t>(a.low_word())));
    case Code::FloatOfReal: return Bits(32, vl::float_bits(real_in(a)));

    case Code::Draw: return draw(static_cast<Distribution>(n), operands);
    default:
      throw internal_error("cannot evaluate code " + std::to_string(static_cast<int>(instruction.code)));
  }
}

}  // namespace verilane::program
