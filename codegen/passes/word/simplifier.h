#pragma once
#include "codegen/ir/graph/builder.h"

namespace verilane {

/// Whether each bit of the result depends only on the same bit of the operands, and on a select.
[[nodiscard]] constexpr bool works_per_bit(Op op) {
  return (op >= Op::Not && op <= Op::Xor) || op == Op::Mux;
}

/// A builder that folds constants and applies local identities. A result keeps its width and value, but
/// has one copy where all would be equal.
class Simplifier : public Builder {
 public:
  using Builder::Builder;

  NodeId add(Node node) override;
  /// While disabled, it builds as a plain Builder does.
  void enable(bool enabled) { enabled_ = enabled; }

 private:
  /// What a rule returns where it does not apply. Rules copy the nodes that they read on past a call to the
  /// builder, since adding a node moves the others.
  static constexpr NodeId kNoRule = NodeId::None;

  NodeId apply_rules(const Node& node);
  NodeId fold_constants(const Node& node);
  NodeId simplify_bitwise(const Node& node);
  NodeId simplify_reduction(const Node& node);
  NodeId simplify_mux(const Node& node);
  /// Whether `guard` only says that the index of window `id` lost no bits, and past them lie zeros anyway.
  [[nodiscard]] bool guards_window(NodeId guard, NodeId id) const;
  NodeId simplify_window(const Node& node);
  NodeId simplify_extract(const Node& node);
  NodeId simplify_concat(const Node& node);
  NodeId join(NodeId low, NodeId high);
  NodeId shift_left(NodeId a, uint64_t amount);
  NodeId slice(NodeId a, uint64_t offset, uint32_t width);

  // In simplifier_arithmetic.cpp.
  NodeId simplify_arithmetic(const Node& node);
  NodeId narrow_arithmetic(const Node& node);
  NodeId simplify_comparison(const Node& node);
  /// How many low bits may be other than zero.
  [[nodiscard]] uint32_t significant_bits(NodeId id) const;
  /// How many low bits the value is a sign extension of.
  uint32_t signed_bits(NodeId id);

  // In simplifier_copies.cpp.
  /// A bitwise operation on vectors, done on their copies instead.
  NodeId in_each_copy(const Node& node, uint32_t count);
  NodeId sink_pack(const Node& node);
  NodeId simplify_spread(const Node& node);
  NodeId spread_parts(const std::vector<NodeId>& parts, const Node& node);
  NodeId selects_as_window(const Node& node);
  NodeId window_as_pick(const Node& node);
  NodeId simplify_gather(const Node& node);
  NodeId simplify_pick(const Node& node);
  [[nodiscard]] bool is_shift(NodeId id) const;
  [[nodiscard]] bool is_copies_of_pack(NodeId id, uint32_t copy_width) const;
  [[nodiscard]] bool is_zero_where(NodeId id, const Bits& selected) const;

  [[nodiscard]] const Bits* uniform(NodeId id) const {
    return copies(id) == 1 ? graph().constant(id) : nullptr;
  }
  [[nodiscard]] bool is_zero(NodeId id) const { return uniform(id) != nullptr && uniform(id)->is_zero(); }
  [[nodiscard]] bool is_ones(NodeId id) const { return uniform(id) != nullptr && uniform(id)->is_ones(); }
  [[nodiscard]] bool is(NodeId id, Op op) const { return graph()[id].op == op; }
  [[nodiscard]] NodeId operand(NodeId id, size_t index = 0) const { return graph()[id].operands[index]; }

  bool enabled_ = true;
};

}  // namespace verilane
