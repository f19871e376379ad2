#pragma once
#include "codegen/ir/graph/builder.h"
#include "tests/random/dice.h"

namespace verilane::testing {

/// Grows a pool of values by applying random operations to those in it. Its choices depend only on the dice
/// and on the values' widths, so equal dice make the same logic in every lane of an array.
class RandomLogic {
 public:
  RandomLogic(Builder& builder, Dice dice, uint32_t widest, std::vector<NodeId> pool)
      : builder_(builder), dice_(dice), widest_(widest), pool_(std::move(pool)) {}

  Dice& dice() { return dice_; }
  NodeId add(NodeId value) { return pool_.emplace_back(value); }
  /// Adds one operation.
  NodeId grow() { return add(operation(awkward_width())); }

  uint32_t awkward_width();
  /// Made from the pool, and sometimes a constant.
  NodeId value(uint32_t width);
  /// Usually below `count` or a little above, and sometimes far wider than that needs.
  NodeId index(uint32_t count);

 private:
  NodeId any();
  NodeId operation(uint32_t width);
  NodeId product(uint32_t width);
  NodeId extended(uint32_t width);
  NodeId comparison(uint32_t width);
  NodeId selection(uint32_t width);
  NodeId nested_mux(uint32_t width);

  Builder& builder_;
  Dice dice_;
  uint32_t widest_;
  std::vector<NodeId> pool_;
};

}  // namespace verilane::testing
