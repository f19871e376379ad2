#pragma once
#include <span>

#include "codegen/passes/process/execution.h"
#include "codegen/passes/process/feedback.h"

namespace verilane::process {

/// The edges on which processes wait, and what the processes do at each. Processes go by their numbers.
class Triggers {
 public:
  Triggers(Setting& setting, std::span<const Activation> activations)
      : processes_(setting.survey.processes), draft_(setting.draft), activations_(activations) {}

  NodeId signal_of(const Edge& edge) { return draft_.read({wire_of(edge.variable), edge.bit, 1}); }
  /// It is 1 after the edge.
  NodeId level_of(const Edge& edge) { return edge.rises ? signal_of(edge) : draft_.invert(signal_of(edge)); }
  /// The level, marked as a side edge where it is one.
  NodeId clock_of(size_t process, const Edge& edge);

  /// Whether the process has other triggers and tests this one, as it would a reset.
  bool is_control(size_t process, const Edge& edge);
  /// What a node of the process is while the trigger is, or is not, at the level to which its edge goes.
  NodeId given(size_t process, const Edge& edge, bool is_active, NodeId id);

 private:
  bool reads(size_t process, const Edge& edge);
  /// A one-bit node, with the logic that drives its wires in their place, to some depth.
  NodeId inlined(NodeId id, int depth = 8);
  /// What a one-bit node must be while the edge's signal has this level.
  std::optional<bool> implied(const Edge& edge, bool level, NodeId id);
  void add_sources(NodeId id, std::set<NodeId>& sources);

  std::span<const Process> processes_;
  Draft& draft_;
  std::span<const Activation> activations_;
  std::map<std::pair<size_t, Edge>, bool> controls_;
  std::map<std::pair<size_t, Edge>, bool> reads_;
  std::map<std::tuple<Tap, bool, bool>, Cofactor> cofactors_;
};

}  // namespace verilane::process
