// The cycle is simulated symbolically. Each step finds which clocks rose, as logic, and lets their registers
// take new values; steps repeat until no clock's logic has changed. With one plain clock, constant folding
// leaves one step, and a gated clock leaves an enable.
#include "codegen/passes/word/lower_clocks.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/passes/word/find_clock.h"
#include "codegen/passes/word/rewrite.h"
#include "support/diagnostic.h"

namespace verilane {
namespace {

/// The design at one instant, in nodes of the lowered graph.
struct Moment {
  std::vector<NodeId> inputs;
  std::vector<NodeId> stored;
  std::vector<std::vector<WritePort>> writes;  ///< Made so far in this cycle, for each memory.
};

/// Whether latches and asynchronous resets act at once. An edge samples its data from before they do, as
/// hold times guarantee in hardware.
enum class Loads { Act, Wait };

/// The netlist's logic at one moment, built on demand.
class View {
 public:
  View(const Graph& netlist, Simplifier& builder, const Moment& moment, Loads loads)
      : netlist_(netlist),
        builder_(builder),
        moment_(moment),
        loads_(loads),
        values_(netlist.nodes.size(), NodeId::None),
        loading_(netlist.registers.size()) {}

  NodeId operator()(NodeId id) {
    if (values_[index_of(id)] == NodeId::None) values_[index_of(id)] = build(netlist_[id]);
    return values_[index_of(id)];
  }

  /// `otherwise`, unless the register's load overrides it.
  NodeId loaded(size_t index, NodeId otherwise) {
    const Register& reg = netlist_.registers[index];
    if (reg.load == NodeId::None) return otherwise;
    if (loading_[index])
      throw input_error("clock-feedback", netlist_.locations[reg.location],
                        fmt::format("'{}' feeds back to its own latch or asynchronous reset", reg.name),
                        "put a clocked register in the loop");
    loading_[index] = true;
    const NodeId load = (*this)(reg.load);
    const Bits* level = builder_.graph().constant(load);
    // A closed latch must not read its data: that is what orders a master and slave pair.
    const NodeId value = level != nullptr && level->is_zero() ? otherwise : (*this)(reg.load_value);
    loading_[index] = false;
    builder_.set_location(reg.location);
    return builder_.mux(load, value, otherwise);
  }

 private:
  NodeId build(const Node& node) {
    if (node.op == Op::Input) return moment_.inputs[node.param];
    if (node.op == Op::State)
      return loads_ == Loads::Act ? loaded(node.param, moment_.stored[node.param])
                                  : moment_.stored[node.param];
    std::vector<NodeId> operands = node.operands;
    bool reads_clock = false;
    for (NodeId& operand : operands) {
      const bool is_literal = netlist_[operand].op == Op::Const;
      operand = (*this)(operand);
      reads_clock |= !is_literal && builder_.graph().constant(operand) != nullptr;
    }
    builder_.enable(reads_clock);
    NodeId value = builder_.add_like(netlist_, node, operands);
    if (node.op == Op::MemRead) value = forward_writes(node.param, operands[0], value);
    builder_.enable(true);
    return value;
  }

  /// Memories change only at the cycle's end, so a later read takes this cycle's writes from their ports.
  NodeId forward_writes(size_t memory, NodeId address, NodeId value) {
    for (const WritePort& port : moment_.writes[memory]) {
      const uint32_t bits = std::max(builder_.width(address), builder_.width(port.address));
      const NodeId written = builder_.resize(port.address, bits);
      const NodeId same = builder_.binary(Op::Eq, builder_.resize(address, bits), written);
      const NodeId hit =
          builder_.binary(Op::And, same, builder_.below(address, netlist_.memories[memory].depth));
      value = builder_.mux(hit, builder_.blend(port.mask, port.data, value), value);
    }
    return value;
  }

  const Graph& netlist_;
  Simplifier& builder_;
  const Moment& moment_;
  Loads loads_;
  std::vector<NodeId> values_;
  std::vector<bool> loading_;
};

class Lowering {
 public:
  Lowering(const Graph& netlist, const Clocking& clocking)
      : netlist_(netlist),
        clocking_(clocking),
        result_(without_nodes(netlist)),
        builder_(result_),
        clocks_(clock_nodes(netlist)) {}

  Graph run(KeepNets keep_nets) {
    if (keep_nets == KeepNets::No) result_.nets.clear();
    begin_cycle();
    settle();
    run_unclocked_statements(true);
    sample(result_.nets);
    if (clocking_.sample == SamplePoint::BeforeEdge) sample(result_.outputs);
    for (const auto& [input, pulse] : pulses_) moment_.inputs[input] = pulse;
    settle();
    if (clocking_.sample == SamplePoint::AfterEdge) sample(result_.outputs);
    for (const auto& [input, pulse] : pulses_) moment_.inputs[input] = builder_.constant(1, 0);
    settle();
    end_cycle();
    return std::move(result_);
  }

