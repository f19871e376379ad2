// What each code is called, and what it takes and gives. The text form and the verifier share this.
#pragma once
#include <optional>
#include <span>
#include <string_view>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// What an instruction's n or m stands for.
enum class Number : uint8_t {
  // clang-format off
  Unused, Flag, Integer, Letter, Strengths,
  Constant, Text, Variable, Routine, Scope, ScopeOrNone,
  RealFunction, ReportKind, CheckKind, Distribution, FileAction, DumpAction,
  // clang-format on
};

struct Signature {
  Code code;
  std::string_view name;
  /// A letter for each operand. Those after a `?` are optional, and one before a `*` repeats, or is absent.
  ///
  ///     v any value   b Bits   1 one bit   i an int   l 64 bits   s a string   L a List
  ///     a a value of a's type   = a value of the result's type   k the key, e the element of what a holds
  ///     p any place   P a place of Bits   C a place of a List or Map   t a trigger   . anything
  std::string_view operands;
  /// `-` for none, or one of the letters above. Here `v`, `b` and `L` leave the choice to the instruction,
  /// and `*` means a rule of the code's own.
  char result = '-';
  Number n = Number::Unused;
  Number m = Number::Unused;
};

inline constexpr size_t kCodeCount = index_of(Code::DumpSwitch) + 1;

[[nodiscard]] const Signature& signature_of(Code code);

/// The type that a letter of a signature stands for, if it stands for just one. This and `implied_type` need
/// only that the operands exist, and that their types are sound.
[[nodiscard]] std::optional<Type> type_of_letter(const Program& program, const Routine& routine,
                                                 const Instruction& instruction, char letter);
/// The instruction's type, if its code, numbers and operands decide it. That of a Call is taken to be none.
[[nodiscard]] std::optional<Type> implied_type(const Program& program, const Routine& routine,
                                               const Instruction& instruction);

/// The words for an enumeration's values, in order.
using Words = std::span<const std::string_view>;
/// Empty unless the number is of an enumeration.
[[nodiscard]] Words words_of(Number number);
/// Defined for each enumeration of program.h but Code.
template <class Enum>
[[nodiscard]] Words words_of();

}  // namespace verilane::program
