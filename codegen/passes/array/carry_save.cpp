// Tallies are Harley-Seal trees (Mula, Kurz and Lemire, "Faster population counts using AVX2 instructions",
// 2018), laid along time: about one full adder a cycle, however wide the counter is.
#include "codegen/passes/array/carry_save.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/passes/gates/slice.h"

namespace verilane {
namespace {

/// Bits of counters' steps that are the same signal, and so share a tally.
struct Term {
  PlaneOf bit;
  std::map<uint32_t, Bits> weights;  ///< By counter register. Sign extension makes a weight negative.
  bool paired = false;               ///< Never 1 in two cycles running, so two cycles are ORed into one.
};

/// A count of one-bit values that does the carrying lazily: values wait at their level for an adder's worth.
class Tally {
 public:
  Tally(Wires planes, Logic logic)
      : planes_(std::move(planes)), waiting_(planes_.size() + 1), batch_(logic == Logic::Lut3 ? 2 : 4) {}

  void add(Gates& gates, Wire value) {
    waiting_[0].push_back(value);
    for (size_t level = 0; level < planes_.size() && waiting_[level].size() == batch_; ++level) {
      const Wires values = std::exchange(waiting_[level], {});
      const Wires carries = batch_ == 2 ? Wires{gates.full_add(values[0], values[1], planes_[level])}
                                        : add_four(gates, values, planes_[level]);
      waiting_[level + 1].insert(waiting_[level + 1].end(), carries.begin(), carries.end());
    }
  }

  Wires total(Gates& gates) {
    for (size_t level = 0; level < planes_.size(); ++level) {
      const Wires& values = waiting_[level];
      for (size_t i = 0; i < values.size(); i += 2)
        waiting_[level + 1].push_back(
            gates.full_add(values[i], i + 1 < values.size() ? values[i + 1] : kLow, planes_[level]));
    }
    return planes_;
  }

 private:
  /// Two full adders in eight two-input gates instead of ten, given that each pair comes as one value and its
  /// difference from the other, as the carries leave (Demenkov, Kojevnikov, Kulikov and Yaroslavtsev, 2010).
  static Wires add_four(Gates& gates, const Wires& values, Wire& sum) {
    const Wire first_differ = gates.differ(values[0], values[1]);
    const Wire second_differ = gates.differ(values[2], values[3]);
    const Wire mixed = gates.either(gates.differ(values[0], sum), first_differ);
    const Wire middle = gates.differ(sum, first_differ);
    const Wire carry = gates.differ(mixed, middle);
    const Wire carries_differ =
        gates.differ(mixed, gates.both(gates.differ(values[2], middle), ~second_differ));
    sum = gates.differ(middle, second_differ);
    return {carry, gates.differ(carry, carries_differ)};
  }

  Wires planes_;
  std::vector<Wires> waiting_;  ///< By level; the last takes the carries that cannot happen.
  size_t batch_;
};

/// Slices the copies' logic one cycle after another.
class Unroller {
 public:
  Unroller(const Graph& graph, const TimeFacts& facts, const IndependentCopies& copies,
           const StreamPlan& plan)
      : graph_(graph), facts_(facts), copies_(copies), plan_(plan) {
    uint32_t plane = 0;
    for (const uint32_t reg : plan.state_registers)
      for (uint32_t bit = 0; bit < graph.registers[reg].width; ++bit)
        state_[reg].push_back(read({StreamRead::From::Copy, plane++}));
  }

  Gates& gates() { return gates_; }

  Wire read(const StreamRead& source) {
    result_.reads.push_back(source);
    return gates_.input();
  }

  Wires read_tally(uint32_t tally, uint32_t planes) {
    Wires wires;
    for (uint32_t i = 0; i < planes; ++i)
      wires.push_back(read({StreamRead::From::Tally, tally * planes + i}));
    return wires;
  }

  /// Advances the state a cycle, and returns the values that `wanted` had in it.
  Wires step(const std::vector<PlaneOf>& wanted) {
    Slicer slicer(graph_, gates_, [this](NodeId id) { return boundary(id); });
    Wires values;
    for (const PlaneOf& plane : wanted) values.push_back(slicer(plane.node)[plane.bit]);
    std::map<uint32_t, Wires> next;
    for (const uint32_t reg : plan_.state_registers) next[reg] = slicer(graph_.registers[reg].next);
    state_ = std::move(next);
    ++result_.cycles;
    return values;
  }

  Wires state() {
    Wires wires;
    for (const uint32_t reg : plan_.state_registers)
      wires.insert(wires.end(), state_[reg].begin(), state_[reg].end());
    return wires;
  }

