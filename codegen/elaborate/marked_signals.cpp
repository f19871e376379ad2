#include "codegen/elaborate/marked_signals.h"

#include <algorithm>
#include <array>
#include <set>

#include "codegen/ir/graph/builder.h"
#include "codegen/passes/plain/steps.h"
#include "support/marked_bits.h"

namespace verilane {
namespace {

using program::Code;
using program::Port;
using program::Rails;
using program::Value;
using program::VariableId;

constexpr std::array kSuffixes = {kKnownSuffix, kLowSuffix, kFloatingSuffix};

void read_marks(program::Builder& b, VariableId marks, VariableId own, const Rails& rails) {
  const uint32_t width = b.program()[own].type.number;
  const auto third = [&](uint32_t i) { return b.load(b.part(b.variable(marks), int64_t{i} * width, width)); };
  const Value ones = third(0);
  const Value known = b.invert(third(1));
  b.store(own, ones);
  if (rails.known != VariableId::None) b.store(rails.known, known);
  if (rails.low != VariableId::None) b.store(rails.low, b.binary(Code::Xor, known, ones));
  if (rails.floating != VariableId::None) b.store(rails.floating, third(2));
}

void write_marks(program::Builder& b, VariableId marks, VariableId own, const Rails& rails) {
  const Value ones = b.load(own);
  const Value none = b.constant(b.width(ones), 0);
  const VariableId rail = rails.known != VariableId::None ? rails.known : rails.low;
  Value unknown = none;
  if (rail != VariableId::None)
    unknown = b.invert(rail == rails.known ? b.load(rail) : b.binary(Code::Or, ones, b.load(rail)));
  b.store(marks,
          b.concat({ones, unknown, rails.floating != VariableId::None ? b.load(rails.floating) : none}));
}

}  // namespace

void expose_rails(program::Program& design, const program::FourStates& states,
                  std::span<const std::string> unknown_inputs) {
  for (const auto& [id, rails] : states.rails)
    for (size_t i = 0; const VariableId rail : {rails.known, rails.low, rails.floating}) {
      const std::string_view suffix = kSuffixes.at(i++);
      if (rail == VariableId::None) continue;
      design.variables[index_of(rail)].name = design[id].name + std::string(suffix);
      design.variables[index_of(rail)].shape = design[id].shape;
      design.variables[index_of(rail)].net = design[id].net;
    }
  program::Tables tables(design);
  for (Port& port : design.ports) {
    const bool is_input = port.direction == Port::Direction::Input;
    if (is_input && std::ranges::count(unknown_inputs, port.name) == 0) continue;
    const VariableId own = port.variable;
    port.variable = add_companion(tables, own, "marked", program::Type::bits(3 * design[own].type.number));
    const Rails rails = states.rails.contains(own) ? states.rails.at(own) : Rails();
    add_routine(
        tables,
        {.kind = program::Routine::Kind::Assign,
         .scope = design[own].scope,
         .location = design[own].location},
        [&](program::Builder& b) { (is_input ? read_marks : write_marks)(b, port.variable, own, rails); });
  }
}

void mark_signals(Graph& netlist, std::span<const std::string> unknown_inputs) {
  for (Signal& output : netlist.outputs) output.is_marked = true;
  for (Signal& input : netlist.inputs) input.is_marked = std::ranges::count(unknown_inputs, input.name) != 0;

  std::map<std::string, std::array<std::optional<NodeId>, 3>> rails;  // By the name of their net.
  std::set<std::string, std::less<>> wholes;  // The variables that those are parts of.
  std::erase_if(netlist.nets, [&](const Signal& net) {
    for (size_t i = 0; i < kSuffixes.size(); ++i) {
      const size_t at = net.name.rfind(kSuffixes.at(i));
      if (at == std::string::npos) continue;
      rails[std::string(net.name).erase(at, kSuffixes.at(i).size())].at(i) = net.value;
      wholes.insert(net.name.substr(0, at));
      return true;
    }
    return false;
  });
  Builder builder(netlist);
  for (Signal& net : netlist.nets) {
    const auto found = rails.find(net.name);
    if (found == rails.end()) continue;
    const auto& [known, low, floating] = found->second;
    if (!known && !low) continue;
    builder.set_location(netlist[net.value].location);
    const NodeId unknown = builder.invert(known ? *known : builder.binary(Op::Or, net.value, *low));
    net.value = builder.concat({net.value, unknown, floating ? *floating : builder.constant(net.width, 0)});
    net.width *= 3;
    net.is_marked = true;
  }
  // Part of a register whose rails were cut otherwise would show its x as 0.
  std::erase_if(netlist.nets, [&](const Signal& net) {
    for (size_t end = 0;
         !net.is_marked && (end = net.name.find_first_of("[.", end + 1)) != std::string::npos;)
      if (wholes.contains(std::string_view(net.name).substr(0, end))) return true;
    return false;
  });
}

}  // namespace verilane
