#pragma once
#include <functional>
#include <optional>

#include "codegen/ir/kernel/gates.h"

namespace verilane {

/// Turns word nodes into gates on demand: a wire for each plane. Recurses as deep as the logic.
class Slicer {
 public:
  /// Gives the wires of a node that comes from outside the sliced logic, or nothing to have it sliced.
  /// It must answer for every node that does not work per copy, but for single-copy constants.
  using Boundary = std::function<std::optional<Wires>(NodeId)>;

  Slicer(const Graph& graph, Gates& gates, Boundary boundary)
      : graph_(graph), gates_(gates), boundary_(std::move(boundary)) {}

  const Wires& operator()(NodeId id);

 private:
  const Graph& graph_;
  Gates& gates_;
  Boundary boundary_;
  std::unordered_map<NodeId, Wires> sliced_;
};

/// The wire of a constant's plane if all its copies agree there.
[[nodiscard]] std::optional<Wire> constant_plane(const Graph& graph, NodeId id, uint32_t bit);

/// a + b + carry, as wide as `a`. The carry out replaces `carry`.
[[nodiscard]] Wires add_wires(Gates& gates, const Wires& a, const Wires& b, Wire& carry);
[[nodiscard]] Wires inverted(Wires wires);

}  // namespace verilane
