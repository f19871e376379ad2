#include "codegen/frontend/slang/automaton.h"

#include <algorithm>
#include <set>

namespace verilane::temporal {
namespace {

using Kind = Term::Kind;

constexpr size_t kMostSteps = 20'000;

bool has_a(Kind kind) {
  return kind > Kind::Atom && kind != Kind::True && kind != Kind::False && kind != Kind::Tally;
}
bool has_b(Kind kind) {
  return (kind >= Kind::Concat && kind <= Kind::Intersect) || kind == Kind::Implies || kind == Kind::Until ||
         (kind >= Kind::And && kind <= Kind::If);
}
bool is_connective(Kind kind) { return kind == Kind::Not || kind == Kind::And || kind == Kind::Or; }
uint32_t one_less(uint32_t count) { return count == kUnbounded || count == 0 ? count : count - 1; }

}  // namespace

TermId Terms::intern(Term term) {
  const auto of = [&](TermId id) { return entries_[static_cast<size_t>(id)]; };
  const Entry a = has_a(term.kind) ? of(term.a) : Entry();
  const Entry b = has_b(term.kind) ? of(term.b) : Entry();
  term.uses_locals = term.uses_locals || a.term.uses_locals || b.term.uses_locals;
  if (!term.uses_locals || is_connective(term.kind)) term.own = kUnassigned;
  const auto [found, is_new] = known_.try_emplace(term, static_cast<TermId>(entries_.size()));
  if (!is_new) return found->second;
  const Kind kind = term.kind;
  const bool is_empty =
      kind == Kind::Empty || (kind == Kind::Repeat && term.low == 0) ||
      (kind == Kind::Either && (a.matches_empty || b.matches_empty)) ||
      ((kind == Kind::Concat || kind == Kind::Intersect) && a.matches_empty && b.matches_empty);
  entries_.push_back({term, is_empty, kind == Kind::Act || a.has_items || b.has_items});
  return found->second;
}

/// A chain of one operator, with its operands sorted and each once, so that there are only so many.
TermId Terms::in_order(Kind kind, TermId a, TermId b) {
  std::set<TermId> operands;
  for (TermId rest : {a, b}) {
    for (; (*this)[rest].kind == kind; rest = (*this)[rest].b) operands.insert((*this)[rest].a);
    operands.insert(rest);
  }
  TermId chain = *operands.begin();
  for (auto next = std::next(operands.begin()); next != operands.end(); ++next)
    chain = intern({kind, *next, chain});
  return chain;
}

std::optional<TermId> Terms::simpler(const Term& term) {
  const Kind a = (*this)[term.a].kind;
  const Kind b = (*this)[term.b].kind;
  const auto absorbing = [&](Kind zero, Kind one) {
    return a == zero || b == one   ? term.a
           : b == zero || a == one ? term.b
                                   : in_order(term.kind, term.a, term.b);
  };
  switch (term.kind) {
    case Kind::Concat:
      if (a == Kind::Empty || b == Kind::Empty) return a == Kind::Empty ? term.b : term.a;
      [[fallthrough]];
    case Kind::Fuse:
    case Kind::Intersect:
      return a == Kind::Never || b == Kind::Never ? std::optional(TermId{}) : std::nullopt;
    case Kind::Either:
      return a == Kind::Never ? term.b : b == Kind::Never ? term.a : in_order(term.kind, term.a, term.b);
    case Kind::Repeat:
      if (term.high == 0) return add(Kind::Empty);
      if (matches_empty(term.a)) return add({Kind::Repeat, add(Kind::NonEmpty, term.a), {}, 0, term.high});
      return term.low == 1 && term.high == 1 ? std::optional(term.a) : std::nullopt;
    case Kind::FirstMatch: return matches_empty(term.a) ? std::optional(add(Kind::Empty)) : std::nullopt;
    case Kind::NonEmpty:
      return a == Kind::Empty ? TermId{} : !matches_empty(term.a) ? std::optional(term.a) : std::nullopt;
    case Kind::Not:
      if (a == Kind::True || a == Kind::False) return add(a == Kind::True ? Kind::False : Kind::True);
      return a == Kind::Not ? std::optional((*this)[term.a].a) : std::nullopt;
    case Kind::And: return absorbing(Kind::False, Kind::True);
    case Kind::Or: return absorbing(Kind::True, Kind::False);
    default: return std::nullopt;
  }
}

TermId Terms::add(Term term) {
  const std::optional<TermId> other = simpler(term);
  return other ? *other : intern(term);
}

namespace {

/// Takes terms through one tick.
class Deriver {
 public:
  using Question = std::pair<uint32_t, Valuation>;
  using Answers = std::map<Question, bool>;

