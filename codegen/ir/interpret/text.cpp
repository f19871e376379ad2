#include "codegen/ir/interpret/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "codegen/ir/program/evaluate.h"
#include "support/diagnostic.h"
#include "support/marked_bits.h"

namespace verilane::program {
namespace {

bool is_blank(int c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == 0; }
bool is_digit(int c) { return c >= '0' && c <= '9'; }
int lowered(int c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }
unsigned radix_of(char letter) { return letter == 'b' ? 2 : letter == 'o' ? 8 : letter == 'd' ? 10 : 16; }

std::optional<unsigned> digit_in(unsigned radix, int c) {
  const unsigned value = is_digit(c) ? c - '0' : lowered(c) >= 'a' ? lowered(c) - 'a' + 10 : radix;
  return value < radix ? std::optional(value) : std::nullopt;
}

/// The letter of a conversion's tokens, or 0.
char token_letter(int conversion) {
  switch (lowered(conversion)) {
    case 'b': return 'b';
    case 'o': return 'o';
    case 'd': return 'd';
    case 'h':
    case 'x': return 'h';
    case 'e':
    case 'f':
    case 'g': return 'f';
    case 's': return 's';
    default: return 0;
  }
}

class StringInput : public ScanInput {
 public:
  explicit StringInput(std::string_view text) : text_(text) {}
  int peek() override { return at_ < text_.size() ? static_cast<unsigned char>(text_[at_]) : -1; }
  int take() override { return at_ < text_.size() ? static_cast<unsigned char>(text_[at_++]) : -1; }

 private:
  std::string_view text_;
  size_t at_ = 0;
};

/// Reads one field at a time, as IEEE 1800 says in 21.3.4.3.
class FieldReader {
 public:
  FieldReader(ScanInput& input, size_t width) : input_(input), left_(width) {}

  bool number(char letter) {
    token = letter;
    const unsigned radix = radix_of(letter);
    if (radix == 10 && !sign() && take_if(is_unknown_digit)) return true;
    const auto is_one = [&](int c) { return digit_in(radix, c) || (radix != 10 && is_unknown_digit(c)); };
    if (!take_if(is_one)) return false;
    take_all([&](int c) { return c == '_' || is_one(c); });
    return true;
  }

  bool real() {
    token = 'f';
    sign();
    bool has_digits = digits();
    if (take_if([](int c) { return c == '.'; })) has_digits |= digits();
    if (!has_digits || !take_if([](int c) { return lowered(c) == 'e'; })) return has_digits;
    sign();
    return digits();
  }

  bool word() {
    token = 's';
    return take_all([](int c) { return !is_blank(c); });
  }

  bool characters(size_t count) {
    token = 's';
    left_ = count;
    take_all([](int) { return true; });
    return left_ == 0;
  }

  bool strength() {
    if (!characters(3)) return false;
    token = {'b', token.back() == '1' || token.back() == '0' || token.back() == 'Z' ? token.back() : 'x'};
    return true;
  }

  /// As `%u` or `%z` wrote a value of that many bits.
  bool unformatted(size_t bits, bool has_unknowns) {
    const size_t stride = has_unknowns ? 8 : 4;
    if (!characters(ceil_div(bits, 32) * stride)) return false;
    const std::string bytes = std::exchange(token, "b").substr(1);
    for (size_t i = bits; i-- > 0;) {
      const auto bit = [&](size_t half) { return bytes[i / 32 * stride + half + i % 32 / 8] >> i % 8 & 1; };
      token += "01zx"[bit(0) + (has_unknowns ? 2 * bit(4) : 0)];
    }
    return true;
  }

  std::string token;

 private:
  bool take_if(auto&& accepts) {
    if (left_ == 0 || input_.peek() < 0 || !accepts(input_.peek())) return false;
    token += static_cast<char>(input_.take());
    --left_;
    return true;
  }
  bool take_all(auto&& accepts) {
    const size_t before = left_;
    while (take_if(accepts)) continue;
    return left_ != before;
  }
  bool sign() {
    return take_if([](int c) { return c == '-' || c == '+'; });
  }
  bool digits() {
    if (!take_if(is_digit)) return false;
    take_all([](int c) { return c == '_' || is_digit(c); });
    return true;
  }

