#include "codegen/passes/process/untangle.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/passes/process/cycles.h"
#include "codegen/passes/process/names.h"
#include "support/components.h"

namespace verilane::process {
namespace {

/// One bit of a node or, with no node, the constant `offset`.
struct NodeBit {
  NodeId node = NodeId::None;
  uint32_t offset = 0;

  [[nodiscard]] bool is_constant() const { return node == NodeId::None; }
  bool operator==(const NodeBit&) const = default;
};

std::vector<bool> nodes_on_cycles(const Draft& draft) {
  const auto count = static_cast<uint32_t>(draft.graph().nodes.size());
  std::vector<std::vector<uint32_t>> sources(count);
  for (uint32_t node = 0; node < count; ++node) {
    const NodeId id{node};
    for (const NodeId operand : draft.graph()[id].operands) sources[node].push_back(index_of(operand));
    if (draft.tap_of(id) && draft.meaning_of(id) != NodeId::None)
      sources[node].push_back(index_of(draft.meaning_of(id)));
  }
  std::vector<bool> on_cycle(count);
  for_each_component(sources, count, [&](std::span<const uint32_t> members) {
    for (const uint32_t node : members)
      on_cycle[node] = members.size() > 1 || std::ranges::count(sources[node], node) != 0;
  });
  return on_cycle;
}

Diagnostic loop_error(const Setting& setting, std::span<const NodeBit> loop) {
  std::vector<std::string> nets;
  Location location = 0;
  Location declaration = 0;
  for (const auto [node, offset] : loop) {
    if (location == 0) location = setting.graph[node].location;
    const std::optional<Tap> tap = setting.draft.tap_of(node);
    if (!tap) continue;
    const VariableId variable = setting.draft[tap->wire].variable;
    declaration = setting.program[variable].location;
    if (!setting.program[variable].is_hidden())
      nets.push_back(name_of(setting.program, variable) +
                     part_name(setting.program, variable, tap->first + offset, 1));
  }
  if (nets.empty()) nets.emplace_back("an unnamed net");

  Diagnostic error = {Severity::Error,
                      "comb-loop",
                      setting.where(location != 0 ? location : declaration),
                      fmt::format("combinational loop through '{}'", nets[0]),
                      "",
                      "put a register on one of these signals"};
  constexpr size_t kMostNames = 12;
  if (nets.size() > 1)
    error.detail =
        fmt::format("note: '{}'{} reads '{}'",
                    fmt::join(std::span(nets).first(std::min(nets.size(), kMostNames)), "' reads '"),
                    nets.size() > kMostNames ? " ..." : "", nets[0]);
  return error;
}

class Untangler {
 public:
  explicit Untangler(Setting& setting)
      : setting_(setting),
        draft_(setting.draft),
        source_(setting.graph),
        on_cycle_(nodes_on_cycles(setting.draft)),
        words_(source_.nodes.size(), NodeId::None),
        result_(take_all_but_nodes(setting.graph)) {}

  Graph untangle() {
    for_each_root(result_, [&](NodeId& root) { root = word(root); });
    return cuts_.empty() ? std::move(result_) : close_cycles(std::move(result_), cuts_);
  }

 private:
  enum class Progress : uint8_t { Unseen, Open, Done };
  struct SplitBit {
    Progress progress = Progress::Unseen;
    NodeBit value;
    NodeId carry = NodeId::None;  ///< Out of this bit of an adder.
    std::optional<uint32_t> cut;
  };

  /// Memories can be large, so the draft gives everything up but its nodes.
  static Graph take_all_but_nodes(Graph& draft) {
    Graph graph = std::exchange(draft, {});
    draft.nodes.swap(graph.nodes);
    draft.constants.swap(graph.constants);
    draft.inputs = graph.inputs;
    return graph;
  }

