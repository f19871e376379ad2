#pragma once
#include <map>
#include <optional>

#include "codegen/frontend/netlist.h"
#include "codegen/frontend/source_map.h"
#include "codegen/frontend/strand.h"

namespace verilane::frontend {

/// A graph under construction, in which a cell's output can be read before it is defined. Such a placeholder
/// is an Input node numbered past the real inputs; `untangle` removes them.
class Draft {
 public:
  struct Placeholder {
    const Cell* cell = nullptr;
    NodeId value = NodeId::None;
  };

  /// Each net of `netlist` must have at most one driver.
  Draft(const Netlist& netlist, SourceMap& source_map);

  [[nodiscard]] const Netlist& netlist() const { return netlist_; }
  [[nodiscard]] const Connectivity& connectivity() const { return connectivity_; }
  [[nodiscard]] SourceMap& source_map() const { return source_map_; }
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] Builder& builder() { return builder_; }

  /// Makes a `src` attribute the location of new nodes, and returns it.
  Location locate(std::string_view source);

  /// Says that `bits` carry `value`. Every net is bound or declared before any is read.
  void bind(std::span<const Bit> bits, NodeId value);
  void declare(const Cell& cell);
  void define(const Cell& cell, NodeId value);
  /// Null if `id` is an ordinary node.
  [[nodiscard]] const Placeholder* placeholder(NodeId id) const;

  /// Bits that are x or have no driver read as 0.
  NodeId read(std::span<const Bit> bits);
  NodeId read_bit(Bit bit) { return read({&bit, 1}); }
  /// A one-bit control port, inverted if its polarity parameter is 0.
  NodeId read_control(const Cell& cell, std::string_view port);

  /// The value of `bits`, if all are tied to constants.
  [[nodiscard]] std::optional<Bits> literal(std::span<const Bit> bits) const;
  /// One bit for all that the same multiplexers choose in the same way, as the enables of a word's bits are.
  Bit representative(Bit bit);

 private:
  const Netlist& netlist_;
  SourceMap& source_map_;
  Connectivity connectivity_;
  Graph graph_;
  Builder builder_{graph_};
  std::vector<Strand> strands_;  ///< By net.
  std::vector<Placeholder> placeholders_;
  std::unordered_map<const Cell*, size_t> placeholder_numbers_;
  std::unordered_map<Bit, Bit> representatives_;
  std::map<Sig, Bit> bits_by_choice_;
};

}  // namespace verilane::frontend
