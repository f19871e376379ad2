// The order of decisions is that of IEEE 1800, chapter 18: `randc` variables, soft constraints by priority,
// and then variables as `solve before` has them, where those with a `dist` come first among equals.
#include "codegen/ir/solver/solve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "codegen/ir/solver/reading.h"
#include "codegen/ir/solver/search.h"
#include "support/diagnostic.h"

namespace verilane::solver {
namespace {

constexpr uint64_t kMostRounds = 2000;
/// The bound on an array whose constraints give none.
constexpr uint32_t kUsualLength = 1024;

/// What passes from one round to the next.
struct Memory {
  uint64_t rounds = 0;
  std::vector<Assignment> fixed;      ///< For each round that still stands, with those before it.
  std::vector<Assignment> failed;     ///< Each has no solution.
  std::vector<Assignment> preferred;  ///< The last round's decisions, which stand if they can.

  explicit Memory(std::span<const uint64_t> answer) {
    if (answer.size() < kFirstValue) return;
    size_t at = answer[1];
    const auto next = [&] { return at < answer.size() ? answer[at++] : 0; };
    rounds = next();
    for (std::vector<Assignment>* list : {&fixed, &failed, &preferred})
      for (uint64_t count = next(); count > 0 && at < answer.size(); --count) {
        Assignment& assignment = list->emplace_back();
        for (uint64_t runs = next(); runs > 0 && at < answer.size(); --runs) {
          BitName name;
          for (uint32_t& part : name) part = next();
          for (uint64_t bits = next(); bits > 1; bits /= 2, ++name[4]) assignment[name] = (bits & 1) != 0;
        }
      }
  }

  /// Neighbouring bits share a word, with a 1 above them.
  void append_to(std::vector<uint64_t>& answer) const {
    answer[1] = answer.size();
    answer.push_back(rounds);
    for (const std::vector<Assignment>* list : {&fixed, &failed, &preferred}) {
      answer.push_back(list->size());
      for (const Assignment& assignment : *list) {
        const size_t runs = answer.size();
        answer.push_back(0);
        for (auto bit = assignment.begin(); bit != assignment.end(); ++answer[runs]) {
          BitName name = bit->first;
          answer.insert(answer.end(), name.begin(), name.end());
          uint64_t bits = 0;
          uint64_t top = 1;
          for (; top >> 63 == 0 && bit != assignment.end() && bit->first == name; ++bit, ++name[4], top *= 2)
            bits |= bit->second ? top : 0;
          answer.push_back(bits | top);
        }
      }
    }
  }
};

class Round {
 public:
  Round(Reading& reading, vl::RandomStream& random, Origin& suspect)
      : r_(reading), random_(random), suspect_(suspect) {}

  /// Returns whether there is a solution.
  bool run(const Memory& memory) {
    for (const Assignment& failed : memory.failed) {
      const Word literals = literals_of(failed);
      if (literals.size() != failed.size()) continue;
      Rule& rule =
          r_.rules.emplace_back(Rule{c_.equal(literals, Word(literals.size(), kTrue)) ^ 1, r_.waiter});
      for (const auto& [name, value] : failed) rule.causes |= cause_of(name);
    }
    for (const Assignment& preferred : memory.preferred) preferred_.push_back(literals_of(preferred));
    find_heights();
    divide();
    for (const Literal input : r_.pinned) pinned_parts_.insert(leader_of(input));
    for (auto& [leader, part] : parts_) {
      if ((is_pinned_ && !pinned_parts_.contains(leader)) || solve(part)) continue;  // The others can wait.
      for (const Rule* rule : part.rules) blamed |= rule->holds != kTrue && !rule->is_soft ? rule->causes : 0;
      return false;
    }
    Word all;
    for (const auto& [name, literal] : r_.random_bits) all.push_back(literal);
    return search_.draw({}, all);
  }

  [[nodiscard]] Assignment values_of(const Word& sorted_inputs) const {
    Assignment values;
    for (const auto& [name, literal] : r_.random_bits)
      if (std::ranges::binary_search(sorted_inputs, literal)) values[name] = search_.value_of(literal) == 1;
    return values;
  }

  /// Those that were made in an order and bear on a pin, and then what was preferred in parts that wait.
  [[nodiscard]] std::vector<Assignment> decisions(const Memory& memory) {
    std::vector<Assignment> all;
    for (const Word& inputs : decisions_) all.push_back(values_of(inputs));
    for (Assignment preferred : memory.preferred) {
      std::erase_if(preferred, [&](const auto& bit) {
        const auto found = r_.random_bits.find(bit.first);
        return found == r_.random_bits.end() || pinned_parts_.contains(leader_of(found->second));
      });
      if (!preferred.empty()) all.push_back(std::move(preferred));
    }
    return all;
  }

