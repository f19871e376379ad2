#include "codegen/passes/array/time_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/passes/word/simplifier.h"

namespace verilane {
namespace {

/// Warming up for longer than this would rival the chunks themselves.
constexpr uint32_t kLongestSpan = 1024;

bool is_state_of(const Node& node, size_t reg) { return node.op == Op::State && node.param == reg; }

/// Rewrites a register's next value as the register plus a step. Only a node's low bits, as many as the
/// register has, are looked at: the source may widen a count, add to it, and cut it down again.
class StepFinder {
 public:
  StepFinder(Simplifier& builder, size_t reg)
      : builder_(builder), graph_(builder.graph()), reg_(reg), width_(graph_.registers[reg].width) {}

  /// NodeId::None if `id` has no such form.
  NodeId step_of(NodeId id) {
    if (const auto known = steps_.find(id); known != steps_.end()) return known->second;
    return steps_[id] =
               is_state_of(graph_[id], reg_) ? builder_.constant(width_, 0) : step_through(graph_[id]);
  }

  /// Why there was no step; empty if the register does not look like a counter at all.
  [[nodiscard]] std::string obstacle() const { return is_added_to_ ? obstacle_ : ""; }

 private:
  bool reads_register(NodeId id) {
    if (const auto known = reads_.find(id); known != reads_.end()) return known->second;
    const Node& node = graph_[id];
    return reads_[id] = is_state_of(node, reg_) || std::ranges::any_of(node.operands, [&](NodeId operand) {
                          return reads_register(operand);
                        });
  }

  NodeId fail(const char* reason) {
    if (obstacle_.empty()) obstacle_ = reason;
    return NodeId::None;
  }

  NodeId independent(NodeId id) {
    return reads_register(id)
               ? fail("its step depends on its own value, as when a counter saturates or wraps early")
               : id;
  }

  NodeId step_through(Node node) {
    const bool keeps_low_bits = node.op == Op::Concat || (node.op == Op::Extract && node.param == 0);
    if (keeps_low_bits && graph_[node.operands[0]].width >= width_) return step_of(node.operands[0]);
    std::vector<NodeId>& operands = node.operands;
    if (node.op == Op::Mux) {
      operands = {independent(operands[0]), step_of(operands[1]), step_of(operands[2])};
    } else if (node.op == Op::Add || node.op == Op::Sub) {
      if (node.op == Op::Add && !reads_register(operands[0])) std::swap(operands[0], operands[1]);
      operands = {step_of(operands[0]), independent(builder_.resize(operands[1], width_))};
      is_added_to_ |= operands[0] != NodeId::None;
    } else {
      return fail("it may be cleared or loaded while it counts");
    }
    if (std::ranges::count(operands, NodeId::None) != 0) return NodeId::None;
    node.width = width_;
    return builder_.add_like(graph_, node, operands);
  }

  Simplifier& builder_;
  const Graph& graph_;
  size_t reg_;
  uint32_t width_;
  std::map<NodeId, NodeId> steps_;
  std::map<NodeId, bool> reads_;
  std::string obstacle_;
  bool is_added_to_ = false;
};

/// For each register, whether an output, a memory or another register reads it.
std::vector<bool> read_by_others(const Graph& graph) {
  constexpr int64_t kNobody = -1;
  constexpr int64_t kOthers = -2;
  std::vector<int64_t> reader(graph.nodes.size(), kNobody);
  const auto read = [&](NodeId id, int64_t by) {
    int64_t& known = reader[index_of(id)];
    known = known == kNobody || known == by ? by : kOthers;
  };
  for (const Signal& output : graph.outputs) read(output.value, kOthers);
  for (const Memory& memory : graph.memories)
    for (const WritePort& port : memory.writes)
      for (const NodeId id : {port.address, port.data, port.mask}) read(id, kOthers);
  for (int64_t i = 0; i < std::ssize(graph.registers); ++i) read(graph.registers[i].next, i);

  std::vector<bool> result(graph.registers.size());
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    if (reader[i] == kNobody) continue;
    for (const NodeId operand : node.operands) read(operand, reader[i]);
    if (node.op == Op::State) result[node.param] = reader[i] != node.param;
  }
  return result;
}

std::vector<Counter> find_counters(Graph& graph, const std::vector<bool>& changes, Remarks& remarks) {
  const std::vector<bool> shared = read_by_others(graph);
  Simplifier builder(graph);
  std::vector<Counter> counters;
  for (uint32_t i = 0; i < graph.registers.size(); ++i) {
    const Register& reg = graph.registers[i];
    if (!changes[i] || (shared[i] && reg.copies == 1)) continue;
    StepFinder finder(builder, i);
    const NodeId step = finder.step_of(reg.next);
    const std::string obstacle =
        step == NodeId::None ? finder.obstacle() : "other logic or a recorded output reads it";
    if (step != NodeId::None && !shared[i]) {
      counters.push_back({i, step});
    } else if (reg.copies > 1 && !obstacle.empty()) {
      remarks.push_back({"counters", fmt::format("declined '{}': {}", reg.name, obstacle)});
    }
  }
  return counters;
}

std::vector<bool> find_invariants(const Graph& graph, const std::vector<bool>& changes) {
  std::vector<bool> invariant;
  for (const Node& node : graph.nodes) {
    const bool source_varies = node.op == Op::Input || (node.op == Op::State && changes[node.param]) ||
                               (node.op == Op::MemRead && !graph.memories[node.param].writes.empty());
    invariant.push_back(!source_varies && std::ranges::all_of(node.operands, [&](NodeId id) {
      return invariant[index_of(id)];
    }));
  }
  return invariant;
}

/// The longest chain of changing registers behind a value. It follows single bits where it can, since a
/// shift register reads itself and yet forgets.
class SpanFinder {
 public:
  SpanFinder(const Graph& graph, const TimeFacts& facts)
      : graph_(graph), facts_(facts), spans_(graph.nodes.size()) {}

