#include "codegen/passes/array/loop_order.h"

#include <fmt/core.h>

#include "codegen/passes/array/schedule.h"

namespace verilane {
namespace {

/// Past this, banks miss every cache and a plain shift is as fast.
constexpr size_t kBankBudgetBytes = 4 << 20;

std::optional<BankedWindow> match_window(const Graph& graph, const TimeFacts& facts, const Node& spread,
                                         const Target& target) {
  if (spread.op != Op::Spread || spread.width != 1) return std::nullopt;
  const Node& part = graph[spread.operands[0]];
  const Node& window = part.op == Op::Extract ? graph[part.operands[0]] : part;
  if (window.op != Op::Window || !facts.invariant[index_of(window.operands[0])]) return std::nullopt;
  BankedWindow banked{window.operands[0], window.operands[1], part.op == Op::Extract ? part.param : 0,
                      window.param};
  banked.last_index =
      std::min(low_mask(graph[banked.index].width), ceil_div(graph[banked.word].width, banked.stride));
  banked.alignment = target.bank_alignment;
  const uint64_t reach = banked.last_index * banked.stride + round_up(spread.copies, target.vector_bits);
  banked.bank_words = round_up(reach, target.vector_bits) / 64;
  return banked;
}

class Separator {
 public:
  Separator(const Graph& graph, const TimeFacts& facts, const Target& target)
      : graph_(graph), facts_(facts), target_(target), needed_(graph.nodes.size()) {}

  /// The reason for declining, if there is one.
  std::optional<std::string> run() {
    if (!graph_.outputs.empty()) return "outputs are recorded in every cycle (see --record-from)";
    for (const Memory& memory : graph_.memories)
      if (!memory.writes.empty()) return fmt::format("memory '{}' is written", memory.name);
    for (uint32_t i = 0; i < graph_.registers.size(); ++i)
      if (auto reason = add_register(i)) return reason;
    if (copies_.copies == 0) return "no array changes";
    for (auto i = static_cast<uint32_t>(needed_.size()); i-- > 0;)
      if (auto reason = add_node(NodeId{i})) return reason;
    for (uint32_t i = 0; i < needed_.size(); ++i)
      if ((needed_[i] & kByCopies) != 0 && !facts_.invariant[i] && graph_.nodes[i].copies == 1 &&
          !only_moves_bits(graph_.nodes[i]))
        copies_.broadcasts.push_back(NodeId{i});
    return std::nullopt;
  }

  [[nodiscard]] const IndependentCopies& copies() const { return copies_; }

 private:
  static constexpr uint8_t kByWords = 1;
  static constexpr uint8_t kByCopies = 2;

  std::optional<std::string> add_register(uint32_t index) {
    const Register& reg = graph_.registers[index];
    if (!facts_.changes[index]) return std::nullopt;
    if (reg.copies == 1) {
      if (reg.width > 64) return fmt::format("'{}' changes and is wider than 64 bits", reg.name);
      copies_.word_registers.push_back(index);
      needed_[index_of(reg.next)] |= kByWords;
      return std::nullopt;
    }
    if (copies_.copies != 0 && copies_.copies != reg.copies) return "arrays of different lengths change";
    copies_.copies = reg.copies;
    copies_.copy_registers.push_back(index);
    needed_[index_of(reg.next)] |= kByCopies;
    for (const Counter& counter : facts_.counters)
      if (counter.reg == index) needed_[index_of(counter.step)] |= kByCopies;
    return std::nullopt;
  }

  std::optional<std::string> add_node(NodeId id) {
    const Node& node = graph_[id];
    if (needed_[index_of(id)] == 0 || facts_.invariant[index_of(id)]) return std::nullopt;
    const std::string& source = graph_.locations[node.location];
    const std::string where = source.empty() ? "" : " at " + source;
    if (const std::optional<BankedWindow> window = match_window(graph_, facts_, node, target_)) {
      if (window->alignment * window->bank_words * 8 > kBankBudgetBytes)
        return fmt::format("the banks for the window{} would exceed {} MiB", where, kBankBudgetBytes >> 20);
      copies_.windows[id] = *window;
      needed_[index_of(window->index)] |= kByWords;
      return std::nullopt;
    }
    if (node.op == Op::Spread) return fmt::format("lanes read a changing word{} that is no window", where);
    if (node.op == Op::Gather || node.op == Op::Pack || node.op == Op::Pick)
      return fmt::format("lanes feed other lanes or shared logic{}", where);
    uint8_t readers = is_sliced(node) ? kByCopies : kByWords;
    if (only_moves_bits(node)) readers = needed_[index_of(id)];
    if (node.copies == 1 && (readers & kByWords) != 0 && node.width > 64)
      return fmt::format("a changing value{} is wider than 64 bits", where);
    for (const NodeId operand : node.operands) needed_[index_of(operand)] |= readers;
    return std::nullopt;
  }

  const Graph& graph_;
  const TimeFacts& facts_;
  const Target& target_;
  std::vector<uint8_t> needed_;
  IndependentCopies copies_;
};

}  // namespace

std::optional<IndependentCopies> separate_copies(const Graph& graph, const TimeFacts& facts,
                                                 const Target& target, Remarks& remarks) {
  Separator separator(graph, facts, target);
  if (const std::optional<std::string> reason = separator.run()) {
    remarks.push_back({"loop-order", "declined: " + *reason});
    if (!facts.counters.empty())
      remarks.push_back({"counters", "declined: carry-save counters need the loop order"});
    return std::nullopt;
  }
  const IndependentCopies& copies = separator.copies();
  remarks.push_back({"loop-order", fmt::format("{} independent lanes run a vector at a time, in registers",
                                               copies.copies)});
  for (const auto& [id, window] : copies.windows)
    remarks.push_back(
        {"banks",
         fmt::format("the window at {} is a load from {} pre-shifted banks ({} bytes, indices 0 to {})",
                     graph.locations[graph[id].location], window.alignment,
                     window.alignment * window.bank_words * 8, window.last_index)});
  return copies;
}

}  // namespace verilane