  /// Until the last round, what is not pinned is 0.
  void append_values(std::vector<uint64_t>& answer) const {
    for (const Word& bits : r_.declared)
      for (size_t i = 0; i < bits.size(); ++i) {
        if (i % 64 == 0) answer.push_back(0);
        const bool counts = !is_pinned_ || bits[i] <= kTrue || std::ranges::binary_search(r_.pinned, bits[i]);
        answer.back() |= counts ? uint64_t{search_.value_of(bits[i])} << i % 64 : 0;
      }
  }

  Causes blamed = 0;  ///< If there is no solution.

 private:
  /// Rules that share no bit with any others.
  struct Part {
    std::vector<const Rule*> rules;
    std::vector<const Cycle*> cycles;
    std::vector<const Word*> sizes;
  };

  [[nodiscard]] Word literals_of(const Assignment& assignment) const {
    Word literals;
    for (const auto& [name, value] : assignment)
      if (const auto found = r_.random_bits.find(name); found != r_.random_bits.end())
        literals.push_back(found->second ^ (value ? 0 : 1));
    return literals;
  }

  /// How long a chain of `solve before` leads from each Input. A circle ends where the passes do.
  void find_heights() {
    heights_.resize(c_.gates().size());
    for (size_t pass = 0, changes = 1; pass < r_.orders.size() && changes > 0; ++pass) {
      changes = 0;
      for (const auto& [earlier, later] : r_.orders) {
        const uint32_t height = later.empty() ? 0 : height_of(later) + 1;
        for (const Literal input : earlier)
          changes +=
              std::exchange(heights_[input / 2], std::max(heights_[input / 2], height)) < height ? 1 : 0;
      }
    }
  }

  [[nodiscard]] uint32_t height_of(const Word& inputs) const {
    uint32_t height = 0;
    for (const Literal input : inputs) height = std::max(height, heights_[input / 2]);
    return height;
  }

  uint32_t leader_of(Literal literal) {
    uint32_t gate = literal / 2;
    while (leaders_[gate] != gate) gate = leaders_[gate] = leaders_[leaders_[gate]];
    return gate;
  }

  void divide() {
    leaders_.resize(c_.gates().size());
    std::iota(leaders_.begin(), leaders_.end(), 0);
    const auto join = [&](const Word& inputs) {
      for (const Literal input : inputs) leaders_[leader_of(input)] = leader_of(inputs[0]);
      return inputs.empty() ? kFalse : inputs[0];
    };
    std::vector<std::pair<Literal, const Rule*>> rules;
    for (const Rule& rule : r_.rules) {
      Word all = rule.subject;
      all.push_back(rule.holds);
      if (!rule.choices.empty()) all.push_back(rule.guard);
      rules.emplace_back(join(c_.support(all)), &rule);
    }
    for (const Cycle& cycle : r_.cycles) join(c_.support(cycle.bits));
    for (const Word& size : r_.sizes) join(c_.support(size));
    for (const auto& [input, rule] : rules) parts_[leader_of(input)].rules.push_back(rule);
    for (const Cycle& cycle : r_.cycles) parts_[leader_of(cycle.bits[0])].cycles.push_back(&cycle);
    for (const Word& size : r_.sizes) parts_[leader_of(size[0])].sizes.push_back(&size);
  }

  [[nodiscard]] Word open_among(Word inputs) const {
    std::erase_if(inputs, [&](Literal input) { return search_.value_of(input) != kOpen; });
    return inputs;
  }

  bool demand_if_possible(Literal literal) {
    demand_.push_back(literal);
    if (search_.is_possible(demand_)) return true;
    demand_.pop_back();
    return false;
  }

  /// Returns whether some solution has all these literals of Inputs true. They then stay so.
  bool try_values(const Word& literals) {
    Word decided;
    const bool agree = std::ranges::all_of(literals, [&](Literal literal) {
      if (search_.value_of(literal) == kOpen) search_.decide(decided.emplace_back(literal));
      return search_.value_of(literal) == 1;
    });
    if (agree && search_.is_possible(demand_)) return true;
    for (const Literal literal : decided) search_.reopen(literal);
    return false;
  }

  void draw_first(const Word& inputs) {
    const Word open = open_among(inputs);
    if (!open.empty()) search_.draw(demand_, open);
    if (is_pinned_ && !inputs.empty()) decisions_.push_back(inputs);
  }

