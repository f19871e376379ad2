#include "apps/syllables/ntt/tables.h"

#include <algorithm>
#include <bit>

namespace verilane::syllables {
namespace {

uint32_t multiply(uint32_t a, uint32_t b) { return static_cast<uint32_t>(uint64_t{a} * b % kPrime); }

uint32_t power(uint32_t base, uint32_t exponent) {
  uint32_t result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply(base, base))
    if (exponent % 2 != 0) result = multiply(result, base);
  return result;
}

uint32_t reciprocal(uint32_t value) { return power(value, kPrime - 2); }

/// Roots of unity in bit-reversed order. `generator` generates the field's units.
std::vector<Factor> twiddles(uint32_t count, uint32_t generator) {
  std::vector<Factor> table = {{1}};
  for (uint32_t known = 1; known < count; known *= 2) {
    const uint32_t root = power(generator, (kPrime - 1) / (4 * known));
    for (uint32_t i = 0; i < known; ++i) table.push_back({multiply(table[i].value, root)});
  }
  return table;
}

}  // namespace

uint32_t transform_size(uint32_t alphabet_size) { return std::bit_ceil(2 * alphabet_size); }

NttTables::NttTables(const Bits& vowels)
    : size(transform_size(vowels.width())),
      forward(twiddles(size / 2, 3)),
      inverse(twiddles(size / 2, reciprocal(3))) {
  std::vector<uint32_t> points(size);
  const uint32_t scale = reciprocal(size);
  for (size_t i = 0; i < 2 * vowels.width(); ++i) {
    const bool is_vowel = vowels.bit(i % vowels.width());
    vowel_masks.push_back(is_vowel ? UINT32_MAX : 0);
    points[i] = is_vowel ? 0 : scale;
  }
  for (uint32_t half = size / 2; half > 0; half /= 2)
    for (uint32_t i = 0; i < size; ++i)
      if ((i & half) == 0) forward_butterfly(points[i], points[i + half], forward[i / (2 * half)]);
  for (const uint32_t point : points) spectrum.push_back({point % kPrime});
}

std::vector<uint32_t> first_syllables(const Problem& problem) {
  const uint32_t size = problem.alphabet_size();
  uint16_t first = 0;
  problem.word->read(0, {&first, 1});
  std::vector<uint32_t> counts(size);
  for (uint32_t k = 0; k < size; ++k)
    counts[k] = problem.length > 0 && problem.vowels.bit((first + k) % size) ? 1 : 0;
  return counts;
}

}  // namespace verilane::syllables
