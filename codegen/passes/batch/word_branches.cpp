// Hardware computes both sides of every multiplexer, and most of that is thrown away. This finds for each
// instruction the conditions without which it cannot matter, and gathers those that share one behind a
// branch.
//
// A skipped value is 0, and what is computed from it is then wrong too, but only in lanes that do not use it.
// It keeps the bounds that the builder knows, so even a wrong address lies inside its memory.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "codegen/passes/batch/word_plan.h"

namespace verilane::words {
namespace {

struct Condition {
  Value test = 0;
  bool is_set = true;

  auto operator<=>(const Condition&) const = default;
};

/// All of them hold. They are sorted.
using Conditions = std::vector<Condition>;

/// Instructions that move together.
struct Bundle {
  std::vector<Value> code;
  Conditions conditions;  ///< Unless they hold, it may be skipped.
  uint32_t cost = 0;
  std::vector<Value> followers;
  uint32_t waits = 0;  ///< For so many others.
};

/// Makes the bundles. Each has the number of one of its instructions, and the other numbers are left empty.
class Bundler {
 public:
  explicit Bundler(const std::vector<Instruction>& code) : code_(code) {
    std::iota(owners_.begin(), owners_.end(), 0);
    for (const Instruction& instruction : code)
      for (const Value operand : instruction.operands) ++readers_[operand];
  }

  std::vector<Bundle> run() {
    for (Value i = code_.size(); i-- > 0;) {
      const Instruction& instruction = code_[i];
      if (instruction.kind == Kind::Part) owners_[i] = instruction.operands[0];
      const Conditions own = needs_[i].value_or(Conditions());
      pass_needs(instruction, own);
      if (instruction.kind == Kind::Commit) {
        bundle_commit(i);
      } else if (instruction.kind == Kind::Write) {
        bundles_[i].conditions = with({}, instruction.operands[0], true);
      } else {
        bundles_[i].conditions = own;
      }
    }
    link();
    return std::move(bundles_);
  }

 private:
  [[nodiscard]] Condition condition(Value test, bool is_set) const {
    return code_[test].kind == Kind::Not ? Condition{code_[test].operands[0], !is_set}
                                         : Condition{test, is_set};
  }

  /// Adds a condition, and those that follow from it.
  [[nodiscard]] Conditions with(Conditions all, Value test, bool is_set) const {
    constexpr size_t kMostConditions = 24;
    for (Conditions more = {condition(test, is_set)}; !more.empty() && all.size() < kMostConditions;) {
      const Condition next = more.back();
      more.pop_back();
      const auto place = std::ranges::lower_bound(all, next);
      if (place != all.end() && *place == next) continue;
      all.insert(place, next);
      if (code_[next.test].kind == (next.is_set ? Kind::And : Kind::Or))
        for (const Value operand : code_[next.test].operands) more.push_back(condition(operand, next.is_set));
    }
    return all;
  }

  void need(Value value, const Conditions& conditions) {
    std::optional<Conditions>& known = needs_[value];
    if (!known) known = conditions;
    std::erase_if(*known, [&](Condition each) { return !std::ranges::binary_search(conditions, each); });
  }

  void pass_needs(const Instruction& instruction, const Conditions& own) {
    const std::vector<Value>& operands = instruction.operands;
    if (instruction.kind == Kind::Select || instruction.kind == Kind::Write) {
      need(operands[0], own);
      for (size_t i = 1; i < operands.size(); ++i)
        need(operands[i], with(own, operands[0], i == 1 || instruction.kind == Kind::Write));
    } else if (instruction.kind == Kind::And && instruction.is_mask) {
      // The test is the operand that is more likely to be at hand anyway.
      const auto rank = [&](Value operand) {
        const Value test = condition(operand, true).test;
        return code_[test].kind == Kind::State ? UINT32_MAX : std::max(readers_[test], readers_[operand]);
      };
      const size_t test = rank(operands[0]) >= rank(operands[1]) ? 0 : 1;
      need(operands[test], own);
      need(operands[1 - test], with(own, operands[test], true));
    } else {
      for (const Value operand : operands) need(operand, own);
    }
  }

