#include "sim/stimulus/input_rules.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

/// One use of an option, such as `--range a=1:5`.
struct Use {
  std::string where;  ///< The option as typed.
  std::string_view form;
  const Signal& port;
  std::optional<std::string_view> value;  ///< What follows the `=`.

  [[nodiscard]] Error error(std::string message) const {
    return input_error("bad-option", where, std::move(message), fmt::format("write {}", form));
  }
  [[nodiscard]] std::string_view required_value() const {
    if (!value) throw error("the value is missing");
    return *value;
  }
};

InputRule read_hold(const Use& use) {
  return {.hold = parse_value(use.required_value(), use.port, use.where)};
}

InputRule read_reset(const Use& use) {
  if (use.port.own_width() != 1)
    throw use.error(fmt::format("a reset is one bit, but '{}' has {}", use.port.name, use.port.own_width()));
  const std::vector<std::string_view> fields = split(use.value.value_or("1"), ':');
  Reset reset{.level = parse_value(fields[0], 1, use.where, use.port.name).bit(0)};
  if (fields.size() > 1) {
    const std::optional<uint64_t> cycles = parse_decimal(fields[1]);
    if (!cycles || fields.size() > 2) throw use.error("the number of cycles is not a decimal number");
    reset.cycles = *cycles;
  }
  return {.reset = reset};
}

InputRule read_range(const Use& use) {
  const std::vector<std::string_view> fields = split(use.required_value(), ':');
  if (fields.size() != 2) throw use.error("a range has two bounds");
  const uint32_t width = use.port.width;
  // With two more bits, bounds of either sign and their difference are exact.
  const auto bound = [&](std::string_view text) {
    (void)parse_value(text, width, use.where, use.port.name);
    return parse_value(text, width + 2, use.where, use.port.name);
  };
  const Bits low = bound(fields[0]);
  const Bits span = bound(fields[1]) - low;
  if (span.bit(width + 1)) throw use.error("the lower bound is above the upper one");
  if (span.bit(width))
    throw use.error(fmt::format("the range has more values than the {}-bit '{}'", width, use.port.name));
  return {.shape = RandomShape{low.resized(width), span.resized(width)}};
}

InputRule read_weight(const Use& use) {
  const std::string_view text = use.required_value();
  const char* end = text.data() + text.size();
  double probability = NAN;
  const bool whole = std::from_chars(text.data(), end, probability).ptr == end;
  if (!whole || std::isnan(probability) || probability < 0 || probability > 1)
    throw use.error("a probability is a number from 0 to 1, such as 0.25");
  const uint32_t width = use.port.width;
  if (probability == 0 || probability == 1)
    return {.shape = RandomShape{probability == 0 ? Bits(width) : Bits::ones(width), Bits(width)}};
  constexpr uint32_t kCertain = 1U << RandomShape::kPrecision;
  RandomShape shape = RandomShape::uniform(width);
  shape.weight = static_cast<uint32_t>(std::lround(probability * kCertain));
  if (shape.weight == 0 || shape.weight == kCertain)
    throw use.error(fmt::format("probabilities go in steps of 1/{}, so this one would become {}", kCertain,
                                *shape.weight / kCertain));
  return {.shape = shape};
}

}  // namespace

std::vector<InputRule> read_input_rules(const StimulusOptions& options, const StimulusTarget& target) {
  std::vector<InputRule> rules(target.inputs.size());
  std::vector<std::string> ruled_by(rules.size());
  const auto read_all = [&](const std::vector<std::string>& texts, std::string_view form,
                            InputRule (*read)(const Use&)) {
    for (const std::string_view text : texts) {
      const std::string where = fmt::format("{} {}", form.substr(0, form.find(' ')), text);
      const size_t equals = text.rfind('=');
      const size_t input = require_input(target, text.substr(0, equals), where);
      Use use{where, form, target.inputs[input]};
      if (equals != std::string_view::npos) use.value = text.substr(equals + 1);
      rules[input] = read(use);
      if (!ruled_by[input].empty())
        throw input_error("conflicting-options", where,
                          fmt::format("'{}' is already set by {}", use.port.name, ruled_by[input]));
      if (rules[input].shape && use.port.is_marked)
        throw input_error("conflicting-options", where,
                          fmt::format("'{}' is also given x or z", use.port.name));
      if (rules[input].shape && !options.random)
        throw input_error("conflicting-options", where, "this shapes random values, but there are none",
                          "add --random");
      ruled_by[input] = where;
    }
  };
  read_all(options.holds, "--hold PORT=VALUE", read_hold);
  read_all(options.resets, "--reset PORT[=LEVEL[:CYCLES]]", read_reset);
  read_all(options.ranges, "--range PORT=LO:HI", read_range);
  read_all(options.weights, "--weight PORT=P", read_weight);
  return rules;
}

}  // namespace verilane
