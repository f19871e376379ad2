#pragma once
#include "codegen/frontend/draft.h"

namespace verilane::frontend {

/// Inclusive, and clamped to well inside the range of the type.
struct Bounds {
  int64_t low = 0;
  int64_t high = 0;
};

/// What a number can be, going by its constant bits.
[[nodiscard]] Bounds bounds_of(const Draft& draft, const Sig& bits, bool is_signed);

/// Adds a hazard for each division that may be by zero and each select that may be out of range.
void add_operator_hazards(Draft& draft);

}  // namespace verilane::frontend
