#include "codegen/frontend/drivers.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "support/diagnostic.h"

namespace verilane::frontend {
namespace {

using Driver = Connectivity::Driver;

class DriverResolver {
 public:
  DriverResolver(Netlist& netlist, SourceMap& source_map)
      : netlist_(netlist), source_map_(source_map), connectivity_(netlist) {}

  void resolve() {
    find_shared_nets();
    for (const auto& [net, drivers] : shared_)
      if (!std::ranges::all_of(drivers, [&](Driver driver) { return can_float(driver); })) spoilt_[net] = net;
    if (!spoilt_.empty()) remove_spoilt_logic();
    if (!shared_.empty()) join_buses();
  }

 private:
  /// An input port is a driver with no cell.
  void for_each_driver(const auto& visit) const {
    for (const Wire& wire : netlist_.wires)
      for (uint32_t i = 0; wire.direction == Direction::Input && i < wire.width; ++i)
        visit(connectivity_.net(wire.first + i), Driver{});
    for (const Cell& cell : netlist_.cells)
      for (uint32_t i = 0; i < cell.output.size(); ++i)
        visit(connectivity_.net(cell.output[i]), Driver{&cell, i});
  }

  void find_shared_nets() {
    std::vector<uint32_t> counts(netlist_.bit_count);
    for_each_driver([&](Bit net, Driver) { ++counts[net]; });
    for_each_driver([&](Bit net, Driver driver) {
      if (counts[net] > 1 && !is_constant(net)) shared_[net].push_back(driver);
    });
  }

  /// slang turns z into x except in the plainest `enable ? value : 'z`, so x has to count as floating.
  [[nodiscard]] bool can_float(Driver start) const {
    std::vector<Driver> pending = {start};
    std::set<Bit> seen;
    while (!pending.empty()) {
      const auto [cell, offset] = pending.back();
      pending.pop_back();
      if (cell == nullptr) continue;
      if (cell->is_tristate()) return true;
      if (cell->type != "$buf" && cell->type != "$pos" && !cell->is_multiplexer()) continue;
      if (offset >= cell->input("A").size()) continue;
      for (const Bit arm : connectivity_.nets(cell->choices(offset))) {
        if (arm == kUndefined) return true;
        if (seen.insert(arm).second) pending.push_back(connectivity_.driver(arm));
      }
    }
    return false;
  }

  /// The conflict that reaches any of `bits`.
  [[nodiscard]] std::optional<Bit> conflict_in(std::span<const Bit> bits) const {
    for (const Bit bit : bits)
      if (const auto found = spoilt_.find(connectivity_.net(bit)); found != spoilt_.end())
        return found->second;
    return std::nullopt;
  }

  void spread_through(const Cell& cell) {
    for (const auto& [port, bits] : cell.inputs) {
      const std::optional<Bit> conflict = conflict_in(bits);
      if (!conflict) continue;
      if (cell.type.starts_with("$memwr") || cell.type == "$check" || cell.type == "$print")
        refuse(*conflict);
      for (size_t i = 0; i < cell.output.size(); ++i)
        if (cell.type != "$buf" || conflict_in({&bits[i], 1}))
          spoilt_.emplace(connectivity_.net(cell.output[i]), *conflict);
    }
  }

  void remove_spoilt_logic() {
    for (size_t before = 0; std::exchange(before, spoilt_.size()) != spoilt_.size();)
      for (const Cell& cell : netlist_.cells) spread_through(cell);
    for (const Wire& wire : netlist_.wires)
      if (const auto conflict = conflict_in(wire.bits()); conflict && wire.direction != Direction::None)
        refuse(*conflict);
    for (Wire& wire : netlist_.wires)
      if (conflict_in(wire.bits())) wire.is_named = false;
    for (Cell& cell : netlist_.cells)
      for (Bit& bit : cell.output)
        if (conflict_in({&bit, 1})) bit = kUndefined;
  }

  [[noreturn]] void refuse(Bit net) const {
    const auto carries_it = [&](const Wire& wire) {
      return wire.is_named && std::ranges::count(connectivity_.nets(wire.bits()), net) != 0;
    };
    const auto named = std::ranges::find_if(netlist_.wires, carries_it);
    const Wire& wire = named != netlist_.wires.end() ? *named : netlist_.wire_of(net);
    Diagnostic error = {Severity::Error,
                        "conflicting-drivers",
                        "",
                        fmt::format("'{}' has more than one driver", wire.name),
                        "",
                        "assign it in one place, or let all but one driver be z"};
    for (auto [cell, offset] : shared_.at(net)) {
      if (cell != nullptr && cell->type == "$buf") cell = connectivity_.driver(cell->input("A")[offset]).cell;
      const std::string place = cell != nullptr ? source_map_.location(cell->source) : "";
      if (place.empty()) continue;
      if (!error.where.empty())
        error.detail += fmt::format("{}: note: it is also driven here\n", error.where);
      error.where = place;
    }
    if (error.where.empty()) error.where = source_map_.location(wire.source, wire.name);
    throw Error(Fault::Input, std::move(error));
  }

  /// Each driver gets bits of its own, which an OR cell adds to those of the drivers before it.
  void join_buses() {
    std::map<Bit, Bit> sums;
    for (size_t index = 0, count = netlist_.cells.size(); index < count; ++index) {
      Cell& cell = netlist_.cells[index];
      Sig before;
      Sig own;
      Sig after;
      for (Bit& bit : cell.output) {
        const Bit net = connectivity_.net(bit);
        if (!shared_.contains(net)) continue;
        before.push_back(sums.emplace(net, kZero).first->second);
        own.push_back(bit = netlist_.add_bit());
        after.push_back(sums[net] = netlist_.add_bit());
      }
      if (!own.empty())
        netlist_.cells.push_back({"$or", "", cell.source, after, {{"A", before}, {"B", own}}});
    }
    netlist_.joins.insert(netlist_.joins.end(), sums.begin(), sums.end());
  }

  Netlist& netlist_;
  SourceMap& source_map_;
  Connectivity connectivity_;
  std::map<Bit, std::vector<Driver>> shared_;
  std::unordered_map<Bit, Bit> spoilt_;  ///< The nets that depend on a conflict, and that conflict's net.
};

}  // namespace

void resolve_drivers(Netlist& netlist, SourceMap& source_map) {
  DriverResolver(netlist, source_map).resolve();
  for (const Cell& cell : netlist.cells)
    for (size_t i = 0; cell.type == "$buf" && i < cell.output.size(); ++i)
      if (!is_constant(cell.output[i])) netlist.joins.emplace_back(cell.output[i], cell.input("A")[i]);
  std::erase_if(netlist.cells, [](const Cell& cell) { return cell.type == "$buf"; });
}

}  // namespace verilane::frontend
