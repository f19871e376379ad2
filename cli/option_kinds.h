// Options by the kind of their value. Each stores it in `target`, or throws the input error `bad-option`.
#pragma once
#include <fmt/core.h>

#include <algorithm>

#include "cli/option_parser.h"
#include "sim/stimulus/value_text.h"
#include "support/text.h"
#include "workflows/shards/record.h"

namespace verilane::cli {

inline Option flag(std::string name, bool& target, std::string help) {
  return {std::move(name), "", std::move(help), [&target](const std::string&) { target = true; }};
}

/// For a string or a path, where empty means absent.
template <class Text>
Option text(const std::string& name, std::string value, Text& target, std::string help) {
  return {name, std::move(value), std::move(help), [&target, name](const std::string& given) {
            if (given.empty()) throw input_error("bad-option", name, "the value is empty");
            target = given;
          }};
}

template <class Text>
Option list(std::string name, std::string value, std::vector<Text>& target, std::string help) {
  return {std::move(name), std::move(value), std::move(help),
          [&target](const std::string& given) { target.emplace_back(given); }, true};
}

/// For a path, or a vector of them if it is repeatable. Shards, replays and the guard of inputs all go by
/// this.
template <class Paths>
Option result(const std::string& name, std::string value, Paths& target, ResultKind kind, std::string help) {
  Option option;
  if constexpr (std::is_same_v<Paths, fs::path>) {
    option = text(name, std::move(value), target, std::move(help));
    option.results = [&target] { return std::span(&target, target.empty() ? 0 : 1); };
  } else {
    option = list(name, std::move(value), target, std::move(help));
    option.results = [&target] { return std::span(target); };
  }
  option.is_incidental = true;
  option.result_kind = kind;
  return option;
}

inline uint64_t parse_number(const std::string& option, std::string_view given, uint64_t least,
                             uint64_t most) {
  std::string digits(given);
  std::erase(digits, '_');
  const std::optional<uint64_t> value =
      given.starts_with("0x") ? parse_plain_value(digits, 64) : parse_decimal(digits);
  if (value && *value >= least && *value <= most) return *value;
  throw input_error("bad-option", option,
                    fmt::format("{} is not a whole number from {} to {}", excerpt(given), least,
                                most == UINT64_MAX ? "2^64 - 1" : std::to_string(most)));
}

template <class Number>
Option number(const std::string& name, std::string value, Number& target, std::string help,
              uint64_t least = 0, uint64_t most = UINT64_MAX) {
  return {name, std::move(value), std::move(help), [=, &target](const std::string& given) {
            target = static_cast<Number>(parse_number(name, given, least, most));
          }};
}

/// `words` are joined by `|`, and in the order of the values that they stand for.
template <class Enum>
Option choice(const std::string& name, const std::string& words, Enum& target, std::string help) {
  return {name,
          words,
          std::move(help),
          [=, &target](const std::string& given) {
            const std::vector<std::string_view> known = split(words, '|');
            const auto found = std::ranges::find(known, given);
            if (found == known.end())
              throw input_error("bad-option", name, fmt::format("{} is none of {}", excerpt(given), words));
            target = static_cast<Enum>(found - known.begin());
          },
          false,
          false,
          words};
}

inline Option cycle_range(const std::string& name, std::optional<CycleRange>& target, std::string help) {
  return {name, "FIRST:LAST", std::move(help), [name, &target](const std::string& given) {
            const std::vector<std::string_view> ends = split(given, ':');
            if (ends.size() > 2) throw input_error("bad-option", name, "expected FIRST:LAST");
            const uint64_t first = parse_number(name, ends.front(), 0, UINT64_MAX);
            target = {first, parse_number(name, ends.back(), first, UINT64_MAX)};
          }};
}

}  // namespace verilane::cli
