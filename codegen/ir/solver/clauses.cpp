#include <algorithm>
#include <queue>

#include "codegen/ir/solver/formula.h"

namespace verilane::solver {
namespace {

class ClauseLearner {
 public:
  ClauseLearner(const Formula& formula, vl::RandomStream& random)
      : variables_(formula.gates.size()), watchers_(2 * formula.gates.size()) {
    require({kTrue});
    for (uint32_t i = 1; i < variables_.size(); ++i) {
      const auto [kind, a, b] = formula.gates[i];
      const Literal own = 2 * i;
      if (kind == Gate::Input) {
        variables_[i].activity = 1e-12 * (1.0 + random.next());
        variables_[i].last = random.next() & 1;
      } else if (kind == Gate::And) {
        for (const Word& clause : {Word{own ^ 1, a}, {own ^ 1, b}, {own, a ^ 1, b ^ 1}}) require(clause);
      } else {
        for (uint32_t signs = 0; signs < 4; ++signs)
          require({own ^ (signs & 1) ^ signs / 2 ^ 1, a ^ (signs & 1), b ^ signs / 2});
      }
    }
    for (const Literal root : formula.roots) require({root});
    refill();
  }

  void require(const Word& clause) {
    if (clause.size() > 1) return void(watch(clause));
    is_void_ |= value_of(clause[0]) == 0;
    if (value_of(clause[0]) == kOpen) assign(clause[0], kNoClause);
  }

  bool run() {
    constexpr uint64_t kMostVisits = uint64_t{1} << 26;
    for (uint64_t conflicts = 0, restart = 100; !is_void_;) {
      if (visits_ > kMostVisits) throw TooHard();
      const uint32_t conflict = propagate();
      if (conflict == kNoClause && !decide()) return true;
      if (conflict == kNoClause) continue;
      if (starts_.empty()) break;
      learn(conflict);
      if (++conflicts < restart) continue;
      restart += 100 + restart / 8;
      undo(0);
    }
    return false;
  }

  [[nodiscard]] uint8_t value_of(Literal literal) const {
    const uint8_t value = variables_[literal / 2].value;
    return value == kOpen ? kOpen : value ^ (literal & 1);
  }

 private:
  static constexpr uint32_t kNoClause = UINT32_MAX;

  struct Variable {
    uint8_t value = kOpen;
    uint8_t last = 0;
    bool is_seen = false;
    bool is_queued = false;  ///< With its present activity.
    uint32_t level = 0;
    uint32_t reason = kNoClause;
    double activity = 0;
  };

  uint32_t watch(const Word& clause) {
    for (const Literal literal : {clause[0], clause[1]}) watchers_[literal].push_back(clauses_.size());
    clauses_.push_back(clause);
    return clauses_.size() - 1;
  }

  void assign(Literal literal, uint32_t reason) {
    Variable& variable = variables_[literal / 2];
    variable.last = variable.value = (literal & 1) ^ 1;
    variable.level = starts_.size();
    variable.reason = reason;
    trail_.push_back(literal);
  }

  void enqueue(uint32_t index) {
    if (!variables_[index].is_queued) queue_.emplace(variables_[index].activity, index);
    variables_[index].is_queued = true;
  }

  void refill() {
    queue_ = {};
    for (uint32_t i = 0; i < variables_.size(); ++i) {
      variables_[i].is_queued = false;
      enqueue(i);
    }
  }

  bool decide() {
    for (; !queue_.empty(); queue_.pop()) {
      const uint32_t index = queue_.top().second;
      if (variables_[index].value != kOpen) {
        variables_[index].is_queued = false;
        continue;
      }
      starts_.push_back(trail_.size());
      assign(2 * index + (variables_[index].last ^ 1), kNoClause);
      return true;
    }
    return false;
  }

  /// Returns a clause that has become false, if any has.
  uint32_t propagate() {
    while (done_ < trail_.size()) {
      const Literal lost = trail_[done_++] ^ 1;
      std::vector<uint32_t>& list = watchers_[lost];
      for (size_t i = 0; i < list.size(); ++visits_) {
        Word& clause = clauses_[list[i]];
        if (clause[0] == lost) std::swap(clause[0], clause[1]);
        const auto other = value_of(clause[0]) == 1
                               ? clause.end()
                               : std::find_if(clause.begin() + 2, clause.end(),
                                              [&](Literal each) { return value_of(each) != 0; });
        if (other != clause.end()) {
          std::swap(clause[1], *other);
          watchers_[clause[1]].push_back(list[i]);
          list[i] = list.back();
          list.pop_back();
          continue;
        }
        if (value_of(clause[0]) == 0) return list[i];
        if (value_of(clause[0]) == kOpen) assign(clause[0], list[i]);
        ++i;
      }
    }
    return kNoClause;
  }

  void undo(size_t level) {
    if (level >= starts_.size()) return;
    for (; trail_.size() > starts_[level]; trail_.pop_back()) {
      variables_[trail_.back() / 2].value = kOpen;
      enqueue(trail_.back() / 2);
    }
    starts_.resize(level);
    done_ = trail_.size();
  }

  /// Resolves as far as the first unique implication point.
  void learn(uint32_t conflict) {
    Word clause = {kFalse};
    size_t at = trail_.size();
    for (uint32_t open = 0; at == trail_.size() || open > 0; --open) {
      for (const Literal literal : std::span(clauses_[conflict]).subspan(at == trail_.size() ? 0 : 1)) {
        Variable& variable = variables_[literal / 2];
        if (variable.is_seen || variable.level == 0) continue;
        variable.is_seen = true;
        variable.is_queued = false;
        variable.activity += bump_;
        variable.level == starts_.size() ? void(++open) : clause.push_back(literal);
      }
      while (!variables_[trail_[--at] / 2].is_seen) continue;
      variables_[trail_[at] / 2].is_seen = false;
      conflict = variables_[trail_[at] / 2].reason;
    }
    clause[0] = trail_[at] ^ 1;
    for (const Literal literal : clause) variables_[literal / 2].is_seen = false;
    std::ranges::stable_sort(clause, std::greater(),
                             [&](Literal each) { return variables_[each / 2].level; });
    undo(clause.size() > 1 ? variables_[clause[1] / 2].level : 0);
    assign(clause[0], clause.size() > 1 ? watch(clause) : kNoClause);
    bump_ *= 1.05;
    if (bump_ < 1e20) return;
    for (Variable& variable : variables_) variable.activity /= bump_;
    bump_ = 1;
    refill();
  }

  std::vector<Variable> variables_;
  std::vector<Word> clauses_;  ///< The first two literals are watched, and the first is the one implied.
  std::vector<std::vector<uint32_t>> watchers_;
  std::priority_queue<std::pair<double, uint32_t>> queue_;
  Word trail_;
  std::vector<size_t> starts_;  ///< Of each level in the trail.
  size_t done_ = 0;
  double bump_ = 1;
  uint64_t visits_ = 0;
  bool is_void_ = false;
};

}  // namespace

bool satisfy(const Formula& formula, Values& values, vl::RandomStream& random) {
  ClauseLearner learner(formula, random);
  for (uint32_t i = 1; i < values.size(); ++i)
    if (values[i] != kOpen) learner.require({2 * i + (values[i] ^ 1)});
  if (!learner.run()) return false;
  for (uint32_t i = 1; i < values.size(); ++i) values[i] = learner.value_of(2 * i);
  return true;
}

}  // namespace verilane::solver
