// Four states in a plain program.
//
// A variable holds its bits that are 1. If it can hold x or z, hidden *rails* of the same type go beside it:
//
//     role      0 1 x z
//     (itself)  0 1 0 0
//     known     1 1 0 0    It stays as it is once a design has been reset.
//     low       1 0 0 0    In place of `known` for single bits, whose logic and edges it halves.
//     floating  0 0 0 1    Only where z can arrive, and something tells it from x.
//
// All zeros is x, so what was never written, or lies outside its variable, reads as x with no further code.
#pragma once
#include <map>

#include "codegen/ir/program/program.h"

namespace verilane::program {

struct FourStateOptions {
  std::vector<std::string> unknown_inputs;  ///< The ports that may be given x or z.
  bool shows_all = false;                   ///< Keeps the rails that only a waveform would read.
  bool traces_origins = false;              ///< Further rails say where each x began.
};

struct Rails {
  VariableId known = VariableId::None;
  VariableId low = VariableId::None;
  VariableId floating = VariableId::None;
};

/// Where an x or z comes into being.
struct UnknownOrigin {
  enum class Kind : uint8_t { Unassigned, Floating, Contested, Literal, Index, Element, Division, Input };
  Kind kind = Kind::Unassigned;
  VariableId variable = VariableId::None;  ///< Unless it is a Literal, a Division or an Input.
  Location location = 0;
};

struct FourStates {
  std::map<VariableId, Rails> rails;  ///< Of the static variables that have any.
  std::vector<UnknownOrigin> origins;
  /// If the running process has tested an x since it last waited, this holds that origin's index plus 1.
  VariableId suspect = VariableId::None;
};

/// As `make_plain`, but x and z act as IEEE 1800 says.
[[nodiscard]] FourStates make_plain_in_four_states(Program& program, const FourStateOptions& options);

}  // namespace verilane::program