 private:
  size_t add_register(std::string name, const Bits& initial) {
    const auto width = static_cast<uint32_t>(initial.width());
    result_.registers.push_back({std::move(name), width, 1, initial, Bits(width)});
    return result_.registers.size() - 1;
  }

  /// 1 in the cycles in which the clock pulses.
  NodeId pulse_of(const DrivenClock& clock) {
    if (clock.period == 1) return builder_.constant(1, 1);
    const uint32_t width = std::bit_width(clock.period - 1);
    const size_t index = add_register("$wait." + clock.name, Bits(width));
    const NodeId wait = builder_.state(index);
    const NodeId pulse = builder_.equals(wait, 0);
    const NodeId fewer = builder_.binary(Op::Sub, wait, builder_.constant(width, 1));
    result_.registers[index].next = builder_.mux(pulse, builder_.constant(width, clock.period - 1), fewer);
    return pulse;
  }

  void begin_cycle() {
    Moment power_on;
    result_.inputs.clear();
    for (size_t i = 0; i < netlist_.inputs.size(); ++i) {
      const Signal& input = netlist_.inputs[i];
      const auto clock = std::ranges::find(clocking_.clocks, input.name, &DrivenClock::name);
      power_on.inputs.push_back(builder_.constant(input.width, 0));
      if (clock == clocking_.clocks.end()) {
        result_.inputs.push_back(input);
        moment_.inputs.push_back(builder_.input(result_.inputs.size() - 1));
      } else {
        pulses_.emplace_back(i, pulse_of(*clock));
        moment_.inputs.push_back(power_on.inputs.back());
      }
    }
    for (size_t i = 0; i < netlist_.registers.size(); ++i) {
      moment_.stored.push_back(builder_.state(i));
      power_on.stored.push_back(builder_.constant(netlist_.registers[i].initial));
    }
    moment_.writes.resize(netlist_.memories.size());
    power_on.writes = moment_.writes;
    recall_clock_levels(power_on);
    for (Statement& statement : result_.statements) {
      statement.fires = builder_.constant(1, 0);
      statement.clock = statement.arguments = NodeId::None;
    }
  }

  /// A clock that no data input reaches is as the last cycle left it. Any other needs a register to say.
  void recall_clock_levels(const Moment& power_on) {
    View now(netlist_, builder_, moment_, Loads::Act);
    View first(netlist_, builder_, power_on, Loads::Act);
    std::vector<bool> reads_input;
    for (const NodeId clock : clocks_) {
      NodeId level = now(clock);
      for (size_t i = reads_input.size(); i < result_.nodes.size(); ++i)
        reads_input.push_back(result_.nodes[i].op == Op::Input ||
                              std::ranges::any_of(result_.nodes[i].operands,
                                                  [&](NodeId id) { return reads_input[index_of(id)]; }));
      if (reads_input[index_of(level)]) {
        const Bits* initial = result_.constant(fold(first(clock)));
        const size_t index = add_register(fmt::format("$level{}", level_registers_.size()),
                                          initial != nullptr ? *initial : Bits(netlist_[clock].width));
        level_registers_.emplace_back(index, clock);
        level = builder_.state(index);
      }
      levels_[clock] = level;
    }
  }

  /// Simplifies the literals that a view leaves alone.
  NodeId fold(NodeId id) {
    const Node node = result_[id];
    if (node.operands.empty()) return id;
    if (const auto known = folded_.find(id); known != folded_.end()) return known->second;
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = fold(operand);
    return folded_[id] = builder_.add_like(result_, node, operands);
  }

  void settle() {
    // A ripple counter takes a step for each clock; more can only be a loop.
    for (size_t steps = 0; steps <= clocks_.size() + 1; ++steps)
      if (!step()) return run_unclocked_statements(false);
    const auto reg = std::ranges::find(netlist_.registers, last_risen_, &Register::clock);
    const bool named = reg != netlist_.registers.end();
    throw input_error(
        "clock-feedback", netlist_.locations[named ? reg->location : netlist_[last_risen_].location],
        fmt::format("the clock of '{}' depends on registers that it clocks", named ? reg->name : "a memory"),
        "gate the clock through a latch, or use a clock enable");
  }