  /// With no answers, every atom holds.
  Deriver(Terms& terms, State& state, const Answers* answers)
      : terms_(terms), state_(state), answers_(answers) {}

  /// The first that had no answer. If there is one, the results mean nothing.
  std::optional<Question> open;
  std::vector<Valuation> made;
  uint32_t tallies = 0;
  bool has_tried = false;

  /// A thread that is left matches a tick or more.
  struct Threads {
    std::set<Valuation> matched;
    std::set<std::pair<TermId, Valuation>> left;
  };

  Threads sequence(TermId id, Valuation values) {
    const Term term = terms_[id];
    Threads result;
    const auto leave = [&](TermId rest, Valuation own) {
      rest = terms_.add(Kind::NonEmpty, rest);
      if (rest != TermId{}) result.left.emplace(rest, own);
    };
    const auto join = [&](Threads more) {
      result.matched.merge(more.matched);
      result.left.merge(more.left);
    };
    if (term.kind == Kind::Tick || (term.kind == Kind::Atom && holds(term, values)))
      result.matched.insert(values);
    if (term.kind <= Kind::Atom) return result;
    Threads first = sequence(term.a, values);
    switch (term.kind) {
      case Kind::Repeat:
      case Kind::Concat: {
        const TermId next =
            term.kind == Kind::Concat
                ? term.b
                : terms_.add({Kind::Repeat, term.a, {}, one_less(term.low), one_less(term.high)});
        for (const auto& [rest, own] : first.left) leave(terms_.add(Kind::Concat, rest, next), own);
        for (const Valuation own : first.matched) leave(next, own);
        if (terms_.matches_empty(next)) result.matched = first.matched;
        if (terms_.matches_empty(term.a)) join(sequence(next, values));
        break;
      }
      case Kind::Fuse:
        for (const auto& [rest, own] : first.left) leave(terms_.add(Kind::Fuse, rest, term.b), own);
        for (const Valuation own : first.matched) join(sequence(term.b, own));
        break;
      case Kind::Either:
        join(std::move(first));
        join(sequence(term.b, values));
        break;
      case Kind::Intersect: {
        const Threads second =
            first.matched.empty() && first.left.empty() ? Threads() : sequence(term.b, values);
        const bool is_first_changing = terms_.has_items(term.a);
        if (!first.matched.empty() && !second.matched.empty())
          result.matched = is_first_changing ? first.matched : second.matched;
        for (const auto& [one, own] : first.left)
          for (const auto& [other, others] : second.left)
            leave(terms_.add(Kind::Intersect, one, other), is_first_changing ? own : others);
        break;
      }
      case Kind::FirstMatch: {
        if (!first.matched.empty()) return {first.matched, {}};
        TermId all = {};
        for (const auto& thread : first.left) all = terms_.add(Kind::Either, all, thread.first);
        if (all != TermId{}) leave(terms_.add(Kind::FirstMatch, all), values);
        break;
      }
      case Kind::Act:
        for (const auto& [rest, own] : first.left) leave(with_a(term, rest), own);
        for (const Valuation own : first.matched) result.matched.insert(after_items(own, term.low));
        break;
      default: return first;
    }
    return result;
  }

