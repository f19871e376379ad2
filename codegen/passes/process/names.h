// What the source calls a variable and its parts.
#pragma once
#include <string>

#include "codegen/passes/process/draft.h"

namespace verilane::process {

/// Its path below the top module.
[[nodiscard]] std::string name_of(const program::Program& program, VariableId variable);

/// Whether it is a static variable of Bits to which the source gives a path.
[[nodiscard]] bool is_named(const program::Program& program, VariableId variable);

/// A plain vector or union inside a variable. No register spans two of them.
struct Leaf {
  uint32_t first = 0;
  uint32_t end = 0;
};
[[nodiscard]] Leaf leaf_at(const program::Program& program, VariableId variable, uint32_t bit);

/// Such as `[3].data[7:4]`, for bits of one leaf. Empty for all of the variable.
[[nodiscard]] std::string part_name(const program::Program& program, VariableId variable, uint32_t first,
                                    uint32_t width);

/// A variable's value as a signal shows it, with any array's leftmost element highest. It is its own inverse.
[[nodiscard]] NodeId leftmost_highest(Draft& draft, const program::Program& program, program::ShapeId shape,
                                      NodeId value);

}  // namespace verilane::process
