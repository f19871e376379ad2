#pragma once
#include "codegen/ir/graph/builder.h"

namespace verilane::process {

/// A builder that gives the same bits the same node, however they were cut and joined on the way. No Extract
/// reads a constant or other wiring, and a Concat has one operand for each run of constants, of neighbouring
/// bits or of one repeated bit. Logic is left as it is.
class Wiring : public Builder {
 public:
  using Builder::Builder;

  NodeId add(Node node) override;

  /// A copy, since adding a node moves the others.
  [[nodiscard]] Node node(NodeId id) const { return graph()[id]; }
  [[nodiscard]] bool is(NodeId id, Op op) const { return graph()[id].op == op; }
  [[nodiscard]] NodeId operand(NodeId id, size_t index = 0) const { return graph()[id].operands[index]; }
  /// Null unless it is a constant. It lasts until the next constant is made.
  [[nodiscard]] const Bits* literal(NodeId id) const { return graph().constant(id); }
  [[nodiscard]] bool is_zero(NodeId id) const { return literal(id) != nullptr && literal(id)->is_zero(); }
  [[nodiscard]] bool is_ones(NodeId id) const { return literal(id) != nullptr && literal(id)->is_ones(); }
  NodeId zeros(uint32_t width) { return constant(width, 0); }
  /// Bits that lie outside `a` are 0.
  NodeId slice(NodeId a, int64_t offset, uint32_t width);

  struct Cut {
    NodeId node = NodeId::None;
    uint32_t offset = 0;
    uint32_t width = 0;
  };
  /// The parts of a Concat's operands that make up some of its bits.
  std::vector<Cut> cuts_of(NodeId whole, uint32_t offset, uint32_t width);

 private:
  NodeId cut(Node node);
  NodeId join(const Node& node);

  std::unordered_map<NodeId, std::vector<uint32_t>> ends_;  ///< Where the operands of long Concats end.
};

}  // namespace verilane::process