  TermId property(TermId id, Valuation values) {
    Term term = terms_[id];
    if (term.own != kUnassigned) values = term.own;
    const auto again = [&](Term changed) {
      changed.own = values;
      return terms_.add(changed);
    };
    const auto combined = [&](Kind kind, TermId first, const auto& second) {
      const bool is_decided = terms_[first].kind == (kind == Kind::And ? Kind::False : Kind::True);
      return is_decided && (has_tried || kind == Kind::And) ? first : terms_.add(kind, first, second());
    };
    switch (term.kind) {
      case Kind::Match:
      case Kind::Implies: return threads_of(term, values);
      case Kind::Tally: ++tallies; return terms_.add(Kind::True);
      case Kind::Not: return terms_.add(Kind::Not, property(term.a, values));
      case Kind::And:
      case Kind::Or:
        return combined(term.kind, property(term.a, values), [&] { return property(term.b, values); });
      case Kind::If:
        return property(ask(term.low, term.uses_locals ? values : kUnassigned) ? term.a : term.b, values);
      case Kind::Always: {
        const TermId now = term.low == 0 ? property(term.a, values) : terms_.add(Kind::True);
        if (term.high == 0) return now;
        term.low = one_less(term.low);
        term.high = one_less(term.high);
        return terms_.add(Kind::And, now, again(term));
      }
      case Kind::Until:
        return combined(Kind::Or, property(term.b, values),
                        [&] { return terms_.add(Kind::And, property(term.a, values), again(term)); });
      case Kind::Accept: {
        if (ask(term.low, kUnassigned)) return terms_.add(Kind::True);
        const TermId rest = property(term.a, values);
        return terms_[rest].kind == Kind::True || terms_[rest].kind == Kind::False ? rest
                                                                                   : with_a(term, rest);
      }
      default: return id;
    }
  }

 private:
  TermId with_a(Term term, TermId a) {
    term.a = a;
    return terms_.add(term);
  }

  bool ask(uint32_t atom, Valuation values) {
    if (answers_ == nullptr) return true;
    const auto found = answers_->find({atom, values});
    if (found == answers_->end() && !open) open = {atom, values};
    return found != answers_->end() && found->second;
  }

  bool holds(const Term& atom, Valuation values) {
    if (!atom.uses_locals) values = kUnassigned;
    return answers_ == nullptr ||
           ((atom.high == kUnbounded || !ask(atom.high, values)) && ask(atom.low, values));
  }

  Valuation after_items(Valuation from, uint32_t items) {
    if (answers_ == nullptr) return from;
    const State::Derived wanted = {from, items};
    const auto index = std::ranges::find(state_.derived, wanted) - state_.derived.begin();
    if (index == std::ssize(state_.derived)) state_.derived.push_back(wanted);
    if (std::ranges::count(made, state_.kept + index) == 0) made.push_back(state_.kept + index);
    return state_.kept + index;
  }

  /// Whether some ticks to come could complete it. If none can, its attempt is decided now (IEEE 1800,
  /// F.5.3).
  bool can_match(TermId start) {
    const auto is_bounded = [&](const auto& self, TermId id) -> bool {
      const Term& term = terms_[id];
      return term.kind == Kind::Intersect || term.kind == Kind::Fuse ||
             (has_a(term.kind) && self(self, term.a)) || (has_b(term.kind) && self(self, term.b));
    };
    if (!is_bounded(is_bounded, start)) return true;
    Deriver hopeful(terms_, state_, nullptr);
    std::set<TermId> seen = {start};
    for (std::vector<TermId> pending = {start}; !pending.empty() && seen.size() < kMostSteps;) {
      const Threads next = hopeful.sequence(pending.back(), kUnassigned);
      pending.pop_back();
      if (!next.matched.empty()) return true;
      for (const auto& thread : next.left)
        if (seen.insert(thread.first).second) pending.push_back(thread.first);
    }
    return seen.size() >= kMostSteps;
  }

  TermId threads_of(Term term, Valuation values) {
    const bool is_match = term.kind == Kind::Match;
    const Threads threads = sequence(term.a, values);
    has_tried = has_tried || is_match;
    if (is_match && !threads.matched.empty()) return terms_.add(Kind::True);
    TermId result = terms_.add(is_match ? Kind::False : Kind::True);
    for (const Valuation own : threads.matched) result = terms_.add(Kind::And, result, property(term.b, own));
    for (const auto& [rest, own] : threads.left) {
      term.own = own;
      if (can_match(rest)) result = terms_.add(is_match ? Kind::Or : Kind::And, result, with_a(term, rest));
    }
    return result;
  }

  Terms& terms_;
  State& state_;
  const Answers* answers_;
};

class Explorer {
 public:
  Explorer(Terms& terms, bool tells_vacuity) : terms_(terms), tells_vacuity_(tells_vacuity) {}

  std::optional<std::vector<State>> run(TermId property) {
    pending_.push_back({property, false, 0});
    for (size_t i = 0; i < pending_.size() && steps_ <= kMostSteps; ++i) {
      State state = {.kept = pending_[i].kept, .fails_at_end = i > 0 && !holds_at_end(pending_[i].rest)};
      Deriver::Answers answers;
      state.step = explore(Place(pending_[i]), state, answers);
      states_.push_back(std::move(state));
    }
    if (steps_ > kMostSteps) return std::nullopt;
    find_shared();
    return std::move(states_);
  }

