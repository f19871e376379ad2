#include "codegen/passes/process/messages.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/interpret/text.h"

namespace verilane::process {

using program::Code;

NodeId Messages::add(Message message) {
  messages_.push_back(std::move(message));
  return draft_.constant(32, messages_.size());
}

NodeId Messages::text(std::string text) {
  std::string format;
  for (const char c : text) format.append(c == '%' ? 2 : 1, c);
  return text.empty() ? draft_.zeros(32) : add({std::move(format), {}, std::move(text)});
}

const Messages::Message* Messages::message_of(NodeId string) const {
  static const Message empty = {.text = ""};
  const Bits* number = draft_.literal(string);
  return number == nullptr ? nullptr : number->is_zero() ? &empty : &messages_[number->low_word() - 1];
}

std::string Messages::fixed_text(NodeId string, Location location) const {
  const Message* message = message_of(string);
  if (message == nullptr || !message->text) setting_.refuse(location, "a string that is made at run time");
  return *message->text;
}

NodeId Messages::bits_of(NodeId string, Location location) {
  if (!draft_.is(string, Op::Mux)) {
    const std::string text = fixed_text(string, location);
    return draft_.constant(program::bits_of_string(text, 8 * std::max<size_t>(text.size(), 1)));
  }
  const auto [a, b] =
      std::pair{bits_of(draft_.operand(string, 1), location), bits_of(draft_.operand(string, 2), location)};
  const uint32_t width = std::max(draft_.width(a), draft_.width(b));
  const auto [one, zero] = std::pair{draft_.resize(a, width), draft_.resize(b, width)};
  return draft_.mux(draft_.operand(string), one, zero);
}

void Messages::append(Message& message, NodeId string, Location location) {
  const Message* known = message_of(string);
  const Message part = known != nullptr ? *known : Message{"%s", {{'t', bits_of(string, location)}}};
  message.format += part.format;
  message.arguments.insert(message.arguments.end(), part.arguments.begin(), part.arguments.end());
  message.text = message.text && part.text ? std::optional(*message.text + *part.text) : std::nullopt;
}

/// A string under a bare `%s` is spliced in, since it may be a message itself.
NodeId Messages::format(const program::Instruction& instruction, std::span<const NodeId> operands) {
  const std::string format = fixed_text(operands[0], instruction.location);
  const std::string& letters = setting_.program.texts[instruction.n];
  Message message;
  size_t taken = 0;
  const auto take = [&](std::string_view field) {
    const char letter = letters[taken];
    const NodeId operand = operands[++taken];
    if (letter == 't' && (field == "%s" || field == "%0s"))
      return append(message, operand, instruction.location);
    message.format += field;
    message.arguments.push_back({letter, letter == 't' ? bits_of(operand, instruction.location) : operand});
  };
  for (size_t at = 0, end = 0; at < format.size(); at = end) {
    end = format[at] != '%'
              ? at
              : std::min(format.find_first_not_of("0123456789.-+ #", at + 1), format.size() - 1);
    const std::string_view field = std::string_view(format).substr(at, ++end - at);
    if (field[0] == '%' && taken < letters.size() &&
        field.find_first_of("%mMlL", 1) == std::string_view::npos) {
      take(field);
    } else {
      message.format += field;
    }
  }
  while (taken < letters.size()) take("");
  return add(std::move(message));
}

NodeId Messages::lower(const program::Instruction& instruction, std::span<const NodeId> operands) {
  const Location location = instruction.location;
  if (instruction.code == Code::Format) return format(instruction, operands);
  if (std::ranges::count(operands, NodeId::None) != 0)
    setting_.refuse(location, "a value made from the time");
  const uint32_t width = instruction.type.number;
  const auto text_at = [&](size_t i) { return fixed_text(operands[i], location); };
  switch (instruction.code) {
    case Code::Text: return text(setting_.program.texts[instruction.n]);
    case Code::Default: return text("");
    case Code::Mux: return draft_.mux(operands[0], operands[1], operands[2]);
    case Code::StringOfBits:
      if (const Bits* bits = draft_.literal(operands[0])) return text(program::string_of_bits(bits->words()));
      return add({"%s", {{'t', operands[0]}}});
    case Code::BitsOfString: return draft_.resize(bits_of(operands[0], location), width);
    case Code::JoinStrings: {
      Message joined = {.text = ""};
      for (const NodeId operand : operands) append(joined, operand, location);
      return add(std::move(joined));
    }
    case Code::Eq: {
      const auto [a, b] = std::pair{bits_of(operands[0], location), bits_of(operands[1], location)};
      const uint32_t bits = std::max(draft_.width(a), draft_.width(b));
      const auto [x, y] = std::pair{draft_.resize(a, bits), draft_.resize(b, bits)};
      return draft_.binary(Op::Eq, x, y);
    }
    case Code::Length: return draft_.constant(width, text_at(0).size());
    case Code::Compare: return draft_.constant(width, program::compare_strings(text_at(0), text_at(1)));
    case Code::ChangeCase: return text(program::change_case(text_at(0), instruction.n == 1));
    case Code::BitsOfToken:
      return draft_.constant(program::bits_of_token(text_at(0), width, program::digits_in(instruction.n)));
    case Code::RealOfToken:
      return draft_.constant(64, std::bit_cast<uint64_t>(program::real_of_token(text_at(0))));
    case Code::HasPlusarg: return draft_.bit(setting_.surroundings.has_plusarg(text_at(0)));
    case Code::ScanPlusarg: return text(setting_.surroundings.scan_plusarg(text_at(0)));
    default: setting_.refuse(location, "this use of a string");
  }
}

void Messages::describe(const program::Saying& effect, NodeId string, NodeId fires,
                        std::vector<Statement>& statements) {
  if (string != NodeId::None && draft_.is(string, Op::Mux)) {
    const Node choice = draft_.node(string);
    describe(effect, choice.operands[1], draft_.both(fires, choice.operands[0]), statements);
    describe(effect, choice.operands[2], draft_.both(fires, draft_.invert(choice.operands[0])), statements);
    return;
  }
  Message message;
  if (string != NodeId::None) append(message, string, effect.instruction->location);
  program::Saying described = effect;
  described.format = message.format;
  std::vector<NodeId> values;
  for (const auto& [letter, value] : message.arguments) {
    const bool is_time = value == NodeId::None;
    described.arguments.push_back({letter, is_time ? 0 : draft_.width(value), is_time});
    if (!is_time) values.push_back(value);
  }
  std::optional<Statement> statement = setting_.surroundings.describe(described);
  if (!statement) return;
  statement->fires = fires;
  statement->arguments = values.empty() ? NodeId::None : draft_.concat(std::move(values));
  statement->location = effect.instruction->location;
  statements.push_back(std::move(*statement));
}

}  // namespace verilane::process
