#pragma once
#include <span>

#include "codegen/ir/program/program.h"

namespace verilane::program {

/// Whether `evaluate` knows the code. It knows Eq and Mux only of Bits.
[[nodiscard]] constexpr bool can_evaluate(Code code) {
  return (code >= Code::Not && code <= Code::Log2) || (code >= Code::RealMath && code <= Code::FloatOfReal) ||
         code == Code::Draw;
}

/// The meaning of every pure two-state operation from Bits to Bits.
[[nodiscard]] Bits evaluate(const Instruction& instruction, std::span<const Bits* const> operands);

/// The meaning of RealMath. Functions of one operand ignore b.
[[nodiscard]] double evaluate(RealFunction function, double a, double b);

}  // namespace verilane::program
