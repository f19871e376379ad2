#pragma once
#include <initializer_list>

#include "runtime/noise.h"
#include "support/bits.h"

namespace verilane::testing {

/// Random choices that follow from a seed. A copy repeats the same choices.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(vl::mix64(seed + 1)) {}

  uint64_t next() { return vl::mix64(state_ += 0x9e3779b97f4a7c15); }
  uint32_t below(size_t count) { return next() % count; }
  uint32_t between(uint32_t low, uint32_t high) { return low + below(high - low + 1); }
  bool one_in(uint32_t count) { return below(count) == 0; }
  template <class Item = uint32_t>
  Item among(std::initializer_list<std::type_identity_t<Item>> items) {
    return items.begin()[below(items.size())];
  }

  Bits bits(size_t width) {
    std::vector<uint64_t> words(words_for(width));
    for (uint64_t& word : words) word = next();
    return Bits::from_words(width, words);
  }

  /// Often one of the values that identities and carries turn on.
  Bits telling_bits(size_t width) {
    Bits value(width);
    switch (below(8)) {
      case 0: return value;
      case 1: return ~value;
      case 2: value.set_bit(below(width), true); return value;
      case 3: return Bits(width, below(8));
      default: return bits(width);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace verilane::testing
