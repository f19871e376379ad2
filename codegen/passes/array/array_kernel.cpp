#include "codegen/passes/array/array_kernel.h"

namespace verilane {
namespace {

/// The invariant nodes that `roots`, or the changing logic behind them, read. Sliced logic looks through mere
/// wiring, which would hide that planes are equal, as those of a sign's extension are.
std::vector<NodeId> invariants_read(const Graph& graph, const TimeFacts& facts,
                                    const std::vector<NodeId>& roots) {
  std::vector<bool> read(graph.nodes.size());
  for (const NodeId root : roots) read[index_of(root)] = true;
  std::vector<bool> is_stored = read;
  std::vector<NodeId> invariants;
  for (auto i = static_cast<uint32_t>(read.size()); i-- > 0;) {
    if (!read[i]) continue;
    const Node& node = graph.nodes[i];
    const bool is_wiring =
        is_sliced(node) && (node.op == Op::Extract || node.op == Op::Concat || node.op == Op::Repeat);
    if (facts.invariant[i] && (is_stored[i] || !is_wiring)) {
      invariants.push_back(NodeId{i});
    } else {
      for (const NodeId operand : node.operands) {
        read[index_of(operand)] = true;
        if (!is_sliced(node)) is_stored[index_of(operand)] = true;
      }
    }
  }
  return invariants;
}

void schedule_cycles(ArraySchedule& plan, Scheduler& scheduler) {
  const Graph& graph = plan.graph;
  std::vector<NodeId> words;
  std::vector<NodeId> arrays;
  std::vector<uint32_t> array_registers;
  std::vector<NodeId> at_stop;
  for (const Signal& output : graph.outputs)
    (output.effect == Effect::AtStop ? at_stop : words).push_back(output.value);
  for (const Memory& memory : graph.memories)
    for (const WritePort& port : memory.writes)
      words.insert(words.end(), {port.address, port.data, port.mask});
  for (uint32_t i = 0; i < graph.registers.size(); ++i) {
    if (!plan.facts.changes[i]) continue;
    const Register& reg = graph.registers[i];
    (reg.copies == 1 ? words : arrays).push_back(reg.next);
    if (reg.copies > 1) array_registers.push_back(i);
  }
  std::vector<NodeId> roots = words;
  roots.insert(roots.end(), arrays.begin(), arrays.end());
  roots.insert(roots.end(), at_stop.begin(), at_stop.end());
  plan.setup = scheduler.compute(invariants_read(graph, plan.facts, roots));
  plan.cycle = scheduler.compute(words, arrays);
  plan.commit = scheduler.commit(array_registers);
  plan.at_stop = scheduler.compute(at_stop);  // Last, so that nothing else counts on its results.
}

void schedule_stream(ArraySchedule& plan, const IndependentCopies& copies, const StreamPlan& stream,
                     Scheduler& scheduler) {
  std::vector<NodeId> words;
  words.reserve(copies.word_registers.size() + stream.feeds.size());
  for (const uint32_t reg : copies.word_registers) words.push_back(plan.graph.registers[reg].next);
  for (const Feed& feed : stream.feeds)
    words.push_back(copies.windows.contains(feed.node) ? copies.windows.at(feed.node).index : feed.node);
  std::vector<NodeId> fixed = invariants_read(plan.graph, plan.facts, words);
  for (const auto& [id, window] : copies.windows) fixed.push_back(window.word);
  for (const StreamRead& read : stream.one_cycle.reads)
    if (read.from == StreamRead::From::Fixed) fixed.push_back(read.plane.node);
  plan.setup = scheduler.compute(fixed);
  plan.cycle = scheduler.compute(words);
}

}  // namespace

ArrayPlan plan_array_kernel(Graph graph, const Target& target, Remarks& remarks) {
  ArraySchedule plan{std::move(graph)};
  plan.facts = analyse_time(plan.graph, remarks);
  plan.copies = separate_copies(plan.graph, plan.facts, target, remarks);
  Scheduler scheduler(plan.graph, target.logic);
  if (plan.copies) {
    plan.stream = plan_stream(plan.graph, plan.facts, *plan.copies, target, remarks);
    schedule_stream(plan, *plan.copies, *plan.stream, scheduler);
  } else {
    schedule_cycles(plan, scheduler);
  }
  return place_values(std::move(plan), target);
}

}  // namespace verilane
