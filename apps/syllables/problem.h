// "Caeser Syllables": for each shift of the alphabet, count the runs of vowels in a word.
#pragma once
#include <string>

#include "apps/syllables/word.h"
#include "support/bits.h"

namespace verilane::syllables {

inline constexpr uint32_t kLargestAlphabet = 2300;
/// An answer is at most half the length, rounded up, and the design's counters have 32 bits.
inline constexpr uint64_t kLongestWord = 2 * uint64_t{UINT32_MAX};

struct Problem {
  uint64_t length = 0;  ///< N.
  std::shared_ptr<const Word> word;
  Bits vowels;  ///< One bit for each of the K symbols.

  [[nodiscard]] uint32_t alphabet_size() const { return word->alphabet().size; }
};

/// Reads the contest's format. Throws the input errors `bad-number`, `number-out-of-range`,
/// `missing-number` and `extra-input`, placed at a line of `name`.
[[nodiscard]] Problem read_problem(std::FILE* file, const std::string& name);
/// The same from a file, or from standard input if the path is "-".
[[nodiscard]] Problem read_problem(const std::string& path);

}  // namespace verilane::syllables
