#include "workflows/run/display_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/text.h"

namespace verilane {
namespace {

constexpr size_t kWidestField = 1 << 20;

uint64_t time_of(uint64_t cycle) { return cycle * 10 + 5; }

std::string digits(const Bits& value, uint64_t base) {
  const Bits divisor(value.width() + 5, base);
  std::string text;
  for (Bits rest = value.resized(divisor.width()); text.empty() || !rest.is_zero();) {
    auto [quotient, digit] = rest.divide(divisor);
    text += digit.hex();
    rest = std::move(quotient);
  }
  return {text.rbegin(), text.rend()};
}

std::string characters(const Bits& value) {
  std::string text;
  for (size_t byte = ceil_div(value.width(), 8); byte-- > 0;)
    if (const uint64_t code = value.extract(8 * byte, 8).low_word(); code != 0)
      text += static_cast<char>(code);
  return text;
}

/// `style` is the base's letter and the flags.
std::string spell(const Bits& value, std::string_view style, uint64_t cycle) {
  switch (style.empty() ? 'd' : style[0]) {
    case 'b': return digits(value, 2);
    case 'o': return digits(value, 8);
    case 'h':
    case 'H': return value.hex();
    case 'c':
    case 'U': return characters(value);
    case 't':
    case 'r': return std::to_string(time_of(cycle));
    default: break;
  }
  const bool negative = style.ends_with('s') && value.width() > 0 && value.bit(value.width() - 1);
  return negative ? '-' + digits(Bits(value.width()) - value, 10) : digits(value, 10);
}

std::string field_text(std::string_view layout, const Bits& value, uint64_t cycle) {
  if (layout.size() < 2) return "";
  const size_t style = std::min(layout.find_first_not_of("0123456789", 2), layout.size());
  const size_t width = std::min(parse_decimal(layout.substr(2, style - 2)).value_or(0), kWidestField);
  std::string text = spell(value, layout.substr(style), cycle);
  const bool after_sign = layout[1] == '0' && text.starts_with('-');
  const size_t at = layout[0] == '<' ? text.size() : after_sign ? 1 : 0;
  return text.insert(at, width - std::min(width, text.size()), layout[0] == '<' ? ' ' : layout[1]);
}

/// A field is `{BITS:` justification, padding, width, base, flags `}`, as in `{8:>02h-u}`. Braces are
/// doubled.
std::string format_old_print(std::string_view format, const Bits& arguments, uint64_t cycle) {
  std::string text;
  for (uint64_t offset = 0; !format.empty();) {
    const size_t close = format.find('}');
    const bool doubled = format.starts_with("{{") || format.starts_with("}}");
    if (doubled || format[0] != '{' || close == std::string_view::npos) {
      text += format[0];
      format.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const std::string_view field = format.substr(1, close - 1);
    const size_t colon = field.find(':');
    const uint64_t bits = std::min(parse_decimal(field.substr(0, colon)).value_or(0), arguments.width());
    text += field_text(field.substr(colon + 1), arguments.extract(offset, bits), cycle);
    offset += bits;
    format.remove_prefix(close + 1);
  }
  return text;
}

std::string format_message(const Message& message, const Bits& arguments, uint64_t cycle) {
  std::vector<Bits> values;
  std::vector<std::string> strings;
  uint64_t offset = 0;
  for (const auto [letter, width] : message.arguments) {
    const uint64_t time = time_of(cycle);
    values.push_back(
        width != 0 ? arguments.extract(offset, std::min<uint64_t>(width, arguments.width()))
                   : Bits(64, letter == 'r' ? std::bit_cast<uint64_t>(static_cast<double>(time)) : time));
    strings.push_back(letter == 't' ? program::string_of_bits(values.back().words()) : "");
    offset += width;
  }
  std::vector<program::FormatArgument> operands;
  for (size_t i = 0; i < values.size(); ++i) {
    const char letter = message.arguments[i].letter;
    operands.push_back(letter == 't' ? program::FormatArgument(strings[i])
                                     : program::FormatArgument(letter, values[i]));
  }
  std::string text;
  program::format_text(text, message.format, operands,
                       {message.scope, message.time_unit, message.time_format});
  return text;
}

}  // namespace

bool has_message(const Statement& statement) {
  using Kind = Statement::Kind;
  return statement.kind == Kind::OldPrint || statement.kind == Kind::Print || statement.kind == Kind::Fail;
}

MessageFormat::MessageFormat(const Statement& statement, std::string where) : where_(std::move(where)) {
  if (statement.kind == Statement::Kind::OldPrint) {
    old_format_ = statement.text;
  } else {
    message_ = parse_message(statement.text);
  }
}

std::string MessageFormat::text(const Bits& arguments, uint64_t cycle) const {
  if (!message_) return format_old_print(old_format_, arguments, cycle);
  std::string text = format_message(*message_, arguments, cycle);
  if (message_->task.empty()) return text;
  return fmt::format("{}: {}{}{}\n", where_, message_->task, text.empty() ? "" : ": ", trim(text));
}

}  // namespace verilane