 private:
  struct Place {
    TermId rest = {};
    bool has_tried = false;
    uint32_t kept = 0;
    auto operator<=>(const Place&) const = default;
  };

  [[nodiscard]] bool holds_at_end(TermId id) const {
    const Term& term = terms_[id];
    if (term.kind == Kind::And) return holds_at_end(term.a) && holds_at_end(term.b);
    if (term.kind == Kind::Or) return holds_at_end(term.a) || holds_at_end(term.b);
    if (term.kind == Kind::Not) return !holds_at_end(term.a);
    return term.kind == Kind::Accept ? holds_at_end(term.a) : !term.is_strong;
  }

  /// Numbers the valuations that a property still has, from 0.
  TermId renumbered(TermId id, std::vector<Valuation>& kept) {
    Term term = terms_[id];
    if (!term.uses_locals) return id;
    if (is_connective(term.kind) || term.kind == Kind::Accept) term.a = renumbered(term.a, kept);
    if (term.kind == Kind::And || term.kind == Kind::Or) term.b = renumbered(term.b, kept);
    if (term.own != kUnassigned) {
      if (std::ranges::count(kept, term.own) == 0) kept.push_back(term.own);
      term.own = std::ranges::find(kept, term.own) - kept.begin();
    }
    return terms_.add(term);
  }

  Step explore(const Place& place, State& state, Deriver::Answers& answers) {
    if (++steps_ > kMostSteps) return {};
    Deriver deriver(terms_, state, &answers);
    deriver.has_tried = place.has_tried;
    const TermId rest = deriver.property(place.rest, kUnassigned);
    if (const std::optional<Deriver::Question> question = deriver.open) {
      Step step = {Step::Kind::Ask, question->first, {question->second}};
      for (const bool answer : {false, true}) {
        answers[*question] = answer;
        step.answers.push_back(explore(place, state, answers));
      }
      answers.erase(*question);
      return step.answers[0] == step.answers[1] ? step.answers[0] : step;
    }
    const bool has_tried = tells_vacuity_ && deriver.has_tried;
    Step step = {.made = deriver.made, .tallies = deriver.tallies, .has_tried = deriver.has_tried};
    if (terms_[rest].kind == Kind::True || terms_[rest].kind == Kind::False) {
      step.kind = terms_[rest].kind == Kind::True ? Step::Kind::Pass : Step::Kind::Fail;
      step.is_vacuous = tells_vacuity_ && !has_tried;
      return step;
    }
    Place next = {renumbered(rest, step.valuations), has_tried};
    next.kept = step.valuations.size();
    const auto [found, is_new] = numbers_.try_emplace(next, pending_.size());
    if (is_new) pending_.push_back(next);
    step.kind = Step::Kind::Go;
    step.number = found->second;
    return step;
  }

  /// A state is an attempt's own if all ways to it are equally long.
  void find_shared() {
    std::vector<std::optional<size_t>> ages(states_.size());
    ages[0] = 0;
    for (std::vector<size_t> pending = {0}; !pending.empty();) {
      const size_t from = pending.back();
      pending.pop_back();
      const auto visit = [&](const auto& self, const Step& step) -> void {
        for (const Step& answer : step.answers) self(self, answer);
        if (step.kind != Step::Kind::Go || states_[step.number].is_shared) return;
        std::optional<size_t>& age = ages[step.number];
        const bool is_shared = states_[from].is_shared || (age && age != *ages[from] + 1);
        if (is_shared || !age) pending.push_back(step.number);
        states_[step.number].is_shared = is_shared;
        age = *ages[from] + 1;
      };
      visit(visit, states_[from].step);
    }
  }

  Terms& terms_;
  bool tells_vacuity_;
  std::vector<Place> pending_;
  std::map<Place, uint32_t> numbers_;
  std::vector<State> states_;
  size_t steps_ = 0;
};

}  // namespace

std::optional<std::vector<State>> build_automaton(Terms& terms, TermId property, bool tells_vacuity) {
  return Explorer(terms, tells_vacuity).run(property);
}

}  // namespace verilane::temporal