  NodeId word(NodeId id) {
    if (id == NodeId::None) throw internal_error("a wire that is read has no driver");
    NodeId& known = words_[index_of(id)];
    if (known == NodeId::None) known = on_cycle_[index_of(id)] ? low_bits(id, source_[id].width) : copy(id);
    return known;
  }

  NodeId copy(NodeId id) {
    if (draft_.tap_of(id)) return word(draft_.meaning_of(id));
    std::vector<NodeId> operands = source_[id].operands;
    for (NodeId& operand : operands) operand = word(operand);
    return build_.add_like(source_, source_[id], std::move(operands));
  }

  NodeId low_bits(NodeId id, uint32_t count) {
    std::vector<NodeId> bits;
    for (uint32_t i = 0; i < count; ++i) bits.push_back(node_of(bit(id, i)));
    return at(source_[id]).concat(std::move(bits));
  }

  /// The builder, set to the node's location. Call it after visiting operands, which move the location.
  Builder& at(const Node& node) {
    build_.set_location(node.location);
    return build_;
  }
  NodeId node_of(NodeBit one) {
    return one.is_constant() ? build_.constant(1, one.offset) : build_.extract(one.node, one.offset, 1);
  }

  NodeBit bit(NodeId id, uint32_t offset) {
    if (!on_cycle_[index_of(id)]) return plain_bit(word(id), offset);
    SplitBit& split = split_bits_.try_emplace(id, source_[id].width).first->second[offset];
    if (split.progress == Progress::Done) return split.value;
    // Every cycle passes through a placeholder, so any other node can be entered again.
    if (split.progress == Progress::Open && draft_.tap_of(id)) return {cut({id, offset}, split)};
    split.progress = Progress::Open;
    path_.push_back({id, offset});
    split.value = split_bit(id, offset);
    path_.pop_back();
    split.progress = Progress::Done;
    if (split.cut) cuts_[*split.cut].value = node_of(split.value);
    return split.value;
  }

  NodeId cut(NodeBit open, SplitBit& split) {
    constexpr size_t kMostCuts = 4096;
    if (!split.cut) {
      if (cuts_.size() == kMostCuts) throw Error(Fault::Input, cuts_[0].error);
      split.cut = cuts_.size();
      const NodeId stand_in =
          build_.add({Op::Input, 1, 1, static_cast<uint32_t>(result_.inputs.size() + cuts_.size())});
      cuts_.push_back(
          {stand_in, NodeId::None, loop_error(setting_, {std::ranges::find(path_, open), path_.end()})});
    }
    return cuts_[*split.cut].stand_in;
  }

  NodeBit plain_bit(NodeId built, uint32_t offset) {
    const NodeId one = build_.extract(built, offset, 1);
    if (build_.literal(one) == nullptr) return {one};
    return {NodeId::None, build_.is_zero(one) ? 0U : 1U};
  }

  NodeBit split_bit(NodeId id, uint32_t offset) {
    if (draft_.tap_of(id)) return bit(draft_.meaning_of(id), offset);
    const Node& node = source_[id];
    switch (node.op) {
      case Op::Extract: return bit(node.operands[0], node.param + offset);
      case Op::Repeat: return bit(node.operands[0], 0);
      case Op::Concat: {
        const Wiring::Cut part = draft_.cuts_of(id, offset, 1)[0];
        return bit(part.node, part.offset);
      }
      case Op::Not: {
        const NodeId a = node_of(bit(node.operands[0], offset));
        return {at(node).invert(a)};
      }
      case Op::And:
      case Op::Or:
      case Op::Xor: return gate_bit(node, offset);
      case Op::Mux: return mux_bit(node, offset);
      case Op::Add:
      case Op::Sub: return sum_bit(id, offset);
      case Op::Mul:
      case Op::Shl: return bit_from_low_bits(node, offset);
      case Op::Window: return window_bit(node, offset);
      default: return {copy(id), offset};
    }
  }

