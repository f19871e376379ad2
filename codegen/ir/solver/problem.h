// What one call of randomize() asks of the solver: a list of nodes, which the lane writes as it goes through
// its constraints. So loops, guards and state are gone. A *term* is a node's position plus 1; term 0 is true.
//
// Some terms cannot be expressed until others have values: a loop's end, or a function's result. The lane
// then *pins* the terms that it needs and goes on with their present values. The solver leaves out what
// follows a pin, fixes the pinned bits, and answers Again.
//
// An answer is its Status and a word of the solver's, then the value of each Declare in whole words, and last
// what the solver must remember.
#pragma once
#include <array>
#include <cstdint>

namespace verilane::solver {

enum class Status : uint8_t { NoSolution, Solved, Again };
inline constexpr uint32_t kFirstValue = 2;

/// A *place* takes operands 0 to 4: a `root_word`, the indices that lead from there, and a first bit.
enum class Op : uint8_t {
  Const,    ///< operands 0 to 3, lowest first; or, if operand 4 is 1, something with x or z
  Compute,  ///< the program's Code 0, with the number 1, of the terms 2, 3 and 4
  Read,     ///< what a place holds; term 5 unless that is random
  Declare,  ///< A place is random. A size is only if it is also Resized, and term 5 until then.
  Resized,  ///< A constraint is on this size.
  Hold,     ///< Term 0 is 1 if term 1 is. Operands 2 and 3 are a location and a name, and 4 says `soft`.
  Choice,   ///< The terms 0 to 1 have the weight in term 2, which they share if operand 3 is 1.
  Dist,   ///< As Hold, but term 0 is one of the Choices since the last Dist. It is signed if operand 5 is 1.
  Used,   ///< The value in operands 0 and 1 has been drawn in this cycle.
  Cycle,  ///< Term 0 is a `randc` variable, with the Used values since the last Cycle.
  Earlier,  ///< Term 0 is solved before each Later one, up to the next Order.
  Later,
  Order,
  DropSoft,  ///< The soft constraints so far on term 0 are void.
  Prefer,    ///< A place has been given term 5, with the right probability if that has a solution.
  Keep,      ///< The Prefers since the last Keep stand or fall together, and those after them fall with them.
  Open,      ///< A Pin counts up to the Close of the innermost Open.
  Close,
  Pin,  ///< of term 0
};

struct Node {
  uint32_t head = 0;  ///< The Op, and above its byte a width.
  std::array<uint32_t, 6> operands = {};
};
inline constexpr uint32_t kNodeBits = 8 * sizeof(Node);
inline constexpr uint32_t kConstBits = 128;
inline constexpr uint32_t kMostIndices = 3;

/// A size is that of the array at the place.
[[nodiscard]] constexpr uint32_t root_word(uint32_t variable, uint32_t indices, bool is_size) {
  return variable << 3 | indices << 1 | (is_size ? 1 : 0);
}

/// An array that its constraints allow to be longer than this is taken to have no bound.
inline constexpr uint32_t kLongestArray = 1 << 20;

}  // namespace verilane::solver
