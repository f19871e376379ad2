#pragma once
#include <optional>

#include "codegen/ir/program/program.h"
#include "codegen/passes/process/wiring.h"

namespace verilane::process {

using program::VariableId;

/// The first wires are the program's variables, under their numbers.
enum class WireId : uint32_t { None = UINT32_MAX };
[[nodiscard]] constexpr WireId wire_of(VariableId variable) { return static_cast<WireId>(variable); }

/// What processes see of a variable from outside.
struct Wire {
  VariableId variable = VariableId::None;  ///< None for a stand-in that never leaves its process.
  uint32_t width = 1;
  bool is_read = false;  ///< Some process, or a port, needs a value that it has not just stored itself.
  NodeId placeholder = NodeId::None;   ///< For all of its bits, once they are read together.
  std::map<uint32_t, NodeId> drivers;  ///< By their first bits. They do not overlap.
};

/// Some bits of a wire.
struct Tap {
  WireId wire = WireId::None;
  uint32_t first = 0;
  uint32_t width = 0;
  auto operator<=>(const Tap&) const = default;
};

/// A graph under construction, in which a wire can be read before it is driven. Such a *placeholder* is an
/// Input node numbered past the real inputs; `untangle` removes them. Placeholders are also what keeps one
/// body's constants out of another.
///
/// It folds what a body's control flow needs and no more, since an identity such as `x + 0` would make one
/// copy of an array differ from the rest.
class Draft : public Wiring {
 public:
  /// The graph must have all of its inputs.
  Draft(Graph& graph, const program::Program& program);

  NodeId add(Node node) override;
  NodeId bit(bool value) { return constant(1, value ? 1 : 0); }
  NodeId both(NodeId a, NodeId b) { return binary(Op::And, a, b); }
  NodeId either(NodeId a, NodeId b) { return binary(Op::Or, a, b); }
  /// As `blend`, in a shape that never folds, so that FeedbackTracer knows it.
  NodeId overlay(NodeId mask, NodeId if_one, NodeId if_zero);

  WireId add_wire(VariableId variable, uint32_t width);
  Wire& operator[](WireId id) { return wires_[static_cast<size_t>(id)]; }
  const Wire& operator[](WireId id) const { return wires_[static_cast<size_t>(id)]; }
  [[nodiscard]] size_t wire_count() const { return wires_.size(); }

  NodeId read(const Tap& tap);
  /// Nothing if `id` is an ordinary node.
  [[nodiscard]] std::optional<Tap> tap_of(NodeId id) const;
  /// What drives these bits; None if one of them has no driver yet.
  NodeId driver_of(const Tap& tap);
  /// Follows a placeholder back through ports and plain assignments, as far as they are known yet.
  NodeId origin_of(NodeId id);

  /// Notes what each placeholder stands for. Every bit that is read must have its driver.
  void resolve();
  /// After `resolve`.
  [[nodiscard]] NodeId meaning_of(NodeId placeholder) const {
    return meanings_[graph()[placeholder].param - graph().inputs.size()];
  }

 private:
  struct TapHash {
    size_t operator()(const Tap& tap) const;
  };

  /// None where nothing folds.
  NodeId fold(const Node& node);

  Graph& draft_;
  std::vector<Wire> wires_;
  std::vector<Tap> taps_;
  std::vector<NodeId> meanings_;
  std::unordered_map<Tap, NodeId, TapHash> placeholders_;  ///< For parts of wires.
};

}  // namespace verilane::process