  bool solve(const Part& part) {
    demand_.clear();
    Word everything;
    std::vector<const Rule*> weighted;
    for (const Rule* rule : part.rules) {
      if (!rule->is_soft) demand_.push_back(rule->holds);
      if (!rule->choices.empty()) weighted.push_back(rule);
      everything.push_back(rule->holds);
      everything.insert(everything.end(), rule->subject.begin(), rule->subject.end());
    }
    if (!part.rules.empty()) suspect_ = part.rules.back()->origin;
    const bool is_plain =
        demand_.size() == part.rules.size() && weighted.empty() && part.cycles.empty() && part.sizes.empty();
    for (const Cycle* cycle : part.cycles)
      everything.insert(everything.end(), cycle->bits.begin(), cycle->bits.end());
    for (const Word* size : part.sizes) everything.insert(everything.end(), size->begin(), size->end());
    const Word inputs = c_.support(everything);
    if (is_plain && height_of(inputs) == 0) return search_.draw(demand_, inputs);
    if (!search_.is_possible(demand_)) return false;

    for (const Cycle* cycle : part.cycles) demand_if_possible(cycle->is_new);
    bool keeps_all = true;
    for (size_t i = part.rules.size(); i-- > 0;) {
      const Rule* rule = part.rules[i];
      if (!rule->is_soft || demand_if_possible(rule->holds)) continue;
      keeps_all = false;
      std::erase(weighted, rule);
    }
    for (const Word* size : part.sizes) bound(*size);
    if (keeps_all) keep_preferred(inputs);
    for (const Cycle* cycle : part.cycles) draw_first(c_.support(cycle->bits));
    rank(weighted);
    for (uint32_t height = height_of(inputs) + 1; height-- > 0;) {
      for (const Rule* rule : weighted)
        if (height_of(rule->reads) == height) draw_with_rivals(rule->reads);
      Word equals;
      std::ranges::copy_if(inputs, std::back_inserter(equals),
                           [&](Literal input) { return heights_[input / 2] == height; });
      if (height > 0) draw_first(equals);
    }
    return search_.draw(demand_, open_among(inputs));
  }

  void bound(const Word& size) {
    const auto exceeds = [&](uint32_t length) {
      return c_.less(Circuit::constant(Bits(size.size(), length)), size, false);
    };
    if (!demand_if_possible(exceeds(kLongestArray))) return;
    demand_.pop_back();
    uint32_t length = kUsualLength;
    while (length <= kLongestArray && !demand_if_possible(exceeds(length) ^ 1)) length *= 2;
  }

  /// Hard before soft, and later before earlier.
  [[nodiscard]] static bool outranks(const Rule* a, const Rule* b) {
    return a->is_soft != b->is_soft ? b->is_soft : a > b;
  }

  /// Puts each `dist` in its turn.
  void rank(std::vector<const Rule*>& weighted) {
    std::ranges::stable_sort(weighted, {},
                             [](const Rule* rule) { return std::pair(rule->is_soft, rule->guard != kTrue); });
    waiting_.clear();
    for (const Rule* rule : weighted)
      for (const Literal input : rule->reads) waiting_[input].push_back(rule);
  }

  /// Of the `dist`s on these Inputs, the first in rank whose guard holds gives the weights.
  void draw_with_rivals(const Word& inputs) {
    std::vector<const Rule*> rivals;
    for (const Literal input : inputs)
      if (const auto entry = waiting_.extract(input))
        rivals.insert(rivals.end(), entry.mapped().begin(), entry.mapped().end());
    std::ranges::sort(rivals, outranks);
    rivals.erase(std::unique(rivals.begin(), rivals.end()), rivals.end());
    for (const Rule* rule : rivals) {
      const Word guard = c_.support({&rule->guard, 1});
      for (const Literal input : guard) draw_with_rivals({input});
      draw_first(guard);
    }
    for (const Rule* rule : rivals) draw_by_weight(*rule);
  }

  void keep_preferred(const Word& inputs) {
    for (Word literals : preferred_) {
      std::erase_if(literals,
                    [&](Literal literal) { return !std::ranges::binary_search(inputs, literal & ~1U); });
      if (!literals.empty() && !try_values(literals)) return;
    }
  }

  /// An index, with a chance in proportion to its weight.
  size_t pick(const std::vector<long double>& weights) {
    long double point =
        (random_.next_word() >> 11) * 0x1p-53L * std::accumulate(weights.begin(), weights.end(), 0.0L);
    size_t index = 0;
    for (size_t i = 0; i < weights.size(); ++i) {
      if (weights[i] > 0 && point >= 0) index = i;
      point -= weights[i];
    }
    return index;
  }

  Bits value_in(const Choice& choice) {
    const Bits span = choice.high - choice.low;
    for (std::vector<uint64_t> words(span.words().size());;) {
      for (uint64_t& word : words) word = random_.next_word();
      const Bits offset =
          Bits::from_words(span.width(), words) & Bits::ones(span.significant_bits()).resized(span.width());
      if (!(span < offset)) return choice.low + offset;
    }
  }

