#include "codegen/passes/time_facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/passes/simplifier.h"

namespace verilane {
namespace {

/// Warming up for longer than this would rival the chunks themselves.
constexpr uint32_t kLongestSpan = 1024;

bool is_state_of(const Node& node, size_t reg) { return node.op == Op::State && node.param == reg; }

/// Rewrites a register's next value as the register plus a step.
class StepFinder {
 public:
  StepFinder(Simplifier& builder, size_t reg) : builder_(builder), graph_(builder.graph()), reg_(reg) {}

  /// NodeId::None if `id` has no such form.
  NodeId step_of(NodeId id) {
    if (const auto known = steps_.find(id); known != steps_.end()) return known->second;
    const Node node = graph_[id];
    return steps_[id] = is_state_of(node, reg_) ? builder_.constant(node.width, 0) : step_through(node);
  }

  bool reads_register(NodeId id) {
    if (const auto known = reads_.find(id); known != reads_.end()) return known->second;
    const Node& node = graph_[id];
    return reads_[id] = is_state_of(node, reg_) || std::ranges::any_of(node.operands, [&](NodeId operand) {
                          return reads_register(operand);
                        });
  }

 private:
  NodeId step_through(Node node) {
    std::vector<size_t> carriers;  // The operands that must each be the register plus a step.
    if (node.op == Op::Mux) carriers = {1, 2};
    if (node.op == Op::Sub) carriers = {0};
    if (node.op == Op::Add) carriers = {reads_register(node.operands[0]) ? size_t{0} : size_t{1}};
    if (carriers.empty()) return NodeId::None;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      NodeId& operand = node.operands[i];
      if (std::ranges::count(carriers, i) != 0) {
        operand = step_of(operand);
      } else if (reads_register(operand)) {
        operand = NodeId::None;
      }
      if (operand == NodeId::None) return NodeId::None;
    }
    return builder_.add_like(graph_, node, node.operands);
  }

  Simplifier& builder_;
  const Graph& graph_;
  size_t reg_;
  std::map<NodeId, NodeId> steps_;
  std::map<NodeId, bool> reads_;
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
    if (step != NodeId::None && !shared[i]) {
      counters.push_back({i, step});
    } else if (step != NodeId::None) {
      remarks.push_back(
          {"counters", fmt::format("declined '{}': other logic or a recorded output reads it", reg.name)});
    } else if (reg.copies > 1 && reg.width > 1 && finder.reads_register(reg.next)) {
      remarks.push_back(
          {"counters", fmt::format("declined '{}': its next value is not itself plus a step that is "
                                   "independent of it (it saturates, clears or is no counter)",
                                   reg.name)});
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

/// The longest chain of changing registers behind a node.
class SpanFinder {
 public:
  SpanFinder(const Graph& graph, const TimeFacts& facts)
      : graph_(graph), facts_(facts), spans_(graph.nodes.size(), kUnknown), open_(graph.registers.size()) {}

  uint32_t of_register(size_t reg) {
    if (!facts_.changes[reg] || facts_.is_counter(reg)) return 0;
    if (open_[reg] && looped_ == nullptr) looped_ = &graph_.registers[reg];
    if (looped_ != nullptr) return 0;
    open_[reg] = true;
    const uint32_t span = of_node(graph_.registers[reg].next) + 1;
    open_[reg] = false;
    return span;
  }

  /// A register that depends on its own past, if one was met.
  [[nodiscard]] const Register* looped() const { return looped_; }

 private:
  static constexpr uint32_t kUnknown = UINT32_MAX;

  uint32_t of_node(NodeId id) {
    if (spans_[index_of(id)] != kUnknown) return spans_[index_of(id)];
    const Node& node = graph_[id];
    uint32_t span = node.op == Op::State ? of_register(node.param) : 0;
    for (const NodeId operand : node.operands) span = std::max(span, of_node(operand));
    return spans_[index_of(id)] = span;
  }

  const Graph& graph_;
  const TimeFacts& facts_;
  std::vector<uint32_t> spans_;
  std::vector<bool> open_;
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
