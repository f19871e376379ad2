#include "sim/stimulus/stimulus_target.h"

#include <fmt/core.h>

#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

template <class Matches>
std::vector<Port> ports_where(const StimulusTarget& target, Matches matches) {
  std::vector<Port> ports;
  const auto search = [&](const auto& list, Port::Kind kind) {
    for (size_t i = 0; i < list.size(); ++i)
      if (matches(list[i].name)) ports.push_back({kind, i});
  };
  search(target.inputs, Port::Kind::Input);
  search(target.clocks, Port::Kind::Clock);
  search(target.outputs, Port::Kind::Output);
  return ports;
}

std::string help_with_inputs(const StimulusTarget& target, std::string_view name) {
  constexpr size_t kListed = 12;
  std::vector<std::string> names;
  names.reserve(target.inputs.size());
  for (const Signal& input : target.inputs) names.push_back(input.name);
  if (std::string hint = suggest(name, names); !hint.empty()) return hint;
  if (names.empty()) return "the design has no inputs to set";
  std::string list = "the inputs are " + names[0];
  for (size_t i = 1; i < std::min(names.size(), kListed); ++i) list += ", " + names[i];
  return names.size() > kListed ? fmt::format("{} and {} more", list, names.size() - kListed) : list;
}

}  // namespace

std::optional<Port> find_port(const StimulusTarget& target, std::string_view name) {
  const std::string_view bare = name.substr(name.starts_with('\\') ? 1 : 0);
  const auto exact = ports_where(target, [&](std::string_view port) { return port == name || port == bare; });
  if (!exact.empty()) return exact.front();
  const std::string lower = to_lower(bare);
  const auto loose = ports_where(target, [&](std::string_view port) { return to_lower(port) == lower; });
  return loose.size() == 1 ? std::optional(loose.front()) : std::nullopt;
}

size_t require_input(const StimulusTarget& target, std::string_view name, const std::string& where) {
  const std::optional<Port> port = find_port(target, name);
  if (!port)
    throw input_error("unknown-port", where, fmt::format("the design has no input {}", excerpt(name)),
                      help_with_inputs(target, name));
  if (port->kind == Port::Kind::Output)
    throw input_error("not-an-input", where, fmt::format("{} is an output, not an input", excerpt(name)),
                      "leave it out: stimulus sets inputs, and does not check outputs");
  if (port->kind == Port::Kind::Clock)
    throw input_error("driven-clock", where,
                      fmt::format("{} is a clock, which verilane pulses by itself", excerpt(name)),
                      "leave it out");
  return port->index;
}

}  // namespace verilane