  /// A multiplexer that keeps a field's old value unless a condition holds.
  struct Hold {
    Condition changes;
    std::optional<Value> to;
    std::vector<Value> code;
  };

  [[nodiscard]] std::optional<Hold> find_hold(Value value, uint32_t field) const {
    const auto is_old = [&](Value each) { return code_[each].kind == Kind::State && code_[each].n == field; };
    const auto is_own_and = [&](Value each) { return code_[each].kind == Kind::And && readers_[each] == 1; };
    const Kind kind = code_[value].kind;
    const std::vector<Value>& operands = code_[value].operands;
    for (size_t side = 0; side < 2 && readers_[value] == 1; ++side) {
      if (kind == Kind::Select && is_old(operands[1 + side]))
        return Hold{condition(operands[0], side == 1), operands[2 - side], {value}};
      if (!code_[value].is_mask || (kind != Kind::And && kind != Kind::Or)) continue;
      const auto [kept, taken] = std::pair(operands[side], operands[1 - side]);
      if (is_old(kept)) return Hold{condition(taken, kind == Kind::Or), std::nullopt, {value}};
      if (kind != Kind::Or || !is_own_and(kept) || !is_own_and(taken)) continue;
      for (size_t i = 0; i < 4; ++i) {
        const Condition changes = condition(code_[taken].operands[i / 2], true);
        if (is_old(code_[kept].operands[i % 2]) &&
            condition(code_[kept].operands[1 - i % 2], false) == changes)
          return Hold{changes, code_[taken].operands[1 - i / 2], {value, kept, taken}};
      }
    }
    return std::nullopt;
  }

  /// Notes the fields that must then be committed after `field`, unless that may close a circle of them.
  bool take_reads(const Hold& hold, uint32_t field) {
    constexpr size_t kMostFollowed = 64;
    std::vector<uint32_t> read;
    for (const Value part : hold.code)
      for (const Value operand : code_[part].operands)
        if (code_[operand].kind == Kind::State && code_[operand].n != field) read.push_back(code_[operand].n);
    std::vector<uint32_t> later = read;
    for (size_t i = 0; i < later.size(); ++i) {
      if (later[i] == field || i == kMostFollowed) return false;
      std::ranges::copy(later_fields_[later[i]], std::back_inserter(later));
    }
    std::ranges::copy(read, std::back_inserter(later_fields_[field]));
    return true;
  }

  /// A commit that would change nothing may be skipped, along with the multiplexers that say so.
  void bundle_commit(Value commit) {
    constexpr int kDeepestHold = 3;
    Conditions& conditions = bundles_[commit].conditions;
    std::optional<Value> value = code_[commit].operands[0];
    for (int depth = 0; depth < kDeepestHold && value; ++depth) {
      const std::optional<Hold> hold = find_hold(*value, code_[commit].n);
      if (!hold || !take_reads(*hold, code_[commit].n)) break;
      for (const Value part : hold->code) owners_[part] = commit;
      need(hold->changes.test, conditions);
      conditions = with(conditions, hold->changes.test, hold->changes.is_set);
      value = hold->to;
    }
  }

  void link() {
    const auto order = [&](Value before, Value after) {
      if (owners_[before] == owners_[after] || code_[before].kind <= Kind::State) return;
      bundles_[owners_[before]].followers.push_back(owners_[after]);
      ++bundles_[owners_[after]].waits;
    };
    std::map<uint32_t, std::vector<Value>> field_readers;
    std::map<uint32_t, std::vector<Value>> column_users;  // Since its last write, and that.
    std::optional<Value> last_effect;
    for (Value i = 0; i < code_.size(); ++i) {
      const Instruction& instruction = code_[i];
      if (instruction.kind <= Kind::State) continue;
      bundles_[owners_[i]].code.push_back(i);
      bundles_[owners_[i]].cost += instruction.kind == Kind::Not      ? 0
                                   : instruction.kind == Kind::Select ? 2
                                                                      : cost_of(instruction);
      for (const Value operand : instruction.operands) {
        order(operand, i);
        if (code_[operand].kind == Kind::State) field_readers[code_[operand].n].push_back(i);
      }
      if (instruction.kind == Kind::Commit) {
        for (const Value reader : field_readers[instruction.n]) order(reader, i);
      } else if (instruction.kind == Kind::Write) {
        for (const Value user : std::exchange(column_users[instruction.n], {i})) order(user, i);
      } else if (instruction.kind == Kind::Read) {
        column_users[instruction.n].push_back(i);
      } else if (has_effect(instruction.kind)) {
        order(std::exchange(last_effect, i).value_or(i), i);
      }
    }
  }