  StreamLogic finish(const Wires& outputs, Logic logic) {
    result_.logic = map_luts(gates_, outputs, logic);
    return std::move(result_);
  }

 private:
  std::optional<Wires> boundary(NodeId id) {
    const Node& node = graph_[id];
    if (facts_.invariant[index_of(id)]) {
      Wires& wires = fixed_[id];
      for (auto bit = static_cast<uint32_t>(wires.size()); bit < node.width; ++bit) {
        const std::optional<Wire> constant = constant_plane(graph_, id, bit);
        wires.push_back(constant ? *constant : read({.from = StreamRead::From::Fixed, .plane = {id, bit}}));
      }
      return wires;
    }
    if (is_sliced(node) || only_moves_bits(node)) return std::nullopt;
    if (node.copies > 1 && !copies_.windows.contains(id)) return state_.at(node.param);
    const auto first = std::ranges::find(plan_.feeds, id, &Feed::node) - plan_.feeds.begin();
    Wires wires;
    for (uint32_t bit = 0; bit < node.width; ++bit)
      wires.push_back(read({StreamRead::From::Fed, static_cast<uint32_t>(first + bit), result_.cycles}));
    return wires;
  }

  const Graph& graph_;
  const TimeFacts& facts_;
  const IndependentCopies& copies_;
  const StreamPlan& plan_;
  Gates gates_;
  StreamLogic result_;
  std::map<uint32_t, Wires> state_;
  std::map<NodeId, Wires> fixed_;
};

class Planner {
 public:
  Planner(const Graph& graph, const TimeFacts& facts, const IndependentCopies& copies, const Target& target)
      : graph_(graph), facts_(facts), copies_(copies), target_(target) {}

  StreamPlan run(Remarks& remarks) {
    for (const uint32_t reg : copies_.copy_registers)
      (facts_.is_counter(reg) ? plan_.counter_registers : plan_.state_registers).push_back(reg);
    for (const auto& [id, window] : copies_.windows) plan_.feeds.push_back({id, 0});
    for (const NodeId word : copies_.broadcasts)
      for (uint32_t bit = 0; bit < graph_[word].width; ++bit) plan_.feeds.push_back({word, bit});
    find_terms();

    plan_.tallies = terms_.size();
    plan_.tally_planes = target_.tally_planes;
    // A GPU sums the tallies of all its chunks first.
    plan_.flush_planes = target_.isa == Isa::Cuda ? 32 : plan_.tally_planes;
    plan_.one_cycle = unroll(1);
    plan_.many_cycles = unroll(unroll_depth());
    plan_.flush = flush();
    drop_unread_feeds();
    report(remarks);
    return std::move(plan_);
  }

 private:
  void find_terms() {
    std::vector<PlaneOf> bits;
    std::vector<uint32_t> owners;
    for (const Counter& counter : facts_.counters) {
      const Register& reg = graph_.registers[counter.reg];
      for (uint32_t bit = 0; bit < reg.width && reg.copies > 1; ++bit) {
        bits.push_back({counter.step, bit});
        owners.push_back(counter.reg);
      }
    }
    Unroller trial(graph_, facts_, copies_, plan_);
    const Wires first = trial.step(bits);
    const Wires second = trial.step(bits);
    std::map<Wire, size_t> term_of;
    for (size_t i = 0; i < bits.size(); ++i) {
      if (first[i] == kLow) continue;
      const auto [entry, is_new] = term_of.emplace(first[i], terms_.size());
      if (is_new)
        terms_.push_back({bits[i], {}, trial.gates().never(trial.gates().both(first[i], second[i]))});
      Bits& weight =
          terms_[entry->second].weights.emplace(owners[i], graph_.registers[owners[i]].width).first->second;
      weight.set_bit(bits[i].bit, true);
    }
  }

  /// As deep as keeps the body inside the instruction cache. Only tallies gain from unrolling.
  uint32_t unroll_depth() {
    constexpr size_t kBodyBudget = 2048;
    const size_t ripples =
        std::min<size_t>(2 * plan_.tallies * plan_.tally_planes, plan_.one_cycle.logic.luts.size());
    const size_t per_cycle = plan_.one_cycle.logic.luts.size() - ripples + 5 * size_t{plan_.tallies} + 1;
    uint32_t depth = terms_.empty() ? 1 : target_.unroll;
    while (depth > 1 && depth * per_cycle > kBodyBudget) depth /= 2;
    return depth;
  }

