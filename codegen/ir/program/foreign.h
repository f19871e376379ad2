// What a program knows of the C functions that it calls.
//
// A call passes values for each argument in turn: for an array its two bounds, its size and its elements,
// lowest index first. It gets back the result, and then the elements of each argument that is no input. A
// value of four states goes as a string of binary digits, and comes back as a token for BitsOfToken.
#pragma once
#include <string>
#include <vector>

#include "support/bits.h"

namespace verilane::program {

/// The m of a Foreign. Each adds its operands to those of the call. Call then makes it, and Call and Take
/// give the next value that it left. Give gives nothing of use.
enum class ForeignStep : uint8_t { Give, Call, Take };

/// The declaration of $system, which takes a string and gives an int.
inline constexpr std::string_view kSystemCall = "$system";

/// Whichever of the two its type has.
struct ForeignValue {
  Bits bits;
  std::string text;
};

/// Each enumerator is its letter in the text form.
struct ForeignType {
  enum class Kind : char {
    // clang-format off
    Void = 'v', Signed = 's', Unsigned = 'u', Real = 'r', Shortreal = 'f', Handle = 'h', String = 't',
    Bit = 'b', Logic = 'l', BitVector = 'B', LogicVector = 'L',
    // clang-format on
  };
  enum class Shape : char { Single = '.', Array = 'a', OpenArray = 'o' };
  enum class Direction : char { Input = '<', Output = '>' };  ///< An inout is an Output.

  Direction direction = Direction::Output;
  Shape shape = Shape::Single;
  Kind kind = Kind::Void;
  uint32_t width = 1;  ///< Of an element.

  [[nodiscard]] bool has_four_states() const { return kind == Kind::Logic || kind == Kind::LogicVector; }
};

struct ForeignFunction {
  std::string name;  ///< In C.
  bool is_pure = false;
  ForeignType result;
  std::vector<ForeignType> arguments;
  std::string scope;  ///< The path of its declaration, if it is a `context` import.
};

/// Such as `add pure >.s32 <.s32 <.s32`, with any scope on a second line.
[[nodiscard]] std::string declaration_of(const ForeignFunction& function);
/// Throws the input error `bad-program`.
[[nodiscard]] ForeignFunction parse_declaration(std::string_view text);

}  // namespace verilane::program
