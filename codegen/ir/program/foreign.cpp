#include "codegen/ir/program/foreign.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane::program {
namespace {

std::string word_of(const ForeignType& type) {
  return fmt::format(" {}{}{}{}", static_cast<char>(type.direction), static_cast<char>(type.shape),
                     static_cast<char>(type.kind), type.width);
}

std::optional<ForeignType> foreign_type_of(std::string_view word) {
  constexpr uint64_t kWidest = 1 << 24;
  if (word.size() < 4 || word.find_first_of("<>") != 0 || word.find_first_of(".ao", 1) != 1 ||
      word.find_first_of("vsurfhtblBL", 2) != 2)
    return std::nullopt;
  const uint64_t width = parse_decimal(word.substr(3)).value_or(0);
  const bool is_integer = word[2] == 's' || word[2] == 'u';
  if (width == 0 || width > kWidest ||
      (is_integer && (width < 8 || width > 64 || !std::has_single_bit(width))))
    return std::nullopt;
  return ForeignType{static_cast<ForeignType::Direction>(word[0]), static_cast<ForeignType::Shape>(word[1]),
                     static_cast<ForeignType::Kind>(word[2]), static_cast<uint32_t>(width)};
}

}  // namespace

std::string declaration_of(const ForeignFunction& function) {
  std::string text = function.name + (function.is_pure ? " pure" : " impure") + word_of(function.result);
  for (const ForeignType& argument : function.arguments) text += word_of(argument);
  return function.scope.empty() ? text : text + '\n' + function.scope;
}

ForeignFunction parse_declaration(std::string_view text) {
  const auto fault = [&] {
    return input_error("bad-program", "", excerpt(text) + " declares no C function");
  };
  const size_t end = text.find('\n');
  const std::vector<std::string_view> words = split(text.substr(0, end), ' ');
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (words.size() < 3 || words[0].empty() || !std::ranges::all_of(words[0], is_in_name)) throw fault();
  ForeignFunction function{.name = std::string(words[0]), .is_pure = words[1] == "pure"};
  if (end != std::string_view::npos) function.scope = text.substr(end + 1);
  for (size_t i = 2; i < words.size(); ++i) {
    const std::optional<ForeignType> type = foreign_type_of(words[i]);
    if (!type || (i == 2 && type->shape != ForeignType::Shape::Single)) throw fault();
    (i == 2 ? function.result : function.arguments.emplace_back()) = *type;
  }
  return function;
}

}  // namespace verilane::program
