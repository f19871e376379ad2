// Values of any width, as instructions of a word kernel.
#pragma once
#include <map>
#include <span>

#include "codegen/ir/kernel/words.h"

namespace verilane::words {

/// A value as pieces of words and masks, lowest first. Selecting and concatenating only rearrange the pieces,
/// so they cost nothing until something needs the bits together.
class Rope {
 public:
  struct Piece {
    Value value = 0;
    uint32_t first = 0;  ///< The lowest bit taken of a word. A mask is repeated instead.
    uint32_t length = 0;
    bool is_mask = false;
    uint32_t at = 0;  ///< Where it lies in the rope.
  };

  [[nodiscard]] uint32_t width() const {
    return pieces_.empty() ? 0 : pieces_.back().at + pieces_.back().length;
  }
  [[nodiscard]] std::span<const Piece> pieces() const { return pieces_; }
  /// Those of the bits that it has.
  [[nodiscard]] Rope part(uint64_t first, uint64_t count) const;
  void append(Piece piece);
  void append(const Rope& more);

 private:
  std::vector<Piece> pieces_;
};

/// Whether a word may have stray bits above the width of the value in it.
enum class Above { Zeros, Anything };

/// Appends instructions, shares equal ones, and leaves out those whose results it knows.
class WordBuilder {
 public:
  [[nodiscard]] const std::vector<Instruction>& code() const { return code_; }
  void set_location(Location location) { location_ = location; }

  /// No later instruction is shared with those from `first` on.
  void forget_from(Value first);

  // Single instructions.

  /// `ones` has the bits that can be 1 in the result. Effects are never shared.
  Value add(Instruction instruction, uint32_t ones = UINT32_MAX);
  Value word(uint32_t number) { return add({.n = number}, number); }
  Value mask(bool is_set) { return add({.is_mask = true, .n = is_set}, is_set); }
  [[nodiscard]] std::optional<uint32_t> constant(Value value) const;
  [[nodiscard]] uint32_t ones(Value value) const { return ones_[value]; }
  Value invert(Value a);
  /// And to Right, or Equal to Overlap.
  Value binary(Kind kind, Value a, Value b);
  Value both(Value a, Value b) { return binary(Kind::And, a, b); }
  Value either(Value a, Value b) { return binary(Kind::Or, a, b); }
  /// Of words or of masks.
  Value select(Value test, Value if_set, Value if_clear);

  // Between ropes and instructions.

  Rope constant(const Bits& value);
  [[nodiscard]] Rope rope(std::span<const Value> words, uint32_t width) const;
  [[nodiscard]] static Rope repeat(Value mask, uint32_t width = 1);
  /// With zeros past its end.
  Rope extract(const Rope& a, uint64_t first, uint32_t width);
  Value mask_of(const Rope& bit);
  /// Takes up to 32 bits.
  Value word_of(const Rope& a, Above above = Above::Zeros);
  std::vector<Value> words_of(const Rope& a, Above above = Above::Zeros);

  // The operations of the word graph.

  Rope invert(const Rope& a);
  /// And, Or or Xor.
  Rope bitwise(Kind kind, const Rope& a, const Rope& b);
  /// Add or Sub.
  Rope sum(Kind kind, const Rope& a, const Rope& b);
  Rope product(const Rope& a, const Rope& b);
  /// Multiply, Divide or Remainder, a lane at a time.
  Rope arithmetic(Kind kind, const Rope& a, const Rope& b);
  Value equal(const Rope& a, const Rope& b);
  Value less(const Rope& a, const Rope& b);
  Value any(const Rope& a);
  Value parity(const Rope& a);
  Rope mux(Value test, const Rope& if_set, const Rope& if_clear);
  Rope shift_left(const Rope& a, const Rope& amount);
  /// `index` has only the bits that can tell positions inside `a` apart.
  Rope window(const Rope& a, const Rope& index, uint32_t stride, uint32_t width);

 private:
  [[nodiscard]] std::optional<Value> simplified(Kind kind, Value a, Value b);
  [[nodiscard]] uint32_t ones_of(Kind kind, Value a, Value b) const;
  Value equal_to_constant(const Rope& a, const Rope& number);
  Rope pick(const Rope& a, const Rope& index, uint64_t first, uint32_t stride, uint32_t width);

  std::vector<Instruction> code_;
  std::vector<uint32_t> ones_;
  std::map<std::vector<uint32_t>, Value> known_;
  std::vector<decltype(known_)::iterator> in_order_;
  Location location_ = 0;
};

}  // namespace verilane::words
