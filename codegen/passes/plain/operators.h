// What each operation makes of x and z, as two-state code.
#pragma once
#include <unordered_map>

#include "codegen/passes/plain/reach.h"

namespace verilane::program {

// Beside the rails, a value can be asked for these.
inline constexpr Roles kOnes = 1U << 28;     ///< The bits that are 1.
inline constexpr Roles kRaw = 1U << 29;      ///< Its bits, with anything for x and z.
inline constexpr Roles kIsKnown = 1U << 30;  ///< One bit: it has no x or z.
inline constexpr Roles kLabel = 1U << 31;    ///< Those two side by side, which is how a `case` compares it.

/// Gives the values of one routine in four states. Code for a role is made when it is first asked for, so a
/// chain of sums is tested for x once, and a chain of gates never asks which bits are known.
class Operators {
 public:
  /// The number of the origin at an old instruction.
  using Origins = std::function<uint32_t(Value)>;

  Operators(Rewriter& builder, const Reach& reach, size_t routine, Origins origins)
      : b_(builder), reach_(reach), routine_(routine), origins_(std::move(origins)) {}

  [[nodiscard]] bool is_unknown(Value old) const { return reach_.is_unknown(routine_, old); }
  Value get(Value old, Roles role);
  /// For what is no operation. It needs kOnes and a rail, or kRaw and kIsKnown.
  void give(Value old, Roles role, Value value);

  /// The result of a code that sees x and z, if that has none.
  Value test(const Instruction& step);
  /// One bit of the number of the origin of the value's lowest unknown bit.
  Value first_tag(Value old, Roles tag);
  Value own_tag(Value old, Roles tag, uint32_t width) {
    return filled(width, (origins_(old) * kFirstTag & tag) != 0);
  }

  /// What is made inside an If, Block or Loop is forgotten at its Else or End.
  void open() { marks_.push_back(made_.size()); }
  void close();

  // These leave out what constants decide.
  Value filled(uint32_t width, bool bit) { return b_.constant(bit ? Bits::ones(width) : Bits(width)); }
  Value apply(Code code, Type type, std::vector<Value> operands, int64_t n = 0);
  Value invert(Value a) { return apply(Code::Not, b_.type(a), {a}); }
  Value both(Value a, Value b) { return apply(Code::And, b_.type(a), {a, b}); }
  Value either(Value a, Value b) { return apply(Code::Or, b_.type(a), {a, b}); }
  Value differ(Value a, Value b) { return apply(Code::Xor, b_.type(a), {a, b}); }
  Value equal(Value a, Value b) { return apply(Code::Eq, Type::bits(1), {a, b}); }
  Value any(Value a) { return apply(Code::ReduceOr, Type::bits(1), {a}); }
  Value mux(Value select, Value a, Value b) { return apply(Code::Mux, b_.type(a), {select, a, b}); }
  Value repeat(Value bit, uint32_t width) { return apply(Code::Replicate, Type::bits(width), {bit}); }
  /// Zeros unless the one bit `is_open` is 1.
  Value gate(Value is_open, Value a);
  Value blend(Value mask, Value a, Value b);

 private:
  [[nodiscard]] uint32_t width(Value old) const { return b_.old()[old].type.number; }
  /// Whether either all of its bits are x, or none is x or z.
  bool is_whole(Value old);
  /// Each of these gives None for a role that follows from the others.
  Value of_operation(Value old, Roles role);
  Value of_constant(Value old, Roles role);
  Value of_logic(const Instruction& step, Roles role);
  Value of_move(Value old, Roles role);
  Value of_shift(Value old, Roles role);
  Value of_mux(const Instruction& step, Roles role);
  Value of_comparison(const Instruction& step, Roles role);
  Value of_arithmetic(Value old, Roles role);
  Value tag_of_result(Value old, Roles tag);
  Value derive(Value old, Roles role);
  /// The instruction, on that role of each operand.
  Value on_all(const Instruction& step, Roles role);
  Value is_all_known(std::span<const Value> olds);
  /// Whether that role of two values is equal wherever the mask is 1.
  Value agree(const Instruction& step, Roles role, Value mask);

  Rewriter& b_;
  const Reach& reach_;
  size_t routine_;
  Origins origins_;
  std::unordered_map<uint64_t, Value> values_;
  std::unordered_map<Value, bool> is_whole_;
  std::vector<uint64_t> made_;
  std::vector<size_t> marks_;
};

}  // namespace verilane::program