  uint32_t of_register(size_t reg) {
    return facts_.changes[reg] && !facts_.is_counter(reg) ? of_word(graph_.registers[reg].next) + 1 : 0;
  }

  /// A register that depends on its own past, if one was met.
  [[nodiscard]] const Register* looped() const { return looped_; }

 private:
  static constexpr uint32_t kUnknown = UINT32_MAX;
  static constexpr uint32_t kOpen = kUnknown - 1;

  uint32_t of_word(NodeId id) { return of_bit(id, graph_[id].width); }

  /// The bit just above the top stands for all of them.
  uint32_t of_bit(NodeId id, uint32_t bit) {
    const Node& node = graph_[id];
    if (looped_ != nullptr || facts_.invariant[index_of(id)]) return 0;
    std::vector<uint32_t>& spans = spans_[index_of(id)];
    spans.resize(node.width + 1, kUnknown);
    if (spans[bit] == kOpen) {
      looped_ = innermost_;
      return 0;
    }
    if (spans[bit] != kUnknown) return spans[bit];
    spans[bit] = kOpen;
    uint32_t span = bit < node.width ? through(node, bit) : 0;
    for (uint32_t i = 0; i < node.width && bit == node.width; ++i) span = std::max(span, of_bit(id, i));
    return spans[bit] = span;
  }

  uint32_t through(const Node& node, uint32_t bit) {
    if (node.op == Op::State) {
      const Register* outer = std::exchange(innermost_, &graph_.registers[node.param]);
      const uint32_t span = of_bit(innermost_->next, bit) + 1;
      innermost_ = outer;
      return span;
    }
    if (node.op == Op::Extract) return of_bit(node.operands[0], node.param + bit);
    uint32_t span = 0;
    for (const NodeId operand : node.operands) {
      const uint32_t width = graph_[operand].width;
      if (node.op != Op::Concat) {
        span =
            std::max(span, works_per_bit(node.op) && bit < width ? of_bit(operand, bit) : of_word(operand));
      } else if (bit < width) {
        return of_bit(operand, bit);
      } else {
        bit -= width;
      }
    }
    return span;
  }

  const Graph& graph_;
  const TimeFacts& facts_;
  std::vector<std::vector<uint32_t>> spans_;
  const Register* innermost_ = nullptr;
  const Register* looped_ = nullptr;
};

std::optional<uint32_t> find_memory_span(const Graph& graph, const TimeFacts& facts, Remarks& remarks) {
  const auto decline = [&](const std::string& reason) {
    remarks.push_back({"time-chunks", "declined: " + reason});
    return std::nullopt;
  };
  for (const Memory& memory : graph.memories)
    if (!memory.writes.empty()) return decline(fmt::format("memory '{}' is written", memory.name));
  SpanFinder finder(graph, facts);
  uint32_t span = 0;
  for (size_t i = 0; i < graph.registers.size(); ++i) span = std::max(span, finder.of_register(i));
  if (finder.looped() != nullptr)
    return decline(fmt::format("'{}' depends on its own past, so it never forgets", finder.looped()->name));
  if (span > kLongestSpan) return decline(fmt::format("the state remembers {} cycles", span));
  remarks.push_back(
      {"time-chunks", fmt::format("cycles are split among threads, with a warm-up of {}", span)});
  return span;
}

}  // namespace

bool TimeFacts::is_counter(size_t reg) const { return std::ranges::count(counters, reg, &Counter::reg) != 0; }

TimeFacts analyse_time(Graph& graph, Remarks& remarks) {
  TimeFacts facts;
  for (size_t i = 0; i < graph.registers.size(); ++i)
    facts.changes.push_back(!is_state_of(graph[graph.registers[i].next], i));
  facts.counters = find_counters(graph, facts.changes, remarks);
  facts.invariant = find_invariants(graph, facts.changes);
  facts.memory_span = find_memory_span(graph, facts, remarks);
  return facts;
}

}  // namespace verilane