  const std::vector<Instruction>& code_;
  std::vector<Bundle> bundles_{code_.size()};
  std::vector<Value> owners_ = std::vector<Value>(code_.size());
  std::vector<uint32_t> readers_ = std::vector<uint32_t>(code_.size());
  std::vector<std::optional<Conditions>> needs_{code_.size()};  ///< What holds wherever a value is used.
  std::map<uint32_t, std::vector<uint32_t>> later_fields_;
};

/// For each mask, a guess at the share of cycles in which it is set.
std::vector<double> guess_chances(const std::vector<Instruction>& code) {
  std::vector<double> chances;
  for (const auto& instruction : code) {
    const auto of = [&](size_t operand) { return chances[instruction.operands[operand]]; };
    switch (instruction.kind) {
      case Kind::Not: chances.push_back(1 - of(0)); break;
      case Kind::And: chances.push_back(of(0) * of(1)); break;
      case Kind::Or: chances.push_back(1 - (1 - of(0)) * (1 - of(1))); break;
      case Kind::Equal: chances.push_back(0.15); break;
      case Kind::State: chances.push_back(0.3); break;
      default: chances.push_back(0.5);
    }
  }
  return chances;
}

/// A list scheduler. It puts off what a branch could skip until nothing else is ready, so that branches are
/// few and long.
class BranchOrder {
 public:
  BranchOrder(Plan& plan, size_t longest, uint32_t least_saving)
      : plan_(plan), longest_(longest), least_saving_(least_saving) {}

  void run() {
    std::vector<Value> all;
    for (Value i = 0; i < old_.size(); ++i) {
      if (old_[i].kind <= Kind::State) append(i);
      if (!bundles_[i].code.empty()) all.push_back(i);
    }
    place(all, {});
  }

 private:
  static constexpr Value kUnplaced = UINT32_MAX;

  /// The bundles of one branch, or of the whole cycle.
  struct Scope {
    std::set<Value> left;
    std::map<Condition, uint64_t> costs;  ///< Of those left that could be skipped.
    std::set<Value> plain;                ///< Those that are ready, and for which no branch would pay.
    std::set<Value> skippable;            ///< The others that are ready.
    std::map<Condition, std::set<Value>> ready;
  };

  void append(Value old) {
    placed_[old] = plan_.code.size();
    Instruction& instruction = plan_.code.emplace_back(old_[old]);
    for (Value& operand : instruction.operands) operand = placed_[operand];
    if (instruction.kind == Kind::Commit) is_committed_[instruction.n] = true;
  }

  [[nodiscard]] double saving(Condition condition, double cost) const {
    return cost * (condition.is_set ? 1 - chances_[condition.test] : chances_[condition.test]);
  }

  void note_ready(Scope& scope, Value bundle) const {
    bool may_pay = false;
    for (const Condition condition : bundles_[bundle].conditions) {
      if (saving(condition, scope.costs[condition]) < least_saving_ ||
          std::ranges::count(open_, condition) != 0)
        continue;
      scope.ready[condition].insert(bundle);
      may_pay = true;
    }
    (may_pay ? scope.skippable : scope.plain).insert(bundle);
  }

  /// Places bundles that wait only for each other.
  void place(const std::vector<Value>& bundles, std::optional<Condition> condition) {
    const size_t branch = plan_.branches.size();
    if (condition) {
      plan_.branches.push_back(
          {placed_[condition->test], condition->is_set, static_cast<uint32_t>(plan_.code.size())});
      open_.push_back(*condition);
    }
    Scope scope{{bundles.begin(), bundles.end()}};
    for (const Value bundle : bundles)
      for (const Condition each : bundles_[bundle].conditions) scope.costs[each] += bundles_[bundle].cost;
    for (const Value bundle : bundles)
      if (bundles_[bundle].waits == 0) note_ready(scope, bundle);
    while (!scope.left.empty()) retire(scope, place_next(scope));
    if (!condition) return;
    plan_.branches[branch].end = plan_.code.size();
    open_.pop_back();
  }

