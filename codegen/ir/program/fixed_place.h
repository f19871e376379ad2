#pragma once
#include "codegen/ir/program/program.h"

namespace verilane::program {

/// Whether a place has no step but Part, so that it always means the same bits.
[[nodiscard]] inline bool is_fixed(const Routine& routine, Value place) {
  while (routine[place].code == Code::Part) place = routine[place].operands[0];
  return routine[place].code == Code::Variable;
}

}  // namespace verilane::program
