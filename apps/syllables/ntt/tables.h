// The NTT method. A syllable starts wherever a vowel follows a consonant, so with pairs[a][p] the number of
// times that symbol a follows symbol p,
//
//     answer[k] = vowel[A[0] + k] + sum over a of vowel[a + k] * (sum over p of pairs[a][p] * consonant[p +
//     k]).
//
// The inner sum, for all k at once, is a convolution: row a, reversed, with the consonants twice over. Its
// result for shift k lies at K - 1 + k.
#pragma once
#include "apps/syllables/ntt/modular.h"
#include "apps/syllables/problem.h"

namespace verilane::syllables {

/// The least power of two, from 2 up, that holds a convolution.
[[nodiscard]] uint32_t transform_size(uint32_t alphabet_size);

/// What all rows' convolutions share. A stage cuts the points into blocks, and pairs the halves of block b
/// with twiddle b, whichever stage it is.
struct NttTables {
  explicit NttTables(const Bits& vowels);

  uint32_t size;
  std::vector<Factor> forward;
  std::vector<Factor> inverse;
  std::vector<Factor> spectrum;       ///< Of the consonants, divided by `size` on behalf of the inverse.
  std::vector<uint32_t> vowel_masks;  ///< All ones for a vowel; the alphabet twice over.
};

/// The syllables that the word's first symbol starts, which no pair counts.
[[nodiscard]] std::vector<uint32_t> first_syllables(const Problem& problem);

}  // namespace verilane::syllables