  StreamLogic unroll(uint32_t cycles) {
    Unroller unroller(graph_, facts_, copies_, plan_);
    Gates& gates = unroller.gates();
    std::vector<Tally> tallies;
    std::vector<PlaneOf> bits;
    for (uint32_t i = 0; i < terms_.size(); ++i) {
      tallies.emplace_back(unroller.read_tally(i, plan_.tally_planes), target_.logic);
      bits.push_back(terms_[i].bit);
    }
    Wires earlier;
    for (uint32_t cycle = 0; cycle < cycles; ++cycle) {
      const Wires now = unroller.step(bits);
      for (size_t i = 0; i < terms_.size(); ++i) {
        gates.set_location(graph_[terms_[i].bit.node].location);
        if (!terms_[i].paired || cycles == 1) {
          tallies[i].add(gates, now[i]);
        } else if (cycle % 2 == 1) {
          tallies[i].add(gates, gates.either(earlier[i], now[i]));
        }
      }
      earlier = now;
    }
    Wires outputs = unroller.state();
    for (size_t i = 0; i < terms_.size(); ++i) {
      gates.set_location(graph_[terms_[i].bit.node].location);
      std::ranges::copy(tallies[i].total(gates), std::back_inserter(outputs));
    }
    return unroller.finish(outputs, target_.logic);
  }

  StreamLogic flush() {
    Unroller logic(graph_, facts_, copies_, plan_);
    std::map<uint32_t, Wires> counters;
    for (const uint32_t reg : plan_.counter_registers)
      for (uint32_t bit = 0; bit < graph_.registers[reg].width; ++bit)
        counters[reg].push_back(logic.read({StreamRead::From::CounterPlane, reg, 0, {NodeId::None, bit}}));
    for (uint32_t i = 0; i < terms_.size(); ++i) {
      const Wires tally = logic.read_tally(i, plan_.flush_planes);
      for (const auto& [reg, weight] : terms_[i].weights)
        add_multiple(logic.gates(), counters[reg], tally, weight);
    }
    Wires outputs;
    for (const auto& [reg, wires] : counters) outputs.insert(outputs.end(), wires.begin(), wires.end());
    return logic.finish(outputs, target_.logic);
  }

  static void add_multiple(Gates& gates, Wires& sum, const Wires& tally, const Bits& weight) {
    const Bits negated = Bits(weight.width()) - weight;
    const bool subtract = negated.count_ones() < weight.count_ones();
    for (size_t shift = 0; shift < sum.size(); ++shift) {
      if (!(subtract ? negated : weight).bit(shift)) continue;
      Wires addend(shift, kLow);
      addend.insert(addend.end(), tally.begin(), tally.end());
      addend.resize(sum.size());
      Wire carry = kLow.invert_if(subtract);
      sum = add_wires(gates, sum, subtract ? inverted(addend) : addend, carry);
    }
  }

  void drop_unread_feeds() {
    std::map<uint32_t, uint32_t> renumbered;
    std::vector<Feed> kept;
    for (StreamLogic* body : {&plan_.one_cycle, &plan_.many_cycles}) {
      const std::vector<bool> used = body->logic.inputs_read();
      for (size_t i = 0; i < used.size(); ++i) {
        StreamRead& read = body->reads[i];
        if (!used[i] || read.from != StreamRead::From::Fed) continue;
        const auto [entry, is_new] = renumbered.emplace(read.index, kept.size());
        if (is_new) kept.push_back(plan_.feeds[read.index]);
        read.index = entry->second;
      }
    }
    plan_.feeds = std::move(kept);
  }

  void report(Remarks& remarks) const {
    for (const uint32_t reg : plan_.counter_registers) {
      const auto count = [&](bool paired_only) {
        return std::ranges::count_if(terms_, [&](const Term& term) {
          return term.weights.contains(reg) && (term.paired || !paired_only);
        });
      };
      remarks.push_back(
          {"counters",
           fmt::format("'{}' is a carry-save counter: {} one-bit term(s), {} paired across "
                       "cycles, unrolled {} times",
                       graph_.registers[reg].name, count(false), count(true), plan_.many_cycles.cycles)});
    }
  }

  const Graph& graph_;
  const TimeFacts& facts_;
  const IndependentCopies& copies_;
  const Target& target_;
  StreamPlan plan_;
  std::vector<Term> terms_;
};

}  // namespace

StreamPlan plan_stream(const Graph& graph, const TimeFacts& facts, const IndependentCopies& copies,
                       const Target& target, Remarks& remarks) {
  return Planner(graph, facts, copies, target).run(remarks);
}

}  // namespace verilane
