#include "workflows/run/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "codegen/ir/graph/builder.h"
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

void Messages::add(size_t statement, size_t check) {
  const Statement& source = netlist_.statements[statement];
  items_.push_back(
      {statement, check,
       source.kind == Statement::Kind::OldPrint ? std::nullopt : std::optional(parse_message(source.text)),
       Bits(1)});
}

Messages Messages::prints(const Graph& netlist) {
  Messages messages(netlist);
  for (const bool once : {true, false})
    for (size_t i = 0; i < netlist.statements.size(); ++i)
      if (netlist.statements[i].once == once && has_message(netlist.statements[i])) messages.add(i, i);
  return messages;
}

Messages Messages::failures(const Graph& netlist) {
  using Kind = Statement::Kind;
  Messages messages(netlist);
  std::map<std::string, size_t> checks;  // The latest instance of each. Its actions follow it.
  for (size_t i = 0; i < netlist.statements.size(); ++i) {
    const Statement& statement = netlist.statements[i];
    if (statement.kind == Kind::Assert || statement.kind == Kind::Assume)
      checks[check_key(netlist.locations[statement.location], statement.text)] = i;
    if (statement.kind != Kind::Fail && statement.kind != Kind::Print) continue;
    const Message message = parse_message(statement.text);
    if ((message.task != "$error" && message.task != "$fatal") || message.format.empty()) continue;
    if (statement.kind == Kind::Fail) {
      messages.add(i, i);
    } else if (const auto check = checks.find(message.check); check != checks.end()) {
      messages.add(i, check->second);
    }
  }
  return messages;
}

void Messages::attach(Graph& graph, Effect effect) {
  if (empty()) return;
  Builder builder(graph);
  std::vector<NodeId> fires;
  std::map<Location, std::vector<Item*>> by_line;
  for (Item& item : items_) {
    const Statement& statement = graph.statements[item.statement];
    fires.push_back(statement.fires);
    if (statement.arguments == NodeId::None) continue;
    const Bits* constant = graph.constant(statement.arguments);
    item.arguments = constant != nullptr ? *constant : Bits(graph[statement.arguments].width);
    if (constant == nullptr) by_line[statement.location].push_back(&item);
  }
  graph.outputs.push_back(
      {"$fires", static_cast<uint32_t>(fires.size()), false, builder.concat(fires), effect});

  // The instances of a statement go side by side into one output, which folds with them.
  uint64_t words = words_for(fires.size());
  for (const auto& [location, items] : by_line) {
    std::vector<NodeId> parts;
    std::map<NodeId, uint64_t> first_bits;
    uint32_t width = 0;
    for (Item* item : items) {
      const NodeId arguments = graph.statements[item->statement].arguments;
      const auto [entry, is_new] = first_bits.emplace(arguments, 64 * words + width);
      item->first_bit = entry->second;
      if (!is_new) continue;
      parts.push_back(arguments);
      width += builder.width(arguments);
    }
    graph.outputs.push_back({"$arguments", width, false, builder.concat(parts), effect});
    words += words_for(width);
  }
}

std::string Messages::text(const Item& item, std::span<const uint64_t> words, uint64_t cycle) const {
  Bits arguments = item.arguments;
  if (item.first_bit) {
    const uint64_t offset = *item.first_bit % 64;
    arguments = Bits::from_words(offset + arguments.width(), words.subspan(*item.first_bit / 64))
                    .extract(offset, arguments.width());
  }
  return item.message ? format_message(*item.message, arguments, cycle)
                      : format_old_print(netlist_.statements[item.statement].text, arguments, cycle);
}

std::string Messages::printed(std::span<const uint64_t> words, uint64_t cycle) const {
  std::string lines;
  for (size_t i = 0; i < items_.size(); ++i) {
    if ((words[i / 64] >> i % 64 & 1) == 0) continue;
    const Item& item = items_[i];
    const std::string said = text(item, words, cycle);
    lines +=
        !item.message || item.message->task.empty()
            ? said
            : fmt::format("{}: {}{}{}\n", netlist_.locations[netlist_.statements[item.statement].location],
                          item.message->task, said.empty() ? "" : ": ", trim(said));
  }
  return lines;
}

std::string Messages::of(const Ending& ending, std::span<const uint64_t> words, uint64_t cycle) const {
  constexpr size_t kLongestMessage = 1000;
  const auto belongs = [&](const Item& item) {
    return std::ranges::binary_search(ending.statements, item.check);
  };
  for (size_t i = 0; i < items_.size(); ++i) {
    if (!words.empty() && (words[i / 64] >> i % 64 & 1) == 0) continue;
    if (!belongs(items_[i])) continue;
    if (words.empty() && (netlist_.statements[items_[i].statement].arguments != NodeId::None ||
                          std::ranges::count_if(items_, belongs) > 1))
      break;
    return std::string(trim(text(items_[i], words, cycle)).substr(0, kLongestMessage));
  }
  return "";
}

}  // namespace verilane
