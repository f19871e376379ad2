#include "codegen/frontend/untangle.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/diagnostic.h"

namespace verilane::frontend {
namespace {

/// Marks the nodes that lie on a cycle, with Tarjan's algorithm for strongly connected components.
class CycleFinder {
 public:
  explicit CycleFinder(const Draft& draft)
      : draft_(draft), lowest_(draft.graph().nodes.size(), kUnseen), on_cycle_(lowest_.size()) {}

  std::vector<bool> find() {
    for_each_root(draft_.graph(), [&](NodeId root) { visit(root); });
    return std::move(on_cycle_);
  }

 private:
  static constexpr size_t kUnseen = 0;
  static constexpr size_t kFinished = SIZE_MAX;

  /// The lowest place on the stack that `id` reaches, counting from 1.
  size_t visit(NodeId id) {
    size_t& lowest = lowest_[index_of(id)];
    if (lowest != kUnseen) return lowest;
    stack_.push_back(id);
    const size_t place = lowest = stack_.size();
    if (const Draft::Placeholder* placeholder = draft_.placeholder(id)) {
      lowest = std::min(place, visit(placeholder->value));
      on_cycle_[index_of(id)] = placeholder->value == id;
    }
    for (const NodeId operand : draft_.graph()[id].operands) lowest = std::min(lowest, visit(operand));
    if (lowest < place) return lowest;
    for (const NodeId member : std::span(stack_).subspan(place - 1)) {
      lowest_[index_of(member)] = kFinished;
      if (stack_.size() > place) on_cycle_[index_of(member)] = true;
    }
    stack_.resize(place - 1);
    return kFinished;
  }

  const Draft& draft_;
  std::vector<size_t> lowest_;
  std::vector<bool> on_cycle_;
  std::vector<NodeId> stack_;
};

Error loop_error(const Draft& draft, std::span<const Strand> loop) {
  std::unordered_map<Bit, std::string> names;
  for (const Wire& wire : draft.netlist().wires)
    for (Bit bit = wire.first; wire.is_named && bit < wire.first + wire.width; ++bit)
      names.try_emplace(draft.connectivity().net(bit), wire.part_name(bit, 1));

  std::vector<std::string> nets;
  std::string where;
  for (const auto [node, offset] : loop) {
    const Draft::Placeholder* placeholder = draft.placeholder(node);
    if (placeholder == nullptr) continue;
    if (where.empty()) where = draft.source_map().location(placeholder->cell->source);
    const auto name = names.find(draft.connectivity().net(placeholder->cell->output[offset]));
    if (name != names.end()) nets.push_back(name->second);
  }
  if (nets.empty()) nets.emplace_back("an unnamed net");
  Diagnostic error = {Severity::Error,
                      "comb-loop",
                      where.empty() ? draft.source_map().declaration(nets[0]) : where,
                      fmt::format("combinational loop through '{}'", nets[0]),
                      "",
                      "put a register on one of these signals"};
  constexpr size_t kMostNames = 12;
  if (nets.size() > 1)
    error.detail =
        fmt::format("note: '{}'{} reads '{}'",
                    fmt::join(std::span(nets).first(std::min(nets.size(), kMostNames)), "' reads '"),
                    nets.size() > kMostNames ? " ..." : "", nets[0]);
  return {Fault::Input, std::move(error)};
}

class Untangler {
 public:
  explicit Untangler(const Draft& draft)
      : draft_(draft),
        source_(draft.graph()),
        on_cycle_(CycleFinder(draft).find()),
        words_(source_.nodes.size(), NodeId::None),
        result_(without_nodes(source_)) {}

  Graph untangle() {
    for_each_root(result_, [&](NodeId& root) { root = word(root); });
    return std::move(result_);
  }

 private:
  enum class Progress : uint8_t { Unseen, Open, Done };
  struct SplitBit {
    Progress progress = Progress::Unseen;
    Strand value;
    NodeId carry = NodeId::None;  ///< Out of this bit of an adder.
  };

  static Graph without_nodes(Graph graph) {
    graph.nodes.clear();
    graph.constants.clear();
    return graph;
  }

  NodeId word(NodeId id) {
    NodeId& known = words_[index_of(id)];
    if (known == NodeId::None) known = on_cycle_[index_of(id)] ? low_bits(id, source_[id].width) : copy(id);
    return known;
  }

  NodeId copy(NodeId id) {
    if (const Draft::Placeholder* placeholder = draft_.placeholder(id)) return word(placeholder->value);
    std::vector<NodeId> operands = source_[id].operands;
    for (NodeId& operand : operands) operand = word(operand);
    return build_.add_like(source_, source_[id], std::move(operands));
  }

  NodeId low_bits(NodeId id, uint32_t count) {
    std::vector<Strand> strands;
    for (uint32_t i = 0; i < count; ++i) strands.push_back(bit(id, i));
    return bundle(at(source_[id]), strands);
  }

