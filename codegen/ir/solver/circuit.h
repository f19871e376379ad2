// Constraints as gates over the random bits.
#pragma once
#include <span>
#include <unordered_map>
#include <vector>

#include "codegen/ir/program/program.h"

namespace verilane::solver {

/// Twice a gate's index, plus 1 if it is inverted. Gate 0 is false.
using Literal = uint32_t;
inline constexpr Literal kFalse = 0;
inline constexpr Literal kTrue = 1;
/// Lowest bit first.
using Word = std::vector<Literal>;

struct Gate {
  enum Kind : uint32_t { Input, And, Xor };
  static constexpr uint32_t kUnused = UINT32_MAX;
  Kind kind = Input;
  /// An Input has here its position in the first sum or comparison that used it. Diagrams stay small if bits
  /// of one position are neighbours.
  Literal a = kUnused;
  Literal b = 0;
  bool operator==(const Gate&) const = default;
};

/// It folds constants and shares equal gates. Operands come before their gates.
class Circuit {
 public:
  [[nodiscard]] const std::vector<Gate>& gates() const { return gates_; }
  [[nodiscard]] bool is_input(Literal a) const { return a > kTrue && gates_[a / 2].kind == Gate::Input; }

  Literal input();
  Literal both(Literal a, Literal b);
  Literal either(Literal a, Literal b) { return both(a ^ 1, b ^ 1) ^ 1; }
  Literal differ(Literal a, Literal b);
  Literal equal(const Word& a, const Word& b);
  Literal less(const Word& a, const Word& b, bool is_signed);
  [[nodiscard]] static Word constant(const Bits& value);
  /// As the program's instruction of that code.
  Word compute(program::Code code, uint32_t width, uint32_t n, const Word& a, const Word& b, const Word& c);
  /// The Inputs on which any of these depend, in order.
  [[nodiscard]] Word support(std::span<const Literal> literals);

 private:
  Literal add(Gate gate);
  void align(const Word& word);
  Word choose(Literal select, Word if_one, const Word& if_zero);
  Literal add_to(Word& sum, const Word& b, Literal carry);
  Word negated_if(Literal condition, Word a);
  Word multiply(const Word& a, const Word& b);
  Word divide(const Word& a, const Word& b, bool is_signed, bool gives_rest);
  Word shift(Word a, const Word& amount, bool goes_up, Literal fill);
  Word power(const Word& a, const Word& b, uint32_t signs);
  Word count_ones(std::span<const Literal> bits, uint32_t width);
  Literal any(const Word& a);

  std::vector<Gate> gates_ = {{Gate::And, 0, 0}};
  std::unordered_map<uint64_t, Literal> known_;
  std::vector<uint32_t> visits_;
  uint32_t visit_ = 0;
};

/// The problem is past what the solver can decide in its bounds of time and memory.
struct TooHard : std::exception {};

}  // namespace verilane::solver
