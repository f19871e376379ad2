#include "sim/stimulus/value_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "support/diagnostic.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

/// A value's spelling, taken apart.
struct Literal {
  bool negative = false;
  std::optional<uint64_t> size;  ///< The 8 of `8'h1f`.
  bool is_signed = false;        ///< As in `8'sh9f`.
  unsigned base = 10;
  std::string digits;
};

unsigned digit_value(char c) { return std::min<size_t>(std::string_view("0123456789abcdef").find(c), 16); }

unsigned base_of(char letter) {
  switch (letter) {
    case 'b': return 2;
    case 'o': return 8;
    case 'd': return 10;
    case 'h': return 16;
    default: return 0;
  }
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<Literal> read_literal(std::string_view spelling, bool takes_unknowns = false) {
  const std::string lower = to_lower(whole_number(trim(spelling)));
  if (lower == "true" || lower == "false") return Literal{.digits = lower == "true" ? "1" : "0"};
  std::string_view text = lower;
  Literal literal;
  literal.negative = !take(text, "+") && take(text, "-");
  if (const size_t tick = text.find('\''); tick != std::string_view::npos) {
    literal.size = parse_decimal(text.substr(0, tick));
    if (tick != 0 && literal.size.value_or(0) == 0) return std::nullopt;
    text.remove_prefix(tick + 1);
    literal.is_signed = take(text, "s");
    if (text.empty()) return std::nullopt;
    literal.base = base_of(text[0]);
    text.remove_prefix(1);
  } else {
    literal.base = take(text, "0x") ? 16 : take(text, "0b") ? 2 : take(text, "0o") ? 8 : 10;
  }
  literal.digits = text;
  std::erase(literal.digits, '_');
  const bool may_be_unknown = takes_unknowns && !literal.negative && (literal.base != 10 || text.size() == 1);
  const auto in_base = [&](char c) {
    return digit_value(c) < literal.base || (may_be_unknown && is_unknown_digit(c));
  };
  if (literal.digits.empty() || !std::ranges::all_of(literal.digits, in_base)) return std::nullopt;
  return literal;
}

/// The digits' value, in as many words as it takes; nothing once that is clearly more than `limit` bits.
std::optional<Bits> magnitude_of(const Literal& literal, uint64_t limit) {
  constexpr size_t kDigitsPerStep = 15;  // 16^15 fits a word.
  std::vector<uint64_t> words = {0};
  for (size_t at = 0; at < literal.digits.size(); at += kDigitsPerStep) {
    uint64_t scale = 1;
    unsigned __int128 carry = 0;
    for (const char c : std::string_view(literal.digits).substr(at, kDigitsPerStep)) {
      scale *= literal.base;
      carry = carry * literal.base + digit_value(c);
    }
    for (uint64_t& word : words) {
      carry += static_cast<unsigned __int128>(word) * scale;
      word = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
    if (carry != 0) words.push_back(static_cast<uint64_t>(carry));
    if (words.size() > words_for(limit)) return std::nullopt;
  }
  return Bits::from_words(words.size() * 64, words);
}

Bits negated(const Bits& value) { return Bits(value.width()) - value; }

Error bad_value(std::string_view text, const std::string& where, std::string_view signal) {
  const std::string lower = to_lower(trim(text));
  const auto only = [&](std::string_view set) { return lower.find_first_not_of(set) == std::string::npos; };
  const auto any = [&](std::string_view set) { return lower.find_first_of(set) != std::string::npos; };
  const auto error = [&](std::string_view cause, std::string help) {
    return input_error("bad-value", where, fmt::format("{} for '{}' {}", excerpt(text), signal, cause),
                       std::move(help));
  };
  if (only("0123456789.,+-e") && any("0123456789") && any("e") && any(".,+"))
    return error("is in scientific notation, which has lost digits",
                 "write every digit; in a spreadsheet, format the column as text or use 0x hex");
  if (only("0123456789.,+-") && any("0123456789") && any(".,"))
    return error("has a decimal point or a thousands separator",
                 "write a whole number in digits alone; a float is read only if it is whole and below 2^53");
  const size_t digits = lower.starts_with("0x") ? 2 : 0;
  if (only("0123456789abcdefhosxz?_'") && lower.find_first_of("xz?", digits) != std::string::npos)
    return error("has x or z bits", "write 0 or 1 in their place, or add --four-state");
  return error("is not a value", "write it as 12, -3, 0x1f, 0b101 or 8'h1f");
}

}  // namespace

Bits parse_value(std::string_view text, uint32_t width, const std::string& where, std::string_view signal) {
  const std::optional<Literal> literal = read_literal(text);
  if (!literal) throw bad_value(text, where, signal);
  const auto too_wide = [&] {
    return input_error("value-too-wide", where,
                       fmt::format("{} does not fit the {}-bit '{}'", excerpt(text), width, signal));
  };
  constexpr uint64_t kSlack = 64;  // `32'shffffffff` is -1, which fits any width.
  std::optional<Bits> magnitude = magnitude_of(*literal, width + kSlack);
  if (!magnitude) throw too_wide();

  bool negative = literal->negative;
  if (const std::optional<uint64_t> size = literal->size) {
    if (magnitude->significant_bits() > *size)
      throw input_error(
          "bad-value", where,
          fmt::format("{} for '{}' has more than its own {} bits", excerpt(text), signal, *size));
    if (literal->is_signed && magnitude->significant_bits() == *size) {
      magnitude = negated(magnitude->resized(*size));
      negative = !negative;
    }
  }
  if (magnitude->significant_bits() > width) throw too_wide();
  Bits value = magnitude->resized(width);
  if (!negative || value.is_zero()) return value;
  value = negated(value);
  if (!value.bit(width - 1)) throw too_wide();
  return value;
}

Bits parse_value(std::string_view text, const Signal& signal, const std::string& where) {
  const uint32_t width = signal.own_width();
  const std::optional<Literal> literal = signal.is_marked ? read_literal(text, true) : std::nullopt;
  if (!literal || std::ranges::none_of(literal->digits, is_unknown_digit))
    return parse_value(text, width, where, signal.name).resized(signal.width);
  std::string ones = literal->digits;
  std::ranges::replace_if(ones, is_unknown_digit, '0');
  const auto marks = [&](bool only_z) {
    return unknown_digits(literal->digits, std::countr_zero(literal->base),
                          std::min<uint64_t>(literal->size.value_or(width), width), only_z)
        .resized(width);
  };
  const std::string_view prefix = literal->base == 16 ? "0x" : literal->base == 8 ? "0o" : "0b";
  return marked(parse_value(std::string(prefix) + ones, width, where, signal.name), marks(false),
                marks(true));
}

bool is_value(std::string_view text) { return read_literal(text, true).has_value(); }

std::optional<uint64_t> parse_plain_value(std::string_view text, uint32_t width) {
  const char* end = text.data() + text.size();
  uint64_t value = 0;
  const auto [stop, error] = text.starts_with("0x") ? std::from_chars(text.data() + 2, end, value, 16)
                                                    : std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value > low_mask(width)) return std::nullopt;
  return value;
}

std::string whole_number(std::string_view text) {
  const size_t point = text.find('.');
  if (point == std::string_view::npos) return std::string(text);
  const std::string lower = to_lower(text);
  const size_t sign = lower.starts_with('-') || lower.starts_with('+') ? 1 : 0;
  const size_t mark = std::min(lower.find('e'), lower.size());
  if (point > mark || point == sign) return std::string(text);
  const size_t places = mark - point - 1;
  std::string digits = lower.substr(sign, point - sign) + lower.substr(point + 1, places);
  const std::optional<uint64_t> exponent =
      mark == lower.size() ? 0 : parse_decimal(lower.substr(mark + (lower[mark + 1] == '+' ? 2 : 1)));
  const bool may_be_thousands = places == 3 && mark == lower.size() && point - sign <= 3;
  if (!exponent || *exponent > places || may_be_thousands) return std::string(text);
  const size_t whole = point - sign + *exponent;
  if (digits.find_first_not_of('0', whole) != std::string::npos) return std::string(text);
  digits.resize(whole);
  const bool is_exact = parse_decimal(digits).value_or(UINT64_MAX) < uint64_t{1} << 53;
  return is_exact ? lower.substr(0, sign) + digits : std::string(text);
}

}  // namespace verilane
