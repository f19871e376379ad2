// The fields are the task, the numbers, the time's suffix, the scope, the check and the format. Only the last
// can hold a zero byte, so that is what parts them.
#include "codegen/ir/graph/message.h"

#include <fmt/format.h>

#include <sstream>

#include "support/diagnostic.h"

namespace verilane {

std::string to_text(const Message& message) {
  const program::TimeFormat& time = message.time_format;
  std::string numbers = fmt::format("{} {} {} {}", message.time_unit, time.unit, time.decimals, time.width);
  for (const Message::Argument& argument : message.arguments)
    numbers += fmt::format(" {}{}", argument.letter, argument.width);
  return message.task + '\0' + numbers + '\0' + time.suffix + '\0' + message.scope + '\0' + message.check +
         '\0' + message.format;
}

Message parse_message(std::string_view text) {
  const auto require = [](bool is_sound) {
    if (!is_sound) throw input_error("bad-graph", "", "a statement's message is malformed");
  };
  Message message;
  program::TimeFormat& time = message.time_format;
  std::string numbers;
  for (std::string* field : {&message.task, &numbers, &time.suffix, &message.scope, &message.check}) {
    const size_t end = text.find('\0');
    require(end != std::string_view::npos);
    *field = text.substr(0, end);
    text.remove_prefix(end + 1);
  }
  message.format = text;
  std::istringstream words(numbers);
  require(static_cast<bool>(words >> message.time_unit >> time.unit >> time.decimals >> time.width));
  for (Message::Argument argument; words >> argument.letter >> argument.width;)
    message.arguments.push_back(argument);
  return message;
}

}  // namespace verilane
