// A problem's nodes, read into a circuit.
#pragma once
#include <map>

#include "codegen/ir/solver/circuit.h"
#include "codegen/ir/solver/problem.h"

namespace verilane::solver {

/// A place of one bit. It names that bit in every round.
using BitName = std::array<uint32_t, 5>;
using Assignment = std::map<BitName, bool>;

/// The fixed places that something follows from. Several may share a bit.
using Causes = uint64_t;
[[nodiscard]] constexpr Causes cause_of(const BitName& name) {
  return Causes{1} << (((name[0] * 31ULL + name[1]) * 31 + name[2]) * 31 + name[3]) * 0x9e3779b97f4a7c15 /
                          (1ULL << 58);
}

/// A location, and the text that names a constraint.
using Origin = std::pair<uint32_t, uint32_t>;

struct Choice {
  Bits low;
  Bits high;
  Literal is_taken = kFalse;
  long double size = 0;
  long double weight = 0;  ///< Of each value.
};

struct Rule {
  Literal holds = kTrue;
  Origin origin;
  bool is_soft = false;
  Causes causes = 0;

  // These are of a `dist`.
  Literal guard = kTrue;
  Word subject;  ///< Constants and Inputs. `holds` ties any that are new to the source's expression.
  Word reads;    ///< The Inputs of that expression.
  std::vector<Choice> choices;
};

struct Cycle {
  Word bits;
  Literal is_new = kTrue;
};

/// A constraint depends on x or z.
struct MeetsUnknown : std::exception {
  explicit MeetsUnknown(Origin given) : origin(std::move(given)) {}
  Origin origin;
};

struct Reading {
  /// The fixed bits are read as constants. Throws TooHard or MeetsUnknown.
  Reading(std::span<const Node> nodes, const Assignment& fixed);

  Circuit circuit;
  std::map<BitName, Literal> random_bits;
  std::vector<Word> declared;  ///< For each Declare.
  std::vector<Word> sizes;     ///< Those that are random.
  std::vector<Rule> rules;     ///< Those that follow no open pin, in rising order of priority.
  std::vector<Cycle> cycles;
  std::vector<std::pair<Word, Word>> orders;  ///< Inputs that are solved before others.
  std::vector<Assignment> preferred;
  Word pinned;    ///< The Inputs to fix in this round.
  Origin waiter;  ///< A constraint that was left out.
};

}  // namespace verilane::solver
