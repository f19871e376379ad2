// What a Print, Fail or Finish statement of the word graph says.
#pragma once

#include "codegen/ir/interpret/text.h"

namespace verilane {

struct Message {
  struct Argument {
    char letter = 'u';   ///< As in the program's Format. A string comes as bits.
    uint32_t width = 0;  ///< How many bits of Statement::arguments it takes; 0 if it is the time.
  };
  std::string task;  ///< Such as "$error"; empty for text that is printed as it is.
  std::string format;
  std::vector<Argument> arguments;
  std::string scope;
  int time_unit = 0;
  program::TimeFormat time_format;
  std::string check;  ///< The `check_key` of the assertion or assumption whose action it is, if any.
};

/// What the instances of one assertion or assumption have in common.
[[nodiscard]] inline std::string check_key(const std::string& place, const std::string& label) {
  return place + ' ' + label;
}

/// The form that Statement::text holds.
[[nodiscard]] std::string to_text(const Message& message);
/// Throws the input error `bad-graph`.
[[nodiscard]] Message parse_message(std::string_view text);

}  // namespace verilane
