// A temporal property as a deterministic automaton that one attempt walks, a state to each clock tick.
//
// A state is what is left of the property: its derivative (Brzozowski, 1964), in the partial form (Antimirov,
// 1996) that keeps the threads of a sequence apart, since each has local variables of its own.
#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace verilane::temporal {

/// Values of all local variables. In a state, those that it keeps are numbered from 0.
using Valuation = uint32_t;
inline constexpr Valuation kUnassigned = UINT32_MAX;
inline constexpr uint32_t kUnbounded = UINT32_MAX;

enum class TermId : uint32_t {};

/// A sequence or a property, over the terms a and b. An *atom* is a Boolean expression, known by its number.
struct Term {
  enum class Kind : uint8_t {
    Never,       ///< The sequence with no match.
    Empty,       ///< It matches no ticks at all.
    Tick,        ///< Any one tick.
    Atom,        ///< One tick at which atom `low` holds, and atom `high` does not, unless that is kUnbounded.
    Concat,      ///< a ##1 b
    Fuse,        ///< a ##0 b
    Either,      ///< a or b
    Intersect,   ///< At most one of the two may assign what the other uses.
    Repeat,      ///< a [*low:high]
    FirstMatch,  ///< a assigns nothing.
    NonEmpty,    ///< The matches of a that take a tick or more.
    Act,         ///< a, and then the match items `low`.

    True,
    False,
    Match,    ///< The sequence a.
    Implies,  ///< a |-> b
    Tally,    ///< It holds at once, and counts as one more success.
    Not,
    And,
    Or,
    If,      ///< if (atom `low`) a else b
    Always,  ///< always [low:high] a
    Until,
    Accept,  ///< sync_accept_on (atom `low`) a
  };
  Kind kind = Kind::Never;
  TermId a = {};
  TermId b = {};
  uint32_t low = 0;
  uint32_t high = 0;
  bool is_strong = false;       ///< It fails if time ends before it is decided.
  bool uses_locals = false;     ///< Given for an atom or items, and otherwise worked out.
  Valuation own = kUnassigned;  ///< Of a property that has begun.
  auto operator<=>(const Term&) const = default;
};

class Terms {
 public:
  /// Simplifies it, and shares equal terms.
  TermId add(Term term);
  TermId add(Term::Kind kind, TermId a = {}, TermId b = {}) { return add({kind, a, b}); }
  const Term& operator[](TermId id) const { return entries_[static_cast<size_t>(id)].term; }

  [[nodiscard]] bool matches_empty(TermId id) const {
    return entries_[static_cast<size_t>(id)].matches_empty;
  }
  [[nodiscard]] bool has_items(TermId id) const { return entries_[static_cast<size_t>(id)].has_items; }

 private:
  struct Entry {
    Term term;
    bool matches_empty = false;
    bool has_items = false;
  };
  std::optional<TermId> simpler(const Term& term);
  TermId in_order(Term::Kind kind, TermId a, TermId b);
  TermId intern(Term term);

  std::vector<Entry> entries_ = {{}};
  std::map<Term, TermId> known_ = {{}};
};

/// What one tick does to an attempt: a tree of questions.
struct Step {
  enum class Kind : uint8_t { Ask, Pass, Fail, Go };
  Kind kind = Kind::Pass;
  uint32_t number = 0;                ///< The atom that is asked, or the state to go to.
  std::vector<Valuation> valuations;  ///< The one that it is asked in, or those that the state keeps.
  std::vector<Step> answers;          ///< For no and for yes.
  std::vector<Valuation> made;        ///< Those whose items have run on the way to an end.
  uint32_t tallies = 0;
  bool is_vacuous = false;  ///< No sequence has been tried so far, but those of antecedents.
  bool has_tried = false;   ///< One has been, at this tick or perhaps an earlier one.
  bool operator==(const Step&) const = default;
};

struct State {
  /// A valuation that match items make of another.
  struct Derived {
    Valuation from = kUnassigned;
    uint32_t items = 0;
    auto operator<=>(const Derived&) const = default;
  };
  uint32_t kept = 0;             ///< How many valuations it keeps.
  std::vector<Derived> derived;  ///< They are numbered after those.
  Step step;
  bool fails_at_end = false;
  bool is_shared = false;  ///< Attempts that began at different ticks can be in it together.
};

/// Attempts begin in the first state, to which none goes. Gives nothing if the automaton would be too large.
/// Unless it `tells_vacuity`, states that differ only in that are one.
[[nodiscard]] std::optional<std::vector<State>> build_automaton(Terms& terms, TermId property,
                                                                bool tells_vacuity);

}  // namespace verilane::temporal
