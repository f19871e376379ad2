#pragma once
#include <cstdio>
#include <memory>
#include <span>
#include <vector>

#include "apps/syllables/generator.h"

namespace verilane::syllables {

/// The word A, without end: the symbols that the input gives, then the generator's. Any part can be read,
/// from several threads at once, and memory stays bounded however many symbols are given.
class Word {
 public:
  Word(uint32_t alphabet_size, uint64_t seed) : alphabet_{alphabet_size}, seed_(seed) {}

  /// Appends to the given symbols.
  void give(uint16_t symbol);

  [[nodiscard]] uint64_t given() const { return spilled_ + recent_.size(); }
  [[nodiscard]] const Alphabet& alphabet() const { return alphabet_; }
  /// The state that makes symbol `index`, which is not a given one.
  [[nodiscard]] uint64_t state_at(uint64_t index) const { return Jump::over(index - given())(seed_); }

  void read(uint64_t first, std::span<uint16_t> symbols) const;

 private:
  void spill();

  Alphabet alphabet_;
  uint64_t seed_;
  std::shared_ptr<std::FILE> file_;  ///< Nameless; holds the first `spilled_` given symbols.
  uint64_t spilled_ = 0;
  std::vector<uint16_t> recent_;  ///< The other given symbols.
};

}  // namespace verilane::syllables