  /// A constant mask cuts a loop, so the operand that is off the cycle is looked at first.
  NodeBit gate_bit(const Node& node, uint32_t offset) {
    const size_t first = on_cycle_[index_of(node.operands[0])] ? 1 : 0;
    const NodeBit a = bit(node.operands[first], offset);
    if (a.is_constant() && node.op == (a.offset == 0 ? Op::And : Op::Or)) return a;
    const auto [x, y] = std::pair{node_of(a), node_of(bit(node.operands[1 - first], offset))};
    return {at(node).binary(node.op, x, y)};
  }

  NodeBit mux_bit(const Node& node, uint32_t offset) {
    const NodeBit select = bit(node.operands[0], 0);
    if (select.is_constant()) return bit(node.operands[select.offset != 0 ? 1 : 2], offset);
    const auto [if_one, if_zero] =
        std::pair{node_of(bit(node.operands[1], offset)), node_of(bit(node.operands[2], offset))};
    return {at(node).mux(node_of(select), if_one, if_zero)};
  }

  /// A ripple-carry adder, or with borrows a subtracter.
  NodeBit sum_bit(NodeId id, uint32_t offset) {
    const Node& node = source_[id];
    if (offset > 0) bit(id, offset - 1);
    std::vector<SplitBit>& bits = split_bits_.at(id);
    const NodeId carry = offset > 0 ? bits[offset - 1].carry : build_.constant(1, 0);
    const auto [a, b] =
        std::pair{node_of(bit(node.operands[0], offset)), node_of(bit(node.operands[1], offset))};
    const NodeId differ = at(node).binary(Op::Xor, a, b);
    bits[offset].carry = node.op == Op::Add ? build_.mux(differ, carry, a) : build_.mux(differ, b, carry);
    return {build_.binary(Op::Xor, differ, carry)};
  }

  std::optional<uint64_t> fixed_amount(const Node& node) {
    const Bits* amount =
        on_cycle_[index_of(node.operands[1])] ? nullptr : build_.literal(word(node.operands[1]));
    if (amount == nullptr) return std::nullopt;
    return std::min<uint64_t>(amount->saturated(), UINT32_MAX);
  }

  /// No bit of a product or a left shift depends on a higher one.
  NodeBit bit_from_low_bits(const Node& node, uint32_t offset) {
    if (const auto amount = fixed_amount(node); amount && node.op == Op::Shl)
      return *amount > offset ? NodeBit{} : bit(node.operands[0], offset - *amount);
    const NodeId a = low_bits(node.operands[0], offset + 1);
    const NodeId b = node.op == Op::Mul ? low_bits(node.operands[1], offset + 1) : word(node.operands[1]);
    return {at(node).binary(node.op, a, b), offset};
  }

  NodeBit window_bit(const Node& node, uint32_t offset) {
    const NodeId a = node.operands[0];
    if (const auto amount = fixed_amount(node)) {
      const uint64_t position = *amount * node.param + offset;
      return position < source_[a].width ? bit(a, position) : NodeBit{};
    }
    std::vector<NodeId> candidates;
    const uint64_t last_index = low_mask(source_[node.operands[1]].width);
    for (uint64_t i = offset; i < source_[a].width && candidates.size() <= last_index; i += node.param)
      candidates.push_back(node_of(bit(a, i)));
    if (candidates.empty()) return {};
    const NodeId index = word(node.operands[1]);
    return {build_.window(at(node).concat(std::move(candidates)), index, 1, 1)};
  }

  const Setting& setting_;
  Draft& draft_;
  const Graph& source_;
  std::vector<bool> on_cycle_;
  std::vector<NodeId> words_;
  std::unordered_map<NodeId, std::vector<SplitBit>> split_bits_;
  std::vector<NodeBit> path_;  ///< The bits of the draft that are being split.
  std::vector<CutBit> cuts_;
  Graph result_;
  Wiring build_{result_};
};

}  // namespace

Graph untangle(Setting& setting) { return Untangler(setting).untangle(); }

}  // namespace verilane::process
