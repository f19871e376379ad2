// Cut-based mapping for area: area flow, then exact local area (Mishchenko, Cho, Chatterjee and Brayton,
// "Combinational and sequential mapping with priority cuts", 2007). Depth is free: lanes hide latency.
#include "codegen/passes/gates/map_luts.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace verilane {
namespace {

constexpr auto kOperand = Lut::kOperandTables;

/// A gate as a function of up to three gates below it.
struct Cut {
  uint8_t size = 0;
  uint8_t table = 0;
  std::array<uint32_t, 3> leaves{};  ///< Ascending.
  float flow = 0;

  [[nodiscard]] std::span<const uint32_t> used() const { return {leaves.data(), size}; }
};

/// The shortest formula for a table, as one two-input instruction over two shorter ones.
struct Formula {
  uint8_t cost = UINT8_MAX;
  uint8_t instruction = 0;
  uint8_t left = 0;
  uint8_t right = 0;
};

/// Without NOT, only tables that give 0 for all zeros have a formula; the others are stored inverted.
std::vector<Formula> find_formulas() {
  std::vector<Formula> best(256);
  for (const uint8_t operand : kOperand) best[operand].cost = 0;
  for (bool improved = true; std::exchange(improved, false);)
    for (unsigned left = 0; left < 256; left += 2)
      for (unsigned right = 0; right < 256; right += 2)
        for (const auto& [instruction, table] :
             {std::pair{0xc0, left & right}, std::pair{0xfc, left | right}, std::pair{0x3c, left ^ right},
              std::pair{0x0c, ~left & right}}) {
          Formula& known = best[table];
          const int cost = best[left].cost + best[right].cost + 1;
          if (cost >= known.cost) continue;
          known = {static_cast<uint8_t>(cost), static_cast<uint8_t>(instruction), static_cast<uint8_t>(left),
                   static_cast<uint8_t>(right)};
          improved = true;
        }
  return best;
}

const std::vector<Formula>& formulas() {
  static const std::vector<Formula> table = find_formulas();
  return table;
}

/// The cut's table over the leaves of `wider`, which include those that it depends on.
uint8_t table_over(const Cut& cut, const Cut& wider) {
  std::array<uint8_t, 3> operands{};
  for (size_t i = 0; i < cut.size; ++i)
    for (size_t j = 0; j < wider.size; ++j)
      if (cut.leaves[i] == wider.leaves[j]) operands[i] = kOperand[j];
  return apply_table(cut.table, operands[0], operands[1], operands[2]);
}

Cut without_idle_leaves(const Cut& cut) {
  Cut lean;
  for (size_t i = 0; i < cut.size; ++i)
    if ((cut.table & kOperand[i]) >> (4 >> i) != (cut.table & ~kOperand[i]))
      lean.leaves[lean.size++] = cut.leaves[i];
  lean.table = lean.size == cut.size ? cut.table : table_over(cut, lean);
  return lean;
}

class Mapper {
 public:
  Mapper(const Gates& gates, const Wires& outputs, Logic logic)
      : gates_(gates),
        outputs_(outputs),
        logic_(logic),
        cuts_(gates.size()),
        readers_(gates.size()),
        flows_(gates.size()) {}

  LutNetwork run() {
    for (const Wire output : outputs_) ++readers_[output.gate()];
    for (size_t i = gates_.size(); i-- > 0;)
      if (readers_[i] > 0 && gates_[i].is_logic())
        for (const Wire operand : {gates_[i].a, gates_[i].b}) ++readers_[operand.gate()];
    for (uint32_t i = 0; i < gates_.size(); ++i)
      if (readers_[i] > 0 && gates_[i].is_logic()) enumerate_cuts(i);

    std::ranges::fill(readers_, 0);
    for (const Wire output : outputs_) count_readers(Cut{1, 0, {output.gate()}}, +1);
    for (int round = 0; round < 3; ++round)
      for (uint32_t i = 0; i < gates_.size(); ++i)
        if (!cuts_[i].empty()) choose_by_exact_area(i);
    return build_network();
  }

 private:
  static constexpr size_t kCutsKept = 10;

  [[nodiscard]] int cost(const Cut& cut) const {
    if (cut.size < 2) return 0;
    return logic_ == Logic::Lut3 ? 1 : formulas()[(cut.table & 1) != 0 ? cut.table ^ 0xff : cut.table].cost;
  }

  [[nodiscard]] std::vector<Cut> cuts_through(Wire wire) const {
    std::vector<Cut> cuts = cuts_[wire.gate()];
    cuts.push_back({1, kOperand[0], {wire.gate()}});
    if (wire.inverted())
      for (Cut& cut : cuts) cut.table ^= 0xff;
    return cuts;
  }

  void enumerate_cuts(uint32_t index) {
    const Gate& gate = gates_[index];
    std::vector<Cut>& cuts = cuts_[index];
    const std::vector<Cut> rights = cuts_through(gate.b);
    for (const Cut& left : cuts_through(gate.a)) {
      for (const Cut& right : rights) {
        std::array<uint32_t, 6> leaves{};
        const auto count =
            std::ranges::set_union(left.used(), right.used(), leaves.begin()).out - leaves.begin();
        if (count > 3) continue;
        Cut cut{static_cast<uint8_t>(count), 0, {leaves[0], leaves[1], leaves[2]}};
        const uint8_t a = table_over(left, cut);
        const uint8_t b = table_over(right, cut);
        cut.table = gate.kind == Gate::Kind::And ? a & b : a ^ b;
        cut = without_idle_leaves(cut);
        if (std::ranges::any_of(
                cuts, [&](const Cut& other) { return std::ranges::equal(other.used(), cut.used()); }))
          continue;
        cut.flow = static_cast<float>(cost(cut));
        for (const uint32_t leaf : cut.used()) cut.flow += flows_[leaf];
        cuts.push_back(cut);
      }
    }
    std::ranges::stable_sort(cuts, {}, [](const Cut& cut) { return std::pair(cut.flow, cut.size); });
    cuts.resize(std::min(cuts.size(), kCutsKept));
    flows_[index] = cuts[0].flow / static_cast<float>(readers_[index]);
  }

