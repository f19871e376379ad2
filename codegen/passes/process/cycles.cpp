// Three-valued simulation on symbols (Malik, 1993): the cut bits start unknown, and rounds go on until none
// can be.
#include "codegen/passes/process/cycles.h"

#include <algorithm>

#include "codegen/passes/process/prover.h"
#include "codegen/passes/word/rewrite.h"

namespace verilane::process {
namespace {

struct Ternary {
  NodeId value = NodeId::None;
  NodeId is_unknown = NodeId::None;  ///< One bit for all of it.
};

/// The graph's nodes with other values in place of the stand-ins.
class Round {
 public:
  Round(Wiring& builder, const std::vector<bool>& is_affected, const std::vector<CutBit>& cuts,
        const std::vector<Ternary>& values)
      : builder_(builder), is_affected_(is_affected) {
    for (size_t i = 0; i < cuts.size(); ++i) known_[cuts[i].stand_in] = values[i];
  }

  Ternary operator()(NodeId id) {
    if (!is_affected_[index_of(id)]) return {id, builder_.zeros(1)};
    if (const auto known = known_.find(id); known != known_.end()) return known->second;
    Node node = builder_.node(id);
    std::vector<Ternary> operands;
    for (NodeId& operand : node.operands) operand = operands.emplace_back((*this)(operand)).value;
    builder_.set_location(node.location);
    const NodeId is_unknown = doubt(node, operands);
    return known_[id] = {builder_.add(std::move(node)), is_unknown};
  }

 private:
  NodeId doubt(const Node& node, const std::vector<Ternary>& operands) {
    if (node.op == Op::Mux)
      return builder_.binary(Op::Or, operands[0].is_unknown,
                             builder_.mux(operands[0].value, operands[1].is_unknown, operands[2].is_unknown));
    NodeId any = builder_.zeros(1);
    for (const Ternary& operand : operands) any = builder_.binary(Op::Or, any, operand.is_unknown);
    if (node.width > 1 || (node.op != Op::And && node.op != Op::Or)) return any;
    for (const auto& [value, is_unknown] : operands) {
      const NodeId lets_through = node.op == Op::And ? value : builder_.invert(value);
      any = builder_.binary(Op::And, any, builder_.binary(Op::Or, is_unknown, lets_through));
    }
    return any;
  }

  Wiring& builder_;
  const std::vector<bool>& is_affected_;
  std::unordered_map<NodeId, Ternary> known_;
};

}  // namespace

Graph close_cycles(Graph graph, const std::vector<CutBit>& cuts) {
  constexpr size_t kMostRounds = 32;
  std::vector<bool> is_affected;
  for (const Node& node : graph.nodes)
    is_affected.push_back(
        (node.op == Op::Input && node.param >= graph.inputs.size()) ||
        std::ranges::any_of(node.operands, [&](NodeId id) { return is_affected[index_of(id)]; }));
  Wiring builder(graph);
  Prover prover(builder, SIZE_MAX, 2'000'000);
  std::vector<Ternary> values(cuts.size(), {builder.zeros(1), builder.constant(1, 1)});
  for (size_t rounds = 0, settled = 0; settled < cuts.size(); ++rounds) {
    if (rounds == std::min(cuts.size(), kMostRounds)) throw Error(Fault::Input, cuts[settled].error);
    Round round(builder, is_affected, cuts, values);
    for (size_t i = 0; i < cuts.size(); ++i) values[i] = round(cuts[i].value);
    while (settled < cuts.size() && prover.never_holds(values[settled].is_unknown)) ++settled;
  }
  Round last(builder, is_affected, cuts, values);
  for_each_root(graph, [&](NodeId& root) { root = last(root).value; });
  return rewrite(graph, Simplify::No);
}

}  // namespace verilane::process