  /// Each value that some solution has keeps its weight. Trying is cheaper than counting, so it comes first.
  void draw_by_weight(const Rule& rule) {
    constexpr int kTries = 16;
    const Word open = open_among(c_.support(rule.subject));
    if (rule.guard != kTrue && !search_.is_possible({rule.guard})) return;
    if (is_pinned_) decisions_.push_back(rule.reads);
    if (open.empty()) return;
    std::vector<long double> weights;
    for (const Choice& choice : rule.choices) weights.push_back(choice.weight * choice.size);
    for (int i = 0; i < kTries; ++i) {
      Word literals = Circuit::constant(value_in(rule.choices[pick(weights)]));
      for (size_t bit = 0; bit < literals.size(); ++bit) literals[bit] ^= rule.subject[bit] ^ 1;
      if (try_values(literals)) return;
    }
    const auto taking = [&](size_t i) {
      Word demand = demand_;
      demand.push_back(rule.choices[i].is_taken);
      return demand;
    };
    for (size_t i = 0; i < weights.size(); ++i) {
      const std::optional<long double> share = search_.share(taking(i), open);
      if (share) weights[i] = std::ldexp(rule.choices[i].weight * *share, static_cast<int>(open.size()));
      if (!share && !search_.is_possible(taking(i))) weights[i] = 0;
    }
    search_.draw(taking(pick(weights)), open);
  }

  Reading& r_;
  Circuit& c_ = r_.circuit;
  vl::RandomStream& random_;
  Origin& suspect_;
  Search search_{c_, random_};
  std::vector<uint32_t> heights_;
  std::vector<uint32_t> leaders_;
  std::map<uint32_t, Part> parts_;
  std::vector<Word> preferred_;
  std::map<Literal, std::vector<const Rule*>> waiting_;  ///< The `dist`s on each Input, until its turn.
  std::vector<Word> decisions_;
  std::set<uint32_t> pinned_parts_ = {0};
  const bool is_pinned_ = !r_.pinned.empty();
  Word demand_;  ///< Of the part in hand.
};

std::vector<uint64_t> answer_to(std::span<const Node> problem, Memory& memory, vl::RandomStream random,
                                Origin& suspect) {
  while (true) {
    Reading reading(problem, memory.fixed.empty() ? Assignment() : memory.fixed.back());
    if (memory.rounds++ == 0) memory.preferred = reading.preferred;
    Round round(reading, random, suspect);
    if (round.run(memory)) {
      std::vector<uint64_t> answer = {
          static_cast<uint64_t>(reading.pinned.empty() ? Status::Solved : Status::Again), 0};
      round.append_values(answer);
      if (reading.pinned.empty()) return answer;
      suspect = reading.waiter;
      if (memory.rounds > kMostRounds) throw TooHard();
      Assignment fixed = round.values_of(reading.pinned);
      if (!memory.fixed.empty()) fixed.insert(memory.fixed.back().begin(), memory.fixed.back().end());
      memory.fixed.push_back(std::move(fixed));
      memory.preferred = round.decisions(memory);
      memory.append_to(answer);
      return answer;
    }
    if (memory.fixed.empty()) return {static_cast<uint64_t>(Status::NoSolution), 0};
    memory.failed.push_back(std::move(memory.fixed.back()));
    std::erase_if(memory.failed.back(),
                  [&](const auto& bit) { return (cause_of(bit.first) & round.blamed) == 0; });
    memory.fixed.pop_back();
  }
}

}  // namespace

std::vector<uint64_t> solve(const program::Program& program, std::span<const Node> problem,
                            std::span<const uint64_t> before, uint64_t seed) {
  Origin suspect;
  for (const Node& node : problem)
    if (static_cast<Op>(node.head & 255) == Op::Hold) suspect = {node.operands[2], node.operands[3]};
  try {
    Memory memory(before);
    return answer_to(problem, memory, {seed}, suspect);
  } catch (const MeetsUnknown& met) {
    throw input_error("run-time-error", program.locations.at(met.origin.first),
                      fmt::format("{} reads a value that has x or z", program.texts.at(met.origin.second)),
                      "give that variable a value before randomize()");
  } catch (const TooHard&) {
    throw input_error("undecided-constraint", program.locations.at(suspect.first),
                      fmt::format("randomize() can neither meet {} nor show that nothing does",
                                  program.texts.at(suspect.second)),
                      "narrow its variables, or compute some of them in post_randomize()");
  }
}

}  // namespace verilane::solver
