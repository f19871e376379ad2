#pragma once
#include "codegen/ir/builder.h"

namespace verilane {

/// A builder that folds constants and applies local identities. A result keeps its width and value, but
/// has one copy where all would be equal.
class Simplifier : public Builder {
 public:
  using Builder::Builder;

  NodeId add(Node node) override;
  /// While disabled, it builds as a plain Builder does.
  void enable(bool enabled) { enabled_ = enabled; }

 private:
  // Each rule returns NodeId::None where it does not apply. Rules copy the nodes that they read on past
  // a call to the builder, since adding a node moves the others.
  NodeId apply_rules(const Node& node);
  NodeId fold_constants(const Node& node);
  NodeId simplify_bitwise(const Node& node);
  NodeId simplify_arithmetic(const Node& node);
  NodeId simplify_comparison(const Node& node);
  NodeId simplify_reduction(const Node& node);
  NodeId simplify_mux(const Node& node);
  NodeId simplify_window(const Node& node);
  NodeId window_as_pick(const Node& node);
  NodeId simplify_extract(const Node& node);
  NodeId simplify_concat(const Node& node);
  NodeId join(NodeId low, NodeId high);
  NodeId simplify_gather(const Node& node);
  NodeId simplify_pick(const Node& node);

  NodeId shift_left(NodeId a, uint64_t amount);
  NodeId slice(NodeId a, uint64_t offset, uint32_t width);
  [[nodiscard]] const Bits* uniform(NodeId id) const {
    return copies(id) == 1 ? graph().constant(id) : nullptr;
  }
  [[nodiscard]] bool is_zero(NodeId id) const { return uniform(id) != nullptr && uniform(id)->is_zero(); }
  [[nodiscard]] bool is_ones(NodeId id) const { return uniform(id) != nullptr && uniform(id)->is_ones(); }
  [[nodiscard]] bool is(NodeId id, Op op) const { return graph()[id].op == op; }
  [[nodiscard]] NodeId operand(NodeId id, size_t index = 0) const { return graph()[id].operands[index]; }
  /// How many low bits may be other than zero.
  [[nodiscard]] uint32_t significant_bits(NodeId id) const;

  bool enabled_ = true;
};

}  // namespace verilane