  ScanInput& input_;
  size_t left_;
};

Error bad_format(std::string_view format, std::string_view why) {
  return input_error("run-time-error", "", fmt::format("the format \"{}\" {}", format, why));
}

std::optional<std::string> read_field(ScanInput& input, int conversion, size_t width, std::string_view format,
                                      const TextContext& context) {
  FieldReader reader(input, width == 0 ? SIZE_MAX : width);
  bool is_read = false;
  if (conversion == 'c') {
    is_read = reader.characters(std::max<size_t>(width, 1));
  } else if (conversion == 'v') {
    is_read = reader.strength();
  } else if (conversion == 'u' || conversion == 'z') {
    if (width == 0) throw bad_format(format, "must give the bits to read, as in %32u");
    is_read = reader.unformatted(width, conversion == 'z');
  } else if (conversion == 't') {
    is_read = reader.real();
    const TimeFormat& time = context.time_format;
    const double steps = std::pow(10.0, time.decimals);
    const double rounded = std::round(real_of_token(reader.token) * steps) / steps;
    const double scale = std::pow(10.0, std::abs(time.unit - context.time_unit));
    reader.token = fmt::format("f{}", time.unit < context.time_unit ? rounded / scale : rounded * scale);
  } else {
    const char letter = token_letter(conversion);
    if (letter == 0) throw bad_format(format, "has a conversion that cannot be scanned");
    is_read = letter == 's' ? reader.word() : letter == 'f' ? reader.real() : reader.number(letter);
  }
  return is_read ? std::optional(std::move(reader.token)) : std::nullopt;
}

/// Removes leading blanks and a sign.
bool take_minus(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

/// Text that is no number at all is x (IEEE 1800, 21.6).
Bits unknown_in_token(std::string_view token, uint32_t width, bool only_z) {
  if (token.size() < 2 || token[0] == 's' || token[0] == 'f') return Bits(width);
  const unsigned radix = radix_of(token[0]);
  token.remove_prefix(1);
  take_minus(token);
  const auto is_part = [&](char c) {
    return c == '_' || digit_in(radix, c) || (radix != 10 && is_unknown_digit(c));
  };
  std::string digits(token.begin(), std::ranges::find_if_not(token, is_part));
  if (digits.empty()) digits = !token.empty() && is_unknown_digit(token[0]) ? token.substr(0, 1) : "x";
  std::ranges::replace(digits, '?', 'x');  // As Icarus reads it.
  return unknown_digits(digits, std::countr_zero(radix), width, only_z);
}

Bits converted(Code code, uint32_t width, const Bits& value, int64_t n = 0) {
  const Bits* const operands[] = {&value};
  return evaluate({.code = code, .type = Type::bits(width), .n = n}, operands);
}

}  // namespace

void format_text(std::string& out, std::string_view format, std::span<const FormatArgument> arguments,
                 const TextContext& context) {
  const TimeFormat& time = context.time_format;
  const vl::FormatContext place{
      {context.scope.data(), context.scope.size()}, context.time_unit, time.unit, time.decimals,
      {time.suffix.data(), time.suffix.size()},     time.width};
  vl::Formatter(out, place).format({format.data(), format.size()}, arguments.data(), arguments.size());
}

Tokens scan(ScanInput& input, std::string_view format, const TextContext& context) {
  Tokens tokens;
  bool has_converted = false;
  const auto skip_blanks = [&] {
    while (is_blank(input.peek())) input.take();
  };
  const auto at_end = [&] { return has_converted ? std::move(tokens) : Tokens{""}; };
  for (StringInput rest(format); rest.peek() >= 0;) {
    int c = rest.take();
    if (is_blank(c)) {
      skip_blanks();
      continue;
    }
    if (c != '%' || rest.peek() == '%') {
      if (c == '%') rest.take(), skip_blanks();
      if (input.peek() < 0) return at_end();
      if (input.peek() != c) break;
      input.take();
      continue;
    }
    const bool is_skipped = rest.peek() == '*' && rest.take() != 0;
    size_t width = 0;
    while (is_digit(rest.peek())) width = std::min<size_t>(width * 10 + (rest.take() - '0'), UINT32_MAX);
    c = lowered(rest.take());
    std::optional<std::string> token;
    if (c == 'm') {
      token = fmt::format("s{}", context.scope);
    } else {
      if (c != 'c' && c != 'u' && c != 'z') skip_blanks();
      if (input.peek() < 0) return at_end();
      token = read_field(input, c, width, format, context);
    }
    if (!token) break;
    has_converted = true;
    if (!is_skipped) tokens.push_back(std::move(*token));
  }
  return tokens;
}

Tokens scan(std::string_view input, std::string_view format, const TextContext& context) {
  StringInput source(input);
  return scan(source, format, context);
}

Bits bits_of_token(std::string_view token, uint32_t width, Digits digits) {
  if (digits == Digits::Known) return ~bits_of_token(token, width, Digits::Unknown);
  if (digits != Digits::Ones) return unknown_in_token(token, width, digits == Digits::Floating);
  if (token.empty()) return Bits(width);
  if (token[0] == 's') return bits_of_string(token.substr(1), width);
  if (token[0] == 'f') return converted(Code::BitsOfReal, width, Bits(64, vl::bits_of(real_of_token(token))));
  const unsigned radix = radix_of(token[0]);
  token.remove_prefix(1);
  const bool is_negative = take_minus(token);
  std::vector<uint64_t> words(words_for(width));
  for (const char c : token) {
    if (c == '_') continue;
    const std::optional<unsigned> digit = digit_in(radix, c);
    if (!digit && (radix == 10 || !is_unknown_digit(c))) break;
    __uint128_t carry = digit.value_or(0);
    for (uint64_t& word : words) {
      carry += __uint128_t{word} * radix;
      word = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
  }
  const Bits value = Bits::from_words(width, words);
  return is_negative ? Bits(width) - value : value;
}

double real_of_token(std::string_view token) {
  if (token.empty()) return 0;
  if (token[0] != 'f') {
    const Bits value = bits_of_token(token, static_cast<uint32_t>(token.size() * 8));
    return vl::real_of(converted(Code::RealOfBits, 64, value, 1).low_word());
  }
  token.remove_prefix(1);
  const bool is_negative = take_minus(token);
  if (token.empty() || !(is_digit(token[0]) || token[0] == '.')) return 0;
  std::string digits(token);
  std::erase(digits, '_');
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc::result_out_of_range)
    value = std::string_view(digits.data(), end).find('-') == std::string_view::npos ? HUGE_VAL : 0;
  return is_negative ? -value : value;
}

bool has_plusarg(std::span<const std::string> plusargs, std::string_view start) {
  return std::ranges::any_of(plusargs, [&](const std::string& text) { return text.starts_with(start); });
}

std::string scan_plusarg(std::span<const std::string> plusargs, std::string_view format) {
  std::string start;
  StringInput rest(format);
  while (rest.peek() >= 0) {
    const int c = rest.take();
    if (c == '%' && rest.peek() != '%') break;
    start += static_cast<char>(c == '%' ? rest.take() : c);
  }
  while (is_digit(rest.peek()) || rest.peek() == '.') rest.take();
  const char letter = token_letter(rest.take());
  if (letter == 0) throw bad_format(format, "of $value$plusargs needs one of %d %h %o %b %e %f %g %s");
  for (const std::string& text : plusargs)
    if (text.starts_with(start)) return letter + text.substr(start.size());
  return {};
}

std::string string_of_bits(std::span<const uint64_t> words) {
  std::string text;
  for (size_t i = words.size() * 8; i-- > 0;)
    if (const auto c = static_cast<char>(words[i / 8] >> (i % 8 * 8)); c != 0) text += c;
  return text;
}

Bits bits_of_string(std::string_view text, uint32_t width) {
  std::vector<uint64_t> words(words_for(width));
  for (size_t i = 0; i < std::min(text.size(), words.size() * 8); ++i)
    words[i / 8] |= uint64_t{static_cast<unsigned char>(text[text.size() - 1 - i])} << (i % 8 * 8);
  return Bits::from_words(width, words);
}

std::string substring(std::string_view text, int32_t first, int32_t last) {
  if (first < 0 || last < first || static_cast<size_t>(last) >= text.size()) return {};
  return std::string(text.substr(first, last - first + size_t{1}));
}

int32_t compare_strings(std::string_view a, std::string_view b) { return std::clamp(a.compare(b), -1, 1); }

std::string change_case(std::string_view text, bool to_upper) {
  std::string changed(text);
  for (char& c : changed)
    c = static_cast<char>(!to_upper ? lowered(c) : c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
  return changed;
}

}  // namespace verilane::program
