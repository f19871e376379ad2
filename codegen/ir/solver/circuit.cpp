#include "codegen/ir/solver/circuit.h"

#include <algorithm>
#include <utility>

namespace verilane::solver {
namespace {

constexpr size_t kMostGates = 1 << 23;

Word inverted(Word a) {
  for (Literal& bit : a) bit ^= 1;
  return a;
}

Word resized(Word a, size_t width, Literal fill = kFalse) {
  a.resize(width, fill);
  return a;
}

}  // namespace

Literal Circuit::input() {
  if (gates_.size() > kMostGates) throw TooHard();
  gates_.emplace_back();
  return 2 * (gates_.size() - 1);
}

Literal Circuit::add(Gate gate) {
  if (gate.a > gate.b) std::swap(gate.a, gate.b);
  const auto [entry, is_new] = known_.try_emplace(uint64_t{gate.a} << 34 | uint64_t{gate.b} << 2 | gate.kind);
  if (is_new) {
    entry->second = input();
    gates_.back() = gate;
  }
  return entry->second;
}

Literal Circuit::both(Literal a, Literal b) {
  if (a == kFalse || b == kFalse || a == (b ^ 1)) return kFalse;
  return a == kTrue || a == b ? b : b == kTrue ? a : add({Gate::And, a, b});
}

Literal Circuit::differ(Literal a, Literal b) {
  if (a <= kTrue || b <= kTrue || a / 2 == b / 2) return a ^ b;
  return add({Gate::Xor, a & ~1U, b & ~1U}) ^ ((a ^ b) & 1);
}

Literal Circuit::any(const Word& a) {
  Literal result = kFalse;
  for (const Literal bit : a) result = either(result, bit);
  return result;
}

Word Circuit::constant(const Bits& value) {
  Word word(value.width());
  for (size_t i = 0; i < word.size(); ++i) word[i] = value.bit(i) ? kTrue : kFalse;
  return word;
}

void Circuit::align(const Word& word) {
  for (uint32_t i = 0; i < word.size(); ++i)
    if (is_input(word[i]) && gates_[word[i] / 2].a == Gate::kUnused) gates_[word[i] / 2].a = i;
}

Literal Circuit::equal(const Word& a, const Word& b) {
  align(a);
  align(b);
  Literal result = kTrue;
  for (size_t i = 0; i < a.size(); ++i) result = both(result, differ(a[i], b.at(i)) ^ 1);
  return result;
}

Literal Circuit::less(const Word& a, const Word& b, bool is_signed) {
  align(a);
  align(b);
  Literal result = kFalse;
  for (size_t i = 0; i < a.size(); ++i) {
    const Literal flip = is_signed && i + 1 == a.size() ? 1 : 0;
    const Literal is_low = a[i] ^ flip ^ 1;
    const Literal is_high = b.at(i) ^ flip;
    const Literal decides = both(is_low, is_high);
    result = either(decides, both(either(is_low, is_high), result));
  }
  return result;
}

Word Circuit::choose(Literal select, Word if_one, const Word& if_zero) {
  for (size_t i = 0; i < if_one.size(); ++i) {
    if (if_one[i] == if_zero.at(i)) continue;
    const Literal taken = both(select, if_one[i]);
    if_one[i] = either(taken, both(select ^ 1, if_zero[i]));
  }
  return if_one;
}

/// Returns the carry out.
Literal Circuit::add_to(Word& sum, const Word& b, Literal carry) {
  for (size_t i = 0; i < sum.size(); ++i) {
    const Literal half = differ(sum[i], b.at(i));
    const Literal made = both(sum[i], b[i]);
    sum[i] = differ(half, carry);
    carry = either(made, both(half, carry));
  }
  return carry;
}

Word Circuit::negated_if(Literal condition, Word a) {
  for (Literal& bit : a) bit = differ(bit, condition);
  add_to(a, Word(a.size()), condition);
  return a;
}

Word Circuit::multiply(const Word& a, const Word& b) {
  if (std::ranges::count(a, kFalse) > std::ranges::count(b, kFalse)) return multiply(b, a);
  Word product(a.size());
  for (size_t i = 0; i < b.size(); ++i) {
    if (b[i] == kFalse) continue;
    Word row(a.size());
    for (size_t j = i; j < row.size(); ++j) row[j] = both(a[j - i], b[i]);
    add_to(product, row, kFalse);
  }
  return product;
}

Word Circuit::divide(const Word& a, const Word& b, bool is_signed, bool gives_rest) {
  if (is_signed)
    return negated_if(gives_rest ? a.back() : differ(a.back(), b.back()),
                      divide(negated_if(a.back(), a), negated_if(b.back(), b), false, gives_rest));
  Word divisor = b;
  while (!divisor.empty() && divisor.back() == kFalse) divisor.pop_back();
  divisor.push_back(kFalse);
  Word quotient(a.size());
  Word rest(divisor.size());
  for (size_t i = a.size(); i-- > 0;) {
    rest.pop_back();
    rest.insert(rest.begin(), a[i]);
    Word reduced = rest;
    quotient[i] = add_to(reduced, inverted(divisor), kTrue);
    rest = choose(quotient[i], reduced, rest);
  }
  return choose(any(b), gives_rest ? resized(rest, a.size()) : quotient, Word(a.size()));
}

Word Circuit::shift(Word a, const Word& amount, bool goes_up, Literal fill) {
  for (size_t i = 0; i < amount.size(); ++i) {
    const size_t step = size_t{1} << std::min<size_t>(i, 32);
    Word moved(a.size(), fill);
    for (size_t j = step; j < a.size(); ++j) moved[goes_up ? j : j - step] = a[goes_up ? j - step : j];
    a = choose(amount[i], std::move(moved), a);
  }
  return a;
}

Word Circuit::power(const Word& a, const Word& b, uint32_t signs) {
  const Word one = constant(Bits(a.size(), 1));
  Word result = one;
  Word square = a;
  for (const Literal bit : b) {
    if (bit != kFalse) result = choose(bit, multiply(result, square), result);
    square = multiply(square, square);
  }
  if ((signs & 2) == 0) return result;
  const Literal is_minus_one = (signs & 1) != 0 ? any(inverted(a)) ^ 1 : kFalse;
  return choose(both(b.back(), either(is_minus_one, equal(a, one)) ^ 1), Word(a.size()), result);
}

Word Circuit::count_ones(std::span<const Literal> bits, uint32_t width) {
  if (bits.size() == 1) return resized({bits[0]}, width);
  Word sum = count_ones(bits.first(bits.size() / 2), width);
  add_to(sum, count_ones(bits.subspan(bits.size() / 2), width), kFalse);
  return sum;
}

Word Circuit::compute(program::Code code, uint32_t width, uint32_t n, const Word& a, const Word& b,
                      const Word& c) {
  using enum program::Code;
  if (code >= And && code <= Rem) {
    align(a);
    align(b);
  }
  Word result = a;
  switch (code) {
    case Not: return inverted(a);
    case And:
    case Or:
    case Xor:
      for (size_t i = 0; i < a.size(); ++i)
        result[i] = code == And  ? both(a[i], b.at(i))
                    : code == Or ? either(a[i], b.at(i))
                                 : differ(a[i], b.at(i));
      return result;
    case Add: add_to(result, b, kFalse); return result;
    case Sub: add_to(result, inverted(b), kTrue); return result;
    case Mul: return multiply(a, resized(b, a.size()));
    case Div:
    case Rem:
    case SignedDiv:
    case SignedRem: return divide(a, b, code >= SignedDiv, code == Rem || code == SignedRem);
    case Eq: return {equal(a, b)};
    case Less:
    case SignedLess: return {less(a, b, code == SignedLess)};
    case ReduceOr: return {any(a)};
    case ReduceXor:
      for (size_t i = 1; i < a.size(); ++i) result[0] = differ(result[0], a[i]);
      return {result[0]};
    case Mux: return choose(a[0], b, c);
    case Shl:
    case Shr:
    case SignedShr: return shift(a, b, code == Shl, code == SignedShr ? a.back() : kFalse);
    case Extract:
      result.erase(result.begin(), result.begin() + std::min<ptrdiff_t>(n, std::ssize(a)));
      return resized(result, width);
    case Concat: result.insert(result.end(), b.begin(), b.end()); return result;
    case Power: return power(a, b, n);
    case Extend:
    case SignedExtend: return resized(a, width, code == Extend ? kFalse : a.back());
    case Replicate:
    case Reverse:
      result.resize(width);
      for (size_t i = 0; i < width; ++i)
        result[i] = a.at(code == Replicate || n == 0 ? i % a.size() : width - (i / n + 1) * n + i % n);
      return result;
    case CountOnes: return count_ones(a, width);
    case Log2:
      result.assign(width, kFalse);
      for (size_t i = 0; i < a.size(); ++i) {
        Word step(a.size());
        step[i] = kTrue;
        result = choose(less(step, a, false), constant(Bits(width, i + 1)), result);
      }
      return result;
    default: throw TooHard();
  }
}

Word Circuit::support(std::span<const Literal> literals) {
  visits_.resize(gates_.size());
  visits_[0] = ++visit_;
  Word inputs;
  for (Word pending(literals.begin(), literals.end()); !pending.empty();) {
    const uint32_t index = pending.back() / 2;
    pending.pop_back();
    if (std::exchange(visits_[index], visit_) == visit_) continue;
    const Gate& gate = gates_[index];
    if (gate.kind == Gate::Input) inputs.push_back(2 * index);
    if (gate.kind != Gate::Input) pending.insert(pending.end(), {gate.a, gate.b});
  }
  std::ranges::sort(inputs);
  return inputs;
}

}  // namespace verilane::solver