  /// Returns whether any clock may have risen.
  bool step() {
    View now(netlist_, builder_, moment_, Loads::Act);
    View data(netlist_, builder_, moment_, Loads::Wait);
    std::map<NodeId, NodeId> rose;
    for (auto& [clock, level] : levels_) {
      const NodeId before = std::exchange(level, now(clock));
      if (before == level) continue;
      NodeId edge = builder_.binary(Op::And, level, builder_.invert(before));
      if (builder_.width(edge) > 1) edge = builder_.unary(Op::ReduceOr, edge);
      if (result_.constant(edge) != nullptr && result_.constant(edge)->is_zero()) continue;
      rose[clock] = edge;
      last_risen_ = clock;
    }

    Moment next = moment_;
    for (size_t i = 0; i < netlist_.registers.size(); ++i) {
      const Register& reg = netlist_.registers[i];
      if (rose.contains(reg.clock))
        next.stored[i] = builder_.mux(rose[reg.clock], data(reg.next), next.stored[i]);
      next.stored[i] = now.loaded(i, next.stored[i]);
    }
    for (size_t i = 0; i < netlist_.memories.size(); ++i) {
      for (const WritePort& port : netlist_.memories[i].writes) {
        if (!rose.contains(port.clock)) continue;
        const NodeId none = builder_.constant(netlist_.memories[i].width, 0);
        next.writes[i].push_back(
            {data(port.address), data(port.data), builder_.mux(rose[port.clock], data(port.mask), none)});
      }
    }
    for (size_t i = 0; i < netlist_.statements.size(); ++i)
      if (const auto edge = rose.find(netlist_.statements[i].clock); edge != rose.end())
        run_statement(i, edge->second, data);
    moment_ = std::move(next);
    return !rose.empty();
  }

  /// If a statement acts several times in a cycle, it keeps its first arguments.
  void run_statement(size_t index, NodeId enable, View& view) {
    const Statement& source = netlist_.statements[index];
    Statement& lowered = result_.statements[index];
    if (source.arguments != NodeId::None) {
      const NodeId now = view(source.arguments);
      lowered.arguments =
          lowered.arguments == NodeId::None ? now : builder_.mux(lowered.fires, lowered.arguments, now);
    }
    const NodeId fires = builder_.binary(Op::And, enable, view(source.fires));
    lowered.fires = builder_.binary(Op::Or, lowered.fires, fires);
  }

  void run_unclocked_statements(bool marks) {
    if (netlist_.statements.empty()) return;
    View now(netlist_, builder_, moment_, Loads::Act);
    for (size_t i = 0; i < netlist_.statements.size(); ++i) {
      const Statement& statement = netlist_.statements[i];
      if (statement.clock == NodeId::None && (statement.kind == Statement::Kind::Mark) == marks)
        run_statement(i, statement.once ? in_first_cycle() : builder_.constant(1, 1), now);
    }
  }

  NodeId in_first_cycle() {
    if (first_cycle_ == NodeId::None) {
      first_cycle_ = builder_.state(add_register("$first", Bits(1, 1)));
      result_.registers.back().next = builder_.constant(1, 0);
    }
    return first_cycle_;
  }

  void sample(std::vector<Signal>& signals) {
    View now(netlist_, builder_, moment_, Loads::Act);
    for (Signal& signal : signals) signal.value = now(signal.value);
  }

  void end_cycle() {
    for (size_t i = 0; i < netlist_.registers.size(); ++i) {
      Register& reg = result_.registers[i];
      reg.next = moment_.stored[i];
      reg.clock = reg.load = reg.load_value = NodeId::None;
    }
    for (const auto& [index, clock] : level_registers_) result_.registers[index].next = levels_[clock];
    for (size_t i = 0; i < netlist_.memories.size(); ++i) result_.memories[i].writes = moment_.writes[i];
    result_.hazards.clear();
    result_.clocks_lowered = true;
  }

  const Graph& netlist_;
  const Clocking& clocking_;
  Graph result_;
  Simplifier builder_;
  std::vector<NodeId> clocks_;
  Moment moment_;
  std::vector<std::pair<size_t, NodeId>> pulses_;  ///< Each driven clock's input, and its level when raised.
  std::map<NodeId, NodeId> levels_;                ///< Each clock as the last step saw it.
  std::vector<std::pair<size_t, NodeId>> level_registers_;
  std::map<NodeId, NodeId> folded_;
  NodeId first_cycle_ = NodeId::None;
  NodeId last_risen_ = NodeId::None;
};

}  // namespace

Graph lower_clocks(const Graph& netlist, const Clocking& clocking, KeepNets keep_nets) {
  return Lowering(netlist, clocking).run(keep_nets);
}

}  // namespace verilane
