#include "sim/results/toggle_counter.h"

#include <bit>
#include <utility>

namespace verilane {

ToggleCounter::ToggleCounter(std::span<const Signal> results) : before_(row_words(results)) {
  size_t bits = 0;
  for (const Signal& result : results) {
    for (size_t bit = 0; bit < result.width; bit += 64) first_bits_.push_back(bits + bit);
    bits += result.width;
  }
  totals_ = {std::vector<uint64_t>(bits), std::vector<uint64_t>(bits)};
}

void ToggleCounter::write(const RowBlock& block) {
  if (std::exchange(lane_, block.lane) != block.lane) end_lane();
  const uint64_t* now = block.words.data();
  for (size_t cycle = 0; cycle < block.cycles; ++cycle)
    for (size_t word = 0; word < before_.size(); ++word, ++now)
      count(totals_.rises, word, *now & ~std::exchange(before_[word], *now));
}

void ToggleCounter::add(const Toggles& more) {
  for (size_t bit = 0; bit < more.rises.size(); ++bit) {
    totals_.rises[bit] += more.rises[bit];
    totals_.ending_high[bit] += more.ending_high[bit];
  }
}

void ToggleCounter::count(std::vector<uint64_t>& sums, size_t word, uint64_t bits) const {
  for (; bits != 0; bits &= bits - 1) ++sums[first_bits_[word] + std::countr_zero(bits)];
}

void ToggleCounter::end_lane() {
  for (size_t word = 0; word < before_.size(); ++word)
    count(totals_.ending_high, word, std::exchange(before_[word], 0));
}

}  // namespace verilane
