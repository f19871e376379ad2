#include <algorithm>

#include "codegen/ir/solver/formula.h"

namespace verilane::solver {

class Diagram::Maker {
 public:
  /// Building has passed the bounds.
  struct Overgrown : std::exception {};
  enum Operation : uint32_t { And = 1, Or, Xor };

  uint32_t branch(uint32_t level, uint32_t low, uint32_t high) {
    constexpr size_t kMostBranches = 1 << 19;
    if (low == high) return low;
    if (2 * branches_.size() > table_.size()) grow();
    uint32_t& entry = entry_of({level, low, high});
    if (entry != 0) return entry;
    if (branches_.size() == kMostBranches) throw Overgrown();
    branches_.push_back({level, low, high});
    return entry = branches_.size() - 1;
  }

  uint32_t apply(Operation operation, uint32_t a, uint32_t b) {
    constexpr uint64_t kMostSteps = 1 << 21;
    if (a > b) std::swap(a, b);
    if (a == b) return operation == Xor ? 0 : a;
    if (a == 0) return operation == And ? 0 : b;
    if (a == 1 && operation != Xor) return operation == And ? b : 1;
    const Branch key = {operation, a, b};
    if (const auto& [last, result] = results_[hash(key) % results_.size()]; last == key) return result;
    if (++steps_ > kMostSteps) throw Overgrown();
    const uint32_t level = std::min(branches_[a].level, branches_[b].level);
    const Branch x = branches_[a].level == level ? branches_[a] : Branch{level, a, a};
    const Branch y = branches_[b].level == level ? branches_[b] : Branch{level, b, b};
    const uint32_t low = apply(operation, x.low, y.low);
    const uint32_t result = branch(level, low, apply(operation, x.high, y.high));
    results_[hash(key) % results_.size()] = {key, result};
    return result;
  }

  Diagram build(const Formula& formula, const std::vector<uint32_t>& inputs) {
    std::vector<uint32_t> made(formula.gates.size());
    for (uint32_t level = 0; level < inputs.size(); ++level) made[inputs[level]] = branch(level, 0, 1);
    const auto of = [&](Literal literal) { return apply(Xor, literal & 1, made[literal / 2]); };
    uint32_t all = 1;
    size_t next = 1;
    for (const Literal root : formula.roots) {
      for (; next <= root / 2; ++next)
        if (const Gate& gate = formula.gates[next]; gate.kind != Gate::Input)
          made[next] = apply(gate.kind == Gate::And ? And : Xor, of(gate.a), of(gate.b));
      all = apply(And, all, of(root));
      if (all == 0) break;
    }
    return take(inputs, all);
  }

  /// Leaves out what the root does not reach.
  [[nodiscard]] Diagram take(const std::vector<uint32_t>& inputs, uint32_t root) const {
    std::vector<uint32_t> moved(branches_.size());
    moved[root] = 1;
    for (uint32_t i = root; i > 1; --i)
      if (moved[i] != 0) moved[branches_[i].low] = moved[branches_[i].high] = 1;
    moved[0] = 0;
    moved[1] = 1;
    Diagram diagram;
    diagram.inputs_ = inputs;
    diagram.branches_.resize(2);
    for (uint32_t i = 2; i <= root; ++i) {
      if (moved[i] == 0) continue;
      moved[i] = diagram.branches_.size();
      diagram.branches_.push_back({branches_[i].level, moved[branches_[i].low], moved[branches_[i].high]});
    }
    diagram.root_ = moved[root];
    return diagram;
  }

 private:
  static size_t hash(const Branch& key) {
    return (key.level * 0x9e3779b97f4a7c15 + key.low * 0xbf58476d1ce4e5b9 + key.high * 0x94d049bb133111eb) >>
           32;
  }

  uint32_t& entry_of(const Branch& key) {
    size_t at = hash(key) & (table_.size() - 1);
    while (table_[at] != 0 && branches_[table_[at]] != key) at = (at + 1) & (table_.size() - 1);
    return table_[at];
  }

  void grow() {
    table_.assign(4 * table_.size(), 0);
    results_.assign(table_.size() / 4, {});
    for (uint32_t i = 2; i < branches_.size(); ++i) entry_of(branches_[i]) = i;
  }

  std::vector<Branch> branches_ = std::vector<Branch>(2);
  std::vector<uint32_t> table_ = std::vector<uint32_t>(512);
  std::vector<std::pair<Branch, uint32_t>> results_ = decltype(results_)(128);
  uint64_t steps_ = 0;
};

std::optional<Diagram> Diagram::of(const Formula& formula) {
  constexpr size_t kMostLevels = 4096;  // Building recurses this deep.
  std::vector<uint32_t> in_turn;
  for (uint32_t i = 1; i < formula.gates.size(); ++i)
    if (formula.gates[i].kind == Gate::Input) in_turn.push_back(i);
  if (in_turn.size() > kMostLevels) return std::nullopt;
  // Sums and comparisons of wide words need their bits side by side. Many narrow ones do better in turn.
  std::vector<uint32_t> side_by_side = in_turn;
  std::ranges::stable_sort(side_by_side, std::greater(), [&](uint32_t i) { return formula.gates[i].a; });
  for (const std::vector<uint32_t>* order : {&side_by_side, &in_turn}) {
    try {
      return Maker().build(formula, *order);
    } catch (const Maker::Overgrown&) {
      continue;
    }
  }
  return std::nullopt;
}

std::optional<Diagram> Diagram::projected(const Values& given, const std::vector<bool>& is_shown) const {
  Maker maker;
  std::vector<uint32_t> made = {0, 1};
  try {
    for (const auto& [level, low, high] : std::span(branches_).subspan(2)) {
      const uint32_t input = inputs_[level];
      made.push_back(given[input] != kOpen ? made[given[input] == 1 ? high : low]
                     : is_shown[input]     ? maker.branch(level, made[low], made[high])
                                           : maker.apply(Maker::Or, made[low], made[high]));
    }
  } catch (const Maker::Overgrown&) {
    return std::nullopt;
  }
  return maker.take(inputs_, made[root_]);
}

std::vector<long double> Diagram::shares(const Values& given) const {
  std::vector<long double> all = {0, 1};
  all.reserve(branches_.size());
  for (const auto& [level, low, high] : std::span(branches_).subspan(2)) {
    const uint8_t value = given[inputs_[level]];
    all.push_back(value == kOpen ? (all[low] + all[high]) / 2 : all[value == 1 ? high : low]);
  }
  return all;
}

bool Diagram::draw(Values& values, vl::RandomStream& random) const {
  const std::vector<long double> all = shares(values);
  if (all[root_] == 0) return false;
  for (uint32_t at = root_; at > 1;) {
    const auto& [level, low, high] = branches_[at];
    uint8_t& value = values[inputs_[level]];
    if (value == kOpen) {
      const long double point = (random.next_word() >> 11) * 0x1p-53L * (all[low] + all[high]);
      value = point < all[high] ? 1 : 0;
    }
    at = value == 1 ? high : low;
  }
  return true;
}

}  // namespace verilane::solver
