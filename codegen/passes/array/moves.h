// A gather of one-bit copies, as moves between words.
#pragma once
#include <cstdint>
#include <vector>

namespace verilane {

/// Each move is three numbers: a source copy, a mask and a factor. It shifts that copy down to bit 0 of its
/// word, masks the word, and multiplies it by the factor, which gives its part of a word of the result.
struct Moves {
  std::vector<uint64_t> starts = {0};  ///< Where those for each word of the result begin, and the last end.
  std::vector<uint64_t> words;
};

/// Copies of one source word move together if they travel alike: the same way, and fanning out the same.
[[nodiscard]] Moves find_moves(const std::vector<uint32_t>& copy_map, uint32_t word_bits);

}  // namespace verilane