  /// The builder, set to the node's location. Call it after visiting operands, which move the location.
  Builder& at(const Node& node) {
    build_.set_location(node.location);
    return build_;
  }
  NodeId node_of(Strand strand) { return bundle(build_, {&strand, 1}); }

  Strand bit(NodeId id, uint32_t offset) {
    if (!on_cycle_[index_of(id)]) return plain_bit(word(id), offset);
    SplitBit& split = split_bits_.try_emplace(id, source_[id].width).first->second[offset];
    if (split.progress == Progress::Done) return split.value;
    if (split.progress == Progress::Open)
      throw loop_error(draft_, {std::ranges::find(path_, Strand{id, offset}), path_.end()});
    split.progress = Progress::Open;
    path_.push_back({id, offset});
    split.value = split_bit(id, offset);
    path_.pop_back();
    split.progress = Progress::Done;
    return split.value;
  }

  [[nodiscard]] Strand plain_bit(NodeId built, uint32_t offset) const {
    const Bits* value = result_.constant(built);
    if (value == nullptr) return {built, offset};
    return {NodeId::None, value->bit(offset) ? 1U : 0U};
  }

  Strand split_bit(NodeId id, uint32_t offset) {
    if (const Draft::Placeholder* placeholder = draft_.placeholder(id))
      return bit(placeholder->value, offset);
    const Node& node = source_[id];
    switch (node.op) {
      case Op::Extract: return bit(node.operands[0], node.param + offset);
      case Op::Repeat: return bit(node.operands[0], 0);
      case Op::Concat: return concat_bit(node, offset);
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

  Strand concat_bit(const Node& node, uint32_t offset) {
    auto part = node.operands.begin();
    for (; offset >= source_[*part].width; ++part) offset -= source_[*part].width;
    return bit(*part, offset);
  }

  /// A constant mask cuts a loop, so the operand that is off the cycle is looked at first.
  Strand gate_bit(const Node& node, uint32_t offset) {
    const size_t first = on_cycle_[index_of(node.operands[0])] ? 1 : 0;
    const Strand a = bit(node.operands[first], offset);
    if (a.is_constant() && node.op == (a.offset == 0 ? Op::And : Op::Or)) return a;
    const auto [x, y] = std::pair{node_of(a), node_of(bit(node.operands[1 - first], offset))};
    return {at(node).binary(node.op, x, y)};
  }

  Strand mux_bit(const Node& node, uint32_t offset) {
    const Strand select = bit(node.operands[0], 0);
    if (select.is_constant()) return bit(node.operands[select.offset != 0 ? 1 : 2], offset);
    const auto [if_one, if_zero] =
        std::pair{node_of(bit(node.operands[1], offset)), node_of(bit(node.operands[2], offset))};
    return {at(node).mux(node_of(select), if_one, if_zero)};
  }

  /// A ripple-carry adder, or with borrows a subtracter.
  Strand sum_bit(NodeId id, uint32_t offset) {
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

  [[nodiscard]] std::optional<uint64_t> fixed_amount(const Node& node) const {
    const Bits* amount = source_.constant(node.operands[1]);
    if (amount == nullptr) return std::nullopt;
    return std::min<uint64_t>(amount->saturated(), UINT32_MAX);
  }

  /// No bit of a product or a left shift depends on a higher one.
  Strand bit_from_low_bits(const Node& node, uint32_t offset) {
    if (const auto amount = fixed_amount(node); amount && node.op == Op::Shl)
      return *amount > offset ? Strand{} : bit(node.operands[0], offset - *amount);
    const NodeId a = low_bits(node.operands[0], offset + 1);
    const NodeId b = node.op == Op::Mul ? low_bits(node.operands[1], offset + 1) : word(node.operands[1]);
    return {at(node).binary(node.op, a, b), offset};
  }

  Strand window_bit(const Node& node, uint32_t offset) {
    const NodeId a = node.operands[0];
    if (const auto amount = fixed_amount(node)) {
      const uint64_t position = *amount * node.param + offset;
      return position < source_[a].width ? bit(a, position) : Strand{};
    }
    std::vector<Strand> candidates;
    const uint64_t last_index = low_mask(source_[node.operands[1]].width);
    for (uint64_t i = offset; i < source_[a].width && candidates.size() <= last_index; i += node.param)
      candidates.push_back(bit(a, i));
    const NodeId index = word(node.operands[1]);
    return {build_.window(bundle(at(node), candidates), index, 1, 1)};
  }

  const Draft& draft_;
  const Graph& source_;
  std::vector<bool> on_cycle_;
  std::vector<NodeId> words_;
  std::unordered_map<NodeId, std::vector<SplitBit>> split_bits_;
  std::vector<Strand> path_;  ///< The bits of the draft that are being split.
  Graph result_;
  Builder build_{result_};
};

}  // namespace

Graph untangle(const Draft& draft) { return Untangler(draft).untangle(); }

}  // namespace verilane::frontend
