#include "codegen/passes/batch/word_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/diagnostic.h"

namespace verilane::words {
namespace {

uint32_t low_bits(uint64_t count) { return static_cast<uint32_t>(low_mask(std::min<uint64_t>(count, 32))); }

uint32_t evaluate(Kind kind, uint32_t a, uint32_t b) {
  switch (kind) {
    case Kind::And: return a & b;
    case Kind::Or: return a | b;
    case Kind::Xor: return a ^ b;
    case Kind::Add: return a + b;
    case Kind::Sub: return a - b;
    case Kind::Mul: return a * b;
    case Kind::MulHigh: return uint64_t{a} * b >> 32;
    case Kind::Left: return b < 32 ? a << b : 0;
    case Kind::Right: return b < 32 ? a >> b : 0;
    case Kind::Equal: return a == b ? 1 : 0;
    case Kind::Less: return a < b ? 1 : 0;
    default: return (a & b) != 0 ? 1 : 0;
  }
}

}  // namespace

Rope Rope::part(uint64_t first, uint64_t count) const {
  Rope result;
  const uint64_t end = std::min<uint64_t>(first + count, width());
  if (first >= end) return result;
  for (auto piece = std::ranges::upper_bound(pieces_, first, {}, &Piece::at) - 1;
       piece != pieces_.end() && piece->at < end; ++piece) {
    const uint32_t from = std::max<uint64_t>(first, piece->at);
    const uint32_t to = std::min<uint64_t>(end, piece->at + piece->length);
    result.append(
        {piece->value, piece->is_mask ? 0 : piece->first + from - piece->at, to - from, piece->is_mask});
  }
  return result;
}

void Rope::append(Piece piece) {
  if (!pieces_.empty() && pieces_.back().value == piece.value &&
      (piece.is_mask || pieces_.back().first + pieces_.back().length == piece.first)) {
    pieces_.back().length += piece.length;
  } else if (piece.length != 0) {
    piece.at = width();
    pieces_.push_back(piece);
  }
}

void Rope::append(const Rope& more) {
  for (const Piece& piece : more.pieces_) append(piece);
}

// Single instructions.

void WordBuilder::forget_from(Value first) {
  for (; !in_order_.empty() && in_order_.back()->second >= first; in_order_.pop_back())
    known_.erase(in_order_.back());
}

Value WordBuilder::add(Instruction instruction, uint32_t ones) {
  constexpr size_t kMostInstructions = 4'000'000;
  if (ones == 0 && instruction.kind != Kind::Const) return instruction.is_mask ? mask(false) : word(0);
  if (!has_effect(instruction.kind)) {
    std::vector<uint32_t> key = instruction.operands;
    key.insert(key.end(), {static_cast<uint32_t>(instruction.kind), instruction.is_mask, instruction.n,
                           instruction.m, instruction.bits});
    const auto [entry, is_new] = known_.emplace(std::move(key), code_.size());
    if (!is_new) return entry->second;
    if (instruction.kind != Kind::Const) in_order_.push_back(entry);
  }
  if (code_.size() == kMostInstructions)
    throw input_error("too-large", "",
                      fmt::format("a word kernel would have over {} instructions", kMostInstructions),
                      "use --kernels array");
  instruction.location = location_;
  ones_.push_back(instruction.is_mask ? ones & 1 : ones);
  code_.push_back(std::move(instruction));
  return code_.size() - 1;
}

std::optional<uint32_t> WordBuilder::constant(Value value) const {
  return code_[value].kind == Kind::Const ? std::optional(code_[value].n) : std::nullopt;
}

Value WordBuilder::invert(Value a) {
  if (const std::optional<uint32_t> number = constant(a))
    return code_[a].is_mask ? mask(*number == 0) : word(~*number);
  return code_[a].kind == Kind::Not ? code_[a].operands[0] : add({Kind::Not, code_[a].is_mask, {a}});
}

Value WordBuilder::binary(Kind kind, Value a, Value b) {
  const bool is_mask = code_[a].is_mask || kind >= Kind::Equal;
  if (constant(a) && constant(b)) {
    const uint32_t number = evaluate(kind, *constant(a), *constant(b));
    return is_mask ? mask(number != 0) : word(number);
  }
  const bool commutes = kind != Kind::Sub && kind != Kind::Left && kind != Kind::Right && kind != Kind::Less;
  if (commutes && (constant(a) || (!constant(b) && a > b))) std::swap(a, b);
  if (const std::optional<Value> simpler = simplified(kind, a, b)) return *simpler;
  return add({kind, is_mask, {a, b}}, ones_of(kind, a, b));
}

std::optional<Value> WordBuilder::simplified(Kind kind, Value a, Value b) {
  const std::optional<uint32_t> number = constant(b);
  const uint32_t all = code_[a].is_mask ? 1 : UINT32_MAX;
  switch (kind) {
    case Kind::And:
      if (a == b || (number && (ones(a) & ~*number) == 0)) return a;
      // A word that a repeated bit lets through is a choice.
      for (const auto& [gate, other] : {std::pair{a, b}, {b, a}}) {
        if (code_[gate].kind != Kind::Select) continue;
        const std::vector<Value> parts = code_[gate].operands;
        if (constant(parts[1]) && constant(parts[2]) == 0U)
          if (constant(other) || (ones(other) & ~ones(parts[1])) == 0)
            return select(parts[0], both(other, parts[1]), parts[2]);
      }
      return std::nullopt;
    case Kind::Or:
      if (number && (ones(a) & ~*number) == 0) return b;
      return a == b || number == 0U ? std::optional(a) : std::nullopt;
    case Kind::Xor:
      if (number == all) return invert(a);
      [[fallthrough]];
    case Kind::Add:
    case Kind::Sub:
    case Kind::Left:
    case Kind::Right: return number == 0U ? std::optional(a) : std::nullopt;
    case Kind::Mul:
      if (number && std::has_single_bit(*number))
        return binary(Kind::Left, a, word(std::countr_zero(*number)));
      return std::nullopt;
    case Kind::Equal:
      if (number && (*number & ~ones(a)) != 0) return mask(false);
      return a == b ? std::optional(mask(true)) : std::nullopt;
    default: return std::nullopt;
  }
}

uint32_t WordBuilder::ones_of(Kind kind, Value a, Value b) const {
  const uint32_t x = ones(a);
  const uint32_t y = ones(b);
  const auto up_to = [](uint64_t largest) { return low_bits(std::bit_width(largest)); };
  switch (kind) {
    case Kind::And: return x & y;
    case Kind::Or:
    case Kind::Xor: return x | y;
    case Kind::Add: return up_to(uint64_t{x} + y);
    case Kind::Mul: return up_to(uint64_t{x} * y);
    case Kind::MulHigh: return up_to(uint64_t{x} * y >> 32);
    case Kind::Left: return constant(b) ? evaluate(kind, x, y) : up_to(uint64_t{x} << std::min(y, 32U));
    case Kind::Right: return constant(b) ? evaluate(kind, x, y) : up_to(x);
    case Kind::Less: return y != 0 ? 1 : 0;
    case Kind::Overlap: return (x & y) != 0 ? 1 : 0;
    default: return UINT32_MAX;
  }
}

Value WordBuilder::select(Value test, Value if_set, Value if_clear) {
  if (constant(test) || if_set == if_clear) return constant(test) == 0U ? if_clear : if_set;
  if (code_[test].kind == Kind::Not) return select(code_[test].operands[0], if_clear, if_set);
  if (!code_[if_set].is_mask)
    return add({Kind::Select, false, {test, if_set, if_clear}}, ones(if_set) | ones(if_clear));
  if (constant(if_set) == 1U) return either(test, if_clear);
  if (constant(if_clear) == 1U) return either(invert(test), if_set);
  const Value taken = both(test, if_set);
  return either(taken, both(invert(test), if_clear));
}

// Between ropes and instructions.

Rope WordBuilder::constant(const Bits& value) {
  std::vector<Value> words;
  for (size_t bit = 0; bit < value.width(); bit += 32)
    words.push_back(word(static_cast<uint32_t>(value.words()[bit / 64] >> bit % 64)));
  return rope(words, value.width());
}

Rope WordBuilder::rope(std::span<const Value> words, uint32_t width) const {
  Rope result;
  for (const Value value : words)
    result.append({value, 0, std::min(32U, width - result.width()), code_[value].is_mask});
  return result;
}

Rope WordBuilder::repeat(Value mask, uint32_t width) {
  Rope result;
  result.append({mask, 0, width, true});
  return result;
}

Rope WordBuilder::extract(const Rope& a, uint64_t first, uint32_t width) {
  Rope result = a.part(first, width);
  if (result.width() < width) result.append(repeat(mask(false), width - result.width()));
  return result;
}

Value WordBuilder::mask_of(const Rope& bit) {
  const Rope::Piece piece = bit.pieces()[0];
  return piece.is_mask ? piece.value : binary(Kind::Overlap, piece.value, word(1U << piece.first));
}

Value WordBuilder::word_of(const Rope& a, Above above) {
  const uint32_t spare = above == Above::Anything ? ~low_bits(a.width()) : 0;
  uint32_t fixed = 0;
  std::map<std::pair<Value, int>, uint32_t> fields;  // By source and shift.
  std::map<Value, uint32_t> repeats;
  for (const auto& [value, first, length, is_mask, at] : a.pieces()) {
    const uint32_t field = low_bits(length) << at;
    if (const std::optional<uint32_t> number = constant(value)) {
      fixed |= (is_mask ? 0 - *number : *number >> first << at) & field;
    } else {
      (is_mask ? repeats[value] : fields[{value, static_cast<int>(at - first)}]) |= field;
    }
  }
  Value result = word(fixed);
  for (const auto& [source, field] : fields) {
    const auto [value, shift] = source;
    const Value moved = binary(shift > 0 ? Kind::Left : Kind::Right, value, word(std::abs(shift)));
    result = either(result, (ones(moved) & ~(field | spare)) == 0 ? moved : both(moved, word(field)));
  }
  for (const auto& [test, field] : repeats)
    result = select(test, either(result, word((field | spare) == UINT32_MAX ? UINT32_MAX : field)), result);
  return result;
}

std::vector<Value> WordBuilder::words_of(const Rope& a, Above above) {
  std::vector<Value> words;
  for (uint64_t bit = 0; bit < a.width(); bit += 32) words.push_back(word_of(a.part(bit, 32), above));
  return words;
}

// The operations of the word graph.

Rope WordBuilder::invert(const Rope& a) {
  if (a.pieces().size() == 1 && (a.width() == 1 || a.pieces()[0].is_mask))
    return repeat(invert(mask_of(a)), a.width());
  std::vector<Value> words = words_of(a, Above::Anything);
  for (uint32_t i = 0; i < words.size(); ++i)
    words[i] = binary(Kind::Xor, words[i], word(low_bits(a.width() - 32 * i)));
  return rope(words, a.width());
}

Rope WordBuilder::bitwise(Kind kind, const Rope& a, const Rope& b) {
  if (a.width() == 1) {
    const Value x = mask_of(a);
    return repeat(binary(kind, x, mask_of(b)));
  }
  std::vector<Value> words = words_of(a, Above::Anything);
  const std::vector<Value> others = words_of(b, Above::Anything);
  for (size_t i = 0; i < words.size(); ++i) words[i] = binary(kind, words[i], others[i]);
  return rope(words, a.width());
}

Rope WordBuilder::sum(Kind kind, const Rope& a, const Rope& b) {
  if (a.width() == 1) return bitwise(Kind::Xor, a, b);
  std::vector<Value> words = words_of(a, Above::Anything);
  const std::vector<Value> others = words_of(b, Above::Anything);
  const bool adds = kind == Kind::Add;
  Value carry = mask(false);
  for (size_t i = 0; i < words.size(); ++i) {
    const Value x = words[i];
    const Value partial = binary(kind, x, others[i]);
    words[i] = select(carry, binary(kind, partial, word(1)), partial);
    const bool can_wrap = adds ? uint64_t{ones(x)} + ones(others[i]) > UINT32_MAX : true;
    const Value wraps = !can_wrap ? mask(false) : binary(Kind::Less, adds ? partial : x, others[i]);
    carry = either(wraps, both(carry, binary(Kind::Equal, partial, word(adds ? UINT32_MAX : 0))));
  }
  return rope(words, a.width());
}

Rope WordBuilder::product(const Rope& a, const Rope& b) {
  constexpr uint32_t kWidestSpelled = 256;  // The instructions grow with the square.
  const uint32_t width = a.width();
  if (width == 1) return bitwise(Kind::And, a, b);
  if (width > kWidestSpelled) return arithmetic(Kind::Multiply, a, b);
  const std::vector<Value> xs = words_of(a, Above::Anything);
  const std::vector<Value> ys = words_of(b, Above::Anything);
  Rope total = extract({}, 0, width);
  for (size_t i = 0; i < xs.size(); ++i) {
    for (const Kind half : {Kind::Mul, Kind::MulHigh}) {
      std::vector<Value> row(i + (half == Kind::Mul ? 0 : 1), word(0));
      for (size_t j = 0; row.size() < xs.size(); ++j) row.push_back(binary(half, xs[i], ys[j]));
      total = sum(Kind::Add, total, rope(row, width));
    }
  }
  return total;
}

Rope WordBuilder::arithmetic(Kind kind, const Rope& a, const Rope& b) {
  Instruction whole{.kind = kind, .operands = words_of(a), .bits = a.width()};
  std::ranges::copy(words_of(b), std::back_inserter(whole.operands));
  const Value result = add(std::move(whole));
  std::vector<Value> words;
  for (uint32_t i = 0; i < words32(a.width()); ++i)
    words.push_back(add({Kind::Part, false, {result}, i}, low_bits(a.width() - 32 * i)));
  return rope(words, a.width());
}

Value WordBuilder::equal(const Rope& a, const Rope& b) {
  const auto is_constant = [&](const Rope& rope) {
    return std::ranges::all_of(rope.pieces(),
                               [&](const Rope::Piece& piece) { return constant(piece.value).has_value(); });
  };
  if (is_constant(b)) return equal_to_constant(a, b);
  if (is_constant(a)) return equal_to_constant(b, a);
  if (a.width() == 1) return invert(mask_of(bitwise(Kind::Xor, a, b)));
  const std::vector<Value> xs = words_of(a);
  const std::vector<Value> ys = words_of(b);
  Value result = mask(true);
  for (size_t i = 0; i < xs.size(); ++i) result = both(result, binary(Kind::Equal, xs[i], ys[i]));
  return result;
}

/// Compares each piece where it lies.
Value WordBuilder::equal_to_constant(const Rope& a, const Rope& number) {
  std::map<Value, std::pair<uint32_t, uint32_t>> wanted;  // The bits of each source that must be 1, and 0.
  for (const auto& [value, first, length, is_mask, at] : a.pieces()) {
    auto& [high, low] = wanted[value];
    for (uint32_t done = 0; done < length; done += 32) {
      const uint32_t count = std::min(length - done, 32U);
      const uint32_t bits = *constant(word_of(number.part(at + done, count)));
      high |= is_mask ? uint32_t{bits != 0} : bits << first;
      low |= is_mask ? uint32_t{bits != low_bits(count)} : (~bits & low_bits(count)) << first;
    }
  }
  Value result = mask(true);
  Value zeros = word(0);
  for (const auto& [value, bits] : wanted) {
    const auto [high, low] = bits;
    if ((high & low) != 0) return mask(false);
    if (code_[value].is_mask) {
      result = both(result, high != 0 ? value : invert(value));
    } else if (high == 0 && (ones(value) & ~low) == 0) {
      zeros = either(zeros, value);
    } else if (high == 0 || (low == 0 && std::has_single_bit(high))) {
      const Value overlaps = binary(Kind::Overlap, value, word(high | low));
      result = both(result, high != 0 ? overlaps : invert(overlaps));
    } else {
      const Value field = both(value, word(high | low));
      result = both(result, binary(Kind::Equal, field, word(high)));
    }
  }
  return both(result, binary(Kind::Equal, zeros, word(0)));
}

Value WordBuilder::less(const Rope& a, const Rope& b) {
  const std::vector<Value> xs = words_of(a);
  const std::vector<Value> ys = words_of(b);
  Value result = mask(false);
  for (size_t i = 0; i < xs.size(); ++i) {
    result = both(result, binary(Kind::Equal, xs[i], ys[i]));
    result = either(result, binary(Kind::Less, xs[i], ys[i]));
  }
  return result;
}

Value WordBuilder::any(const Rope& a) { return invert(equal_to_constant(a, extract({}, 0, a.width()))); }

Value WordBuilder::parity(const Rope& a) {
  Value all = word(0);
  for (const Value part : words_of(a)) all = binary(Kind::Xor, all, part);
  for (uint32_t half = std::bit_ceil<uint32_t>(std::bit_width(ones(all))) / 2; half > 0; half /= 2)
    all = binary(Kind::Xor, all, binary(Kind::Right, all, word(half)));
  return binary(Kind::Overlap, all, word(1));
}

Rope WordBuilder::mux(Value test, const Rope& if_set, const Rope& if_clear) {
  if (if_set.width() == 1) {
    const Value first = mask_of(if_set);
    return repeat(select(test, first, mask_of(if_clear)));
  }
  std::vector<Value> words = words_of(if_set, Above::Anything);
  const std::vector<Value> others = words_of(if_clear, Above::Anything);
  for (size_t i = 0; i < words.size(); ++i) words[i] = select(test, words[i], others[i]);
  return rope(words, if_set.width());
}

Rope WordBuilder::shift_left(const Rope& a, const Rope& amount) {
  const uint32_t width = a.width();
  const uint32_t used = std::min<uint32_t>(amount.width(), std::bit_width(width - 1));
  const Value near = word_of(amount.part(0, std::min(used, 5U)));
  const Value rest = binary(Kind::Sub, word(32), near);
  std::vector<Value> words = words_of(a, Above::Anything);
  for (size_t i = words.size(); i-- > 0;) {
    words[i] = binary(Kind::Left, words[i], near);
    if (i > 0) words[i] = either(words[i], binary(Kind::Right, words[i - 1], rest));
  }
  for (uint32_t bit = 5; bit < used; ++bit) {
    const Value moves = mask_of(amount.part(bit, 1));
    const size_t far = size_t{1} << (bit - 5);
    for (size_t i = words.size(); i-- > 0;)
      words[i] = select(moves, i >= far ? words[i - far] : word(0), words[i]);
  }
  const Value is_lost = any(amount.part(used, amount.width()));
  return mux(is_lost, extract({}, 0, width), rope(words, width));
}

Rope WordBuilder::window(const Rope& a, const Rope& index, uint32_t stride, uint32_t width) {
  // Elements that lie apart are cheaper to choose among than to pack and shift.
  if (stride >= width && 2 * a.pieces().size() >= ceil_div(a.width(), stride))
    return pick(a, index, 0, stride, width);

  const auto reach = [&](uint32_t bits) { return uint64_t{stride} * low_mask(bits); };
  Rope left = a;
  uint32_t bits = index.width();
  for (; reach(bits) >= 32; --bits) {
    const uint32_t span = std::min<uint64_t>(width + reach(bits - 1), left.width());
    const Value moves = mask_of(index.part(bits - 1, 1));
    const Rope far = extract(left, uint64_t{stride} << (bits - 1), span);
    left = mux(moves, far, left.part(0, span));
  }
  if (bits == 0) return extract(left, 0, width);
  const Value steps = word_of(index.part(0, bits));
  const Value near = binary(Kind::Mul, steps, word(stride));
  const Value rest = binary(Kind::Sub, word(32), near);
  left = left.part(0, width + reach(bits));
  std::vector<Value> words =
      words_of(left, left.width() == width + reach(bits) ? Above::Anything : Above::Zeros);
  words.resize(words32(width) + 1, word(0));
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const Value low = binary(Kind::Right, words[i], near);
    words[i] = either(low, binary(Kind::Left, words[i + 1], rest));
  }
  words.pop_back();
  return rope(words, width);
}

/// Among the elements from `first` up.
Rope WordBuilder::pick(const Rope& a, const Rope& index, uint64_t first, uint32_t stride, uint32_t width) {
  if (index.width() == 0 || first * stride >= a.width()) return extract(a, first * stride, width);
  const uint32_t top = index.width() - 1;
  const Rope lower = pick(a, index.part(0, top), first, stride, width);
  const Rope upper = pick(a, index.part(0, top), first + (uint64_t{1} << top), stride, width);
  return mux(mask_of(index.part(top, 1)), upper, lower);
}

}  // namespace verilane::words
