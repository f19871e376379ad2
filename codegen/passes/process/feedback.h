#pragma once
#include <functional>
#include <tuple>

#include "codegen/passes/process/draft.h"

namespace verilane::process {

/// What a process does to some bits of a variable: they take `value` if `happens`, and otherwise stay.
struct Update {
  uint32_t first = 0;
  uint32_t width = 0;
  NodeId happens = NodeId::None;
  NodeId value = NodeId::None;  ///< None if it never happens.
};

/// Takes a wire's own value out of the multiplexers that choose its new one.
class FeedbackTracer {
 public:
  FeedbackTracer(Draft& draft, WireId wire) : draft_(draft), wire_(wire) {}

  /// `value` is for the wire's bits from `first` up. Neighbouring updates differ in when they happen.
  std::vector<Update> trace(NodeId value, uint32_t first) {
    return trace({value, 0, draft_.width(value)}, first);
  }

 private:
  struct Blend {
    NodeId mask;
    NodeId if_one;
    NodeId if_zero;
  };

  /// What Draft::overlay made the node of.
  [[nodiscard]] std::optional<Blend> blend_of(NodeId id) const;
  bool feeds_back(NodeId id);
  std::vector<Update> trace(Wiring::Cut cut, uint32_t first);
  std::vector<Update> split(Wiring::Cut cut, uint32_t first);
  void choose(NodeId select, const std::vector<Update>& ones, const std::vector<Update>& zeros,
              std::vector<Update>& updates);

  Draft& draft_;
  WireId wire_;
  std::unordered_map<NodeId, bool> feeds_back_;
  std::map<std::tuple<NodeId, uint32_t, uint32_t, uint32_t>, std::vector<Update>> traced_;
};

/// The logic of one process while some bits of a wire all have a given level.
class Cofactor {
 public:
  /// Gives the level of a one-bit node, where that follows in some other way.
  using Oracle = std::function<std::optional<bool>(NodeId)>;

  Cofactor(Draft& draft, Tap bits, bool level, Oracle oracle = {})
      : draft_(draft), bits_(bits), level_(level), oracle_(std::move(oracle)) {}

  NodeId operator()(NodeId id);

 private:
  NodeId rebuild(NodeId id);

  Draft& draft_;
  Tap bits_;
  bool level_;
  Oracle oracle_;
  std::unordered_map<NodeId, NodeId> known_;
};

}  // namespace verilane::process
