#include "codegen/frontend/latches.h"

#include <fmt/core.h>

#include <algorithm>

namespace verilane::frontend {
namespace {

/// What the branches above some point do to one bit of a variable.
struct Assignment {
  Bit happens = kOne;
  Bit value = kUndefined;
};

/// A `$bwmux` is an assignment to a variable position.
bool is_assignment(const Cell* cell) {
  return cell != nullptr && (cell->type == "$bwmux" || (cell->is_multiplexer() && cell->is_branch()));
}

class FeedbackTracer {
 public:
  FeedbackTracer(Netlist& netlist, const Connectivity& connectivity, Bit variable)
      : netlist_(netlist), connectivity_(connectivity), variable_(connectivity.net(variable)) {}

  Assignment trace(Bit bit) {
    const Bit net = connectivity_.net(bit);
    if (net == variable_) return {kZero, kUndefined};
    const auto [cell, offset] = connectivity_.driver(net);
    if (!is_assignment(cell)) return {kOne, bit};
    if (const auto [known, is_new] = traced_.emplace(net, Assignment{kOne, bit}); !is_new)
      return known->second;

    Sig happens;
    Sig values;
    for (const Bit arm : cell->choices(offset)) {
      const Assignment assignment = trace(arm);
      happens.push_back(assignment.happens);
      values.push_back(assignment.value);
    }
    if (std::ranges::all_of(happens, [](Bit arm) { return arm == kOne; })) return {kOne, bit};
    const Sig selects = cell->type == "$bwmux" ? Sig{cell->input("S")[offset]} : cell->input("S");
    return traced_[net] = {choose(selects, happens, cell->source), choose(selects, values, cell->source)};
  }

 private:
  /// Adds a one-bit multiplexer whose first arm is the default.
  Bit choose(const Sig& selects, const Sig& arms, std::string_view source) {
    const Bit output = netlist_.add_bit();
    netlist_.cells.push_back(
        {.type = "$pmux",
         .source = source,
         .output = {output},
         .inputs = {{"A", {arms[0]}}, {"B", {arms.begin() + 1, arms.end()}}, {"S", selects}}});
    return output;
  }

  Netlist& netlist_;
  const Connectivity& connectivity_;
  Bit variable_;
  std::unordered_map<Bit, Assignment> traced_;
};

}  // namespace

void restore_latches(Netlist& netlist, SourceMap& source_map, std::vector<Diagnostic>& warnings) {
  const Connectivity connectivity(netlist);
  for (size_t index = 0, count = netlist.cells.size(); index < count; ++index) {
    Cell& buffer = netlist.cells[index];
    for (size_t i = 0; buffer.type == "$buf" && i < buffer.output.size(); ++i) {
      const Bit variable = buffer.output[i];
      const Cell* last_branch = connectivity.driver(buffer.input("A")[i]).cell;
      if (!is_assignment(last_branch)) continue;
      const auto [happens, value] =
          FeedbackTracer(netlist, connectivity, variable).trace(buffer.input("A")[i]);
      if (happens == kOne) continue;
      buffer.output[i] = netlist.add_bit();
      netlist.cells.push_back({.type = "$dlatch",
                               .source = last_branch->source,
                               .output = {variable},
                               .inputs = {{"EN", {happens}}, {"D", {value}}},
                               .parameters = {{"EN_POLARITY", 1}}});
      const std::string_view name = netlist.wire_of(variable).name;
      warnings.push_back({Severity::Warning, "comb-latch", source_map.location(last_branch->source, name),
                          fmt::format("'{}' is not assigned on every path, so it is a latch",
                                      name.substr(name.rfind('.') + 1)),
                          "", "give it a value at the top of the block"});
    }
  }
}

}  // namespace verilane::frontend
