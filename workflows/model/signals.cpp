#include "workflows/model/signals.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "codegen/passes/word/find_clock.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

std::vector<Signal> all_signals(const Graph& netlist) {
  std::vector<Signal> signals = netlist.inputs;
  signals.insert(signals.end(), netlist.outputs.begin(), netlist.outputs.end());
  signals.insert(signals.end(), netlist.nets.begin(), netlist.nets.end());
  return signals;
}

std::string nearest(std::string_view name, std::span<const Signal> signals) {
  std::vector<std::string> names;
  for (const Signal& signal : signals) names.push_back(signal.name);
  return suggest(name, names);
}

DrivenClock parse_clock(const Graph& netlist, const std::string& option) {
  const auto find = [&](std::string_view name) {
    return std::ranges::find(netlist.inputs, name, &Signal::name);
  };
  const size_t colon = find(option) != netlist.inputs.end() ? std::string::npos : option.rfind(':');
  const std::string name = option.substr(0, colon);
  const auto input = find(name);
  if (input == netlist.inputs.end())
    throw input_error("unknown-port", "--clock",
                      fmt::format("'{}' has no input {}", netlist.name, excerpt(name)),
                      nearest(name, netlist.inputs));
  if (input->width != 1)
    throw input_error("bad-option", "--clock",
                      fmt::format("'{}' has {} bits, and a clock has one", name, input->width));
  const uint64_t period =
      colon == std::string::npos ? 1 : parse_decimal(option.substr(colon + 1)).value_or(0);
  if (period == 0 || period > UINT32_MAX)
    throw input_error("bad-option", "--clock",
                      fmt::format("the period in {} must be from 1 to 2^32 - 1", excerpt(option)));
  return {name, static_cast<uint32_t>(period)};
}

StopTerm parse_term(const Graph& netlist, std::string_view text, const std::string& option) {
  const size_t relation = std::min(text.find("=="), text.find("!="));
  const bool compares = relation != std::string_view::npos;
  const bool negated = !compares && text.starts_with('!');
  const std::string_view name = trim(text.substr(negated ? 1 : 0, relation));
  if (name.empty() || text.find("||") != std::string_view::npos)
    throw input_error("bad-condition", option, fmt::format("{} is not a condition", excerpt(text)),
                      "write SIGNAL, !SIGNAL or SIGNAL==VALUE, and join them with &&");
  const std::vector<Signal> signals = all_signals(netlist);
  const auto signal = std::ranges::find(signals, name, &Signal::name);
  if (signal == signals.end()) throw unknown_signal(netlist, name, option);
  if (!compares) return {*signal, Bits(signal->width), negated};
  return {*signal, parse_value(trim(text.substr(relation + 2)), *signal, option), text[relation] == '='};
}

}  // namespace

Error unknown_signal(const Graph& netlist, std::string_view name, const std::string& option) {
  const std::string help = nearest(name, all_signals(netlist));
  return input_error("unknown-signal", option,
                     fmt::format("'{}' has no signal {}", netlist.name, excerpt(name)),
                     help.empty() ? "name a signal by its path below the top module, as in core.pc" : help);
}

std::vector<DrivenClock> parse_clocks(const Graph& netlist, std::span<const std::string> options) {
  if (options.empty()) return find_clock(netlist);
  std::vector<DrivenClock> clocks;
  for (const std::string& option : options) {
    DrivenClock clock = parse_clock(netlist, option);
    if (std::ranges::count(clocks, clock.name, &DrivenClock::name) != 0)
      throw input_error("bad-option", "--clock", fmt::format("'{}' is named twice", clock.name));
    clocks.push_back(std::move(clock));
  }
  return clocks;
}

std::vector<Signal> find_signals(const Graph& netlist, std::span<const std::string> patterns,
                                 const std::string& option) {
  if (patterns.empty()) return {};
  std::set<std::string> taken;
  const std::vector<Signal> signals = all_signals(netlist);
  std::vector<Signal> matched;
  for (const std::string& pattern : patterns) {
    bool found = false;
    for (const Signal& signal : signals) {
      if (!matches_pattern(pattern, signal.name)) continue;
      found = true;
      if (taken.insert(signal.name).second) matched.push_back(signal);
    }
    if (!found) throw unknown_signal(netlist, pattern, option);
  }
  return matched;
}

std::vector<Signal> match_signals(const Graph& netlist, std::span<const DrivenClock> clocks,
                                  std::span<const std::string> patterns) {
  std::set<std::string> shown;
  for (const Signal& output : netlist.outputs) shown.insert(output.name);
  for (const DrivenClock& clock : clocks) shown.insert(clock.name);
  std::vector<Signal> matched = find_signals(netlist, patterns, "--watch");
  std::erase_if(matched, [&](const Signal& signal) { return shown.contains(signal.name); });
  return matched;
}

std::vector<StopTerm> parse_condition(const Graph& netlist, std::string_view text,
                                      const std::string& option) {
  std::vector<StopTerm> terms;
  for (size_t start = 0, end = 0; end != std::string_view::npos; start = end + 2) {
    end = text.find("&&", start);
    terms.push_back(parse_term(netlist, trim(text.substr(start, end - start)), option));
  }
  return terms;
}

NodeId signal_node(Builder& builder, const Signal& signal) {
  if (signal.value != NodeId::None) return signal.value;
  const std::vector<Signal>& inputs = builder.graph().inputs;
  return builder.input(std::ranges::find(inputs, signal.name, &Signal::name) - inputs.begin());
}

NodeId condition_node(Builder& builder, std::span<const StopTerm> terms) {
  NodeId all = builder.constant(1, 1);
  for (const StopTerm& term : terms) {
    const NodeId value = signal_node(builder, term.signal);
    const NodeId equal = builder.binary(Op::Eq, value, builder.constant(term.value));
    all = builder.binary(Op::And, all, term.equal ? equal : builder.invert(equal));
    if (const uint32_t width = term.signal.own_width(); term.needs_known_bits())
      all = builder.binary(Op::And, all, builder.equals(builder.extract(value, width, width), 0));
  }
  return all;
}

}  // namespace verilane