  /// Adds or removes a reader of each leaf, and follows the leaves that this turns on or off.
  void count_readers(const Cut& cut, int change) {
    for (const uint32_t leaf : cut.used()) {
      readers_[leaf] += change;
      if (readers_[leaf] == (change > 0 ? 1 : 0) && !cuts_[leaf].empty())
        count_readers(cuts_[leaf][0], change);
    }
  }

  /// The cost of the logic that only this cut would need. Looks a bounded way down, or chains are quadratic.
  int added_area(const Cut& cut, std::vector<uint32_t>& touched, int depth) {
    int area = cost(cut);
    for (const uint32_t leaf : cut.used()) {
      touched.push_back(leaf);
      if (readers_[leaf]++ == 0 && !cuts_[leaf].empty() && depth > 0)
        area += added_area(cuts_[leaf][0], touched, depth - 1);
    }
    return area;
  }

  /// Takes the cut's readers away for a trial. Gates further down than `depth` count as needed anyway.
  void release(const Cut& cut, std::vector<uint32_t>& touched, int depth) {
    if (depth == 0) return;
    for (const uint32_t leaf : cut.used()) {
      touched.push_back(leaf);
      if (--readers_[leaf] == 0 && !cuts_[leaf].empty()) release(cuts_[leaf][0], touched, depth - 1);
    }
  }

  void choose_by_exact_area(uint32_t index) {
    constexpr int kDepth = 6;
    std::vector<Cut>& cuts = cuts_[index];
    const bool used = readers_[index] > 0;
    std::vector<uint32_t> released;
    std::vector<uint32_t> added;
    if (used) release(cuts[0], released, kDepth);
    Cut* best = nullptr;
    int best_area = INT32_MAX;
    for (Cut& cut : cuts) {
      const int area = added_area(cut, added, 2 * kDepth);
      for (const uint32_t leaf : added) --readers_[leaf];
      added.clear();
      if (area >= best_area) continue;
      best_area = area;
      best = &cut;
    }
    for (const uint32_t leaf : released) ++readers_[leaf];
    if (used) {
      count_readers(*best, +1);
      count_readers(cuts[0], -1);
    }
    std::swap(cuts[0], *best);
  }

  uint32_t add_lut(const Lut& lut) {
    const auto [entry, is_new] =
        known_.emplace(std::tuple(lut.size, lut.table, lut.operands), network_.inputs + network_.luts.size());
    if (is_new) network_.luts.push_back(lut);
    return entry->second;
  }

  uint32_t add_formula(const Lut& lut, uint8_t table) {
    for (size_t i = 0; i < lut.size; ++i)
      if (table == kOperand[i]) return lut.operands[i];
    const Formula& formula = formulas()[table];
    const uint32_t left = add_formula(lut, formula.left);
    return add_lut({2, formula.instruction, {left, add_formula(lut, formula.right)}, lut.location});
  }

  LutNetwork build_network() {
    // A value holds its gate's output or the inverse, whichever is cheaper or wanted by an output.
    std::vector<uint32_t> values(gates_.size());
    std::vector<bool> inverse(gates_.size());
    for (const Wire output : outputs_)
      inverse[output.gate()] = output.inverted() && gates_[output.gate()].is_logic();
    network_.inputs = gates_.input_count();
    for (size_t i = 0; i < gates_.size(); ++i) {
      if (gates_[i].kind == Gate::Kind::Input) values[i] = gates_[i].a.code;
      if (readers_[i] == 0 || cuts_[i].empty()) continue;
      const Cut& cut = cuts_[i][0];
      Lut lut{cut.size, 0, {}, gates_[i].location};
      std::array<uint8_t, 3> operands = kOperand;
      for (size_t j = 0; j < cut.size; ++j) {
        lut.operands[j] = values[cut.leaves[j]];
        if (inverse[cut.leaves[j]]) operands[j] ^= 0xff;
      }
      lut.table = apply_table(cut.table, operands[0], operands[1], operands[2]);
      const bool as_formula = cut.size > 0 && (logic_ == Logic::TwoInput || cut.size == 1);
      if (as_formula) inverse[i] = (lut.table & 1) != 0;
      if (inverse[i]) lut.table ^= 0xff;
      values[i] = as_formula ? add_formula(lut, lut.table) : add_lut(lut);
    }
    for (const Wire output : outputs_) {
      uint32_t value = values[output.gate()];
      if (output.gate() == 0) {
        value = add_lut({0, static_cast<uint8_t>(output.inverted() ? 0xff : 0)});
      } else if (inverse[output.gate()] != output.inverted()) {
        value = add_lut({1, static_cast<uint8_t>(~kOperand[0]), {value}, gates_[output.gate()].location});
      }
      network_.outputs.push_back(value);
    }
    return std::move(network_);
  }

  const Gates& gates_;
  const Wires& outputs_;
  Logic logic_;
  std::vector<std::vector<Cut>> cuts_;  ///< The chosen one first.
  std::vector<int> readers_;
  std::vector<float> flows_;
  LutNetwork network_;
  std::map<std::tuple<uint8_t, uint8_t, std::array<uint32_t, 3>>, uint32_t> known_;
};

}  // namespace

LutNetwork map_luts(const Gates& gates, const Wires& outputs, Logic logic) {
  return Mapper(gates, outputs, logic).run();
}

}  // namespace verilane
