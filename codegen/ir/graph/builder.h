#pragma once
#include <map>
#include <unordered_map>

#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Appends nodes to a graph and shares equal ones. It never rewrites them, since folding constants would
/// make an array's copies differ before they are found; Simplifier is the builder that does.
class Builder {
 public:
  explicit Builder(Graph& graph);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] uint32_t width(NodeId id) const { return graph_[id].width; }
  [[nodiscard]] uint32_t copies(NodeId id) const { return graph_[id].copies; }

  /// The location of the nodes made from now on.
  void set_location(Location location) { location_ = location; }
  Location intern_location(const std::string& text);

  /// Every other method ends here. An operation that works per copy takes its operands' copy count.
  virtual NodeId add(Node node) { return add_verbatim(std::move(node)); }
  NodeId add_verbatim(Node node);
  /// Adds the like of `node`, which belongs to `source`, over new operands.
  NodeId add_like(const Graph& source, const Node& node, std::vector<NodeId> operands);

  NodeId constant(const Bits& value, uint32_t copies = 1);
  NodeId constant(uint32_t width, uint64_t value) { return constant(Bits(width, value)); }
  NodeId input(size_t index);
  NodeId state(size_t index);
  NodeId mem_read(size_t memory, NodeId address);

  /// Not, ReduceOr or ReduceXor.
  NodeId unary(Op op, NodeId a);
  /// And to Less, or Shl.
  NodeId binary(Op op, NodeId a, NodeId b);
  NodeId invert(NodeId a) { return unary(Op::Not, a); }
  NodeId mux(NodeId select, NodeId if_one, NodeId if_zero);
  /// Takes the bits of `if_one` where `mask` is 1, and of `if_zero` elsewhere.
  NodeId blend(NodeId mask, NodeId if_one, NodeId if_zero);
  NodeId window(NodeId a, NodeId index, uint32_t stride, uint32_t width);
  NodeId extract(NodeId a, uint32_t offset, uint32_t width);
  NodeId concat(std::vector<NodeId> lowest_first);
  NodeId repeat(NodeId bit, uint32_t width);
  /// Truncates, or extends with zeros or the sign.
  NodeId resize(NodeId a, uint32_t width, bool is_signed = false);
  /// Compares with a number that need not fit the width of `a`.
  NodeId equals(NodeId a, uint64_t number);
  NodeId below(NodeId a, uint64_t number);

  NodeId spread(NodeId a, uint32_t copies);
  NodeId pack(NodeId a);
  NodeId gather(NodeId a, const std::vector<uint32_t>& copy_map);
  NodeId pick(NodeId a, NodeId copy);

 private:
  NodeId make(Op op, uint32_t width, std::vector<NodeId> operands, size_t param = 0, uint32_t copies = 1);
  /// The slot of the node that equals this one, or else the empty slot where it belongs.
  NodeId& slot_of(const Node& node);
  void index_nodes();

  Graph& graph_;
  Location location_ = 0;
  /// Open addressing: with a standard map, allocating its entries took a quarter of a pass's time.
  std::vector<NodeId> slots_;
  std::unordered_multimap<size_t, uint32_t> constants_by_hash_;
  std::map<std::vector<uint32_t>, uint32_t> copy_maps_;
  std::unordered_map<std::string, Location> locations_;
};

}  // namespace verilane