  std::vector<Value> place_next(Scope& scope) {
    if (scope.plain.empty()) {
      if (const auto [condition, bundles] = best_branch(scope); !bundles.empty()) {
        place(bundles, condition);
        return bundles;
      }
    }
    const Value bundle = *(scope.plain.empty() ? scope.skippable : scope.plain).begin();
    for (const Value old : bundles_[bundle].code) append(old);
    for (const Value follower : bundles_[bundle].followers) --bundles_[follower].waits;
    return {bundle};
  }

  void retire(Scope& scope, const std::vector<Value>& bundles) const {
    for (const Value bundle : bundles) {
      for (std::set<Value>* set : {&scope.left, &scope.plain, &scope.skippable}) set->erase(bundle);
      for (const Condition condition : bundles_[bundle].conditions) {
        scope.costs[condition] -= bundles_[bundle].cost;
        scope.ready[condition].erase(bundle);
      }
    }
    for (const Value bundle : bundles)
      for (const Value follower : bundles_[bundle].followers)
        if (bundles_[follower].waits == 0 && scope.left.contains(follower)) note_ready(scope, follower);
  }

  /// Of the conditions of the first few that are ready, the one that would leave least for a second branch.
  std::pair<Condition, std::vector<Value>> best_branch(Scope& scope) const {
    constexpr size_t kMostTried = 32;
    constexpr double kSavingForWhole =
        500;  // A branch that saves this much is as good as one that leaves nothing.
    std::pair<Condition, std::vector<Value>> best;
    double best_score = 0;
    std::set<Condition> tried;
    size_t looked = 0;
    for (const Value first : scope.skippable) {
      if (tried.size() >= kMostTried || ++looked > 8 * kMostTried) break;
      for (const Condition condition : bundles_[first].conditions) {
        const Instruction& test = old_[condition.test];
        if (placed_[condition.test] == kUnplaced || (test.kind == Kind::State && is_committed_[test.n]) ||
            !scope.ready[condition].contains(first) || !tried.insert(condition).second)
          continue;
        std::vector<Value> bundles = reach(scope, condition);
        double cost = 0;
        for (const Value bundle : bundles) cost += bundles_[bundle].cost;
        const double share = cost / static_cast<double>(scope.costs[condition]);
        const double score = share + saving(condition, cost) / kSavingForWhole;
        if (saving(condition, cost) < least_saving_ || score <= best_score) continue;
        best_score = score;
        best = {condition, std::move(bundles)};
      }
    }
    return best;
  }

  /// The bundles that a branch could take now.
  [[nodiscard]] std::vector<Value> reach(Scope& scope, Condition condition) const {
    std::vector<Value> taken;
    for (const Value bundle : scope.ready[condition]) {
      if (taken.size() == longest_) break;
      taken.push_back(bundle);
    }
    std::map<Value, uint32_t> served;
    for (size_t i = 0; i < taken.size(); ++i)
      for (const Value follower : bundles_[taken[i]].followers)
        if (taken.size() < longest_ && std::ranges::binary_search(bundles_[follower].conditions, condition) &&
            ++served[follower] == bundles_[follower].waits && scope.left.contains(follower))
          taken.push_back(follower);
    return taken;
  }

  Plan& plan_;
  const size_t longest_;
  const uint32_t least_saving_;
  const std::vector<Instruction> old_ = std::exchange(plan_.code, {});
  std::vector<Bundle> bundles_ = Bundler(old_).run();
  const std::vector<double> chances_ = guess_chances(old_);
  std::vector<Value> placed_ = std::vector<Value>(old_.size(), kUnplaced);
  std::vector<bool> is_committed_ = std::vector<bool>(plan_.fields.size());
  std::vector<Condition> open_;
};

}  // namespace

void add_branches(Plan& plan, size_t longest) {
  // The instructions that a branch must be expected to save. A vector seldom has all its lanes agree.
  const uint32_t least_saving = plan.together == 1 ? 4 : 30;
  BranchOrder(plan, longest, least_saving).run();
}

}  // namespace verilane::words
