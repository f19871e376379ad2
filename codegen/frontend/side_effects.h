// read_slang evaluates every operand of `?:`, `&&` and `||`, so one that should be skipped must have no
// effect.
#pragma once
#include <optional>
#include <string>

#include "codegen/frontend/syntax_tree.h"

namespace verilane::frontend {

struct SkippableEffect {
  std::string name;  ///< Of the variable that is assigned, or the function that asserts.
  std::string module;
};

/// What operands that may be skipped do, themselves or through the functions that they call.
struct SkippableEffects {
  std::optional<SkippableEffect> write;
  std::optional<SkippableEffect> assertion;
};

[[nodiscard]] SkippableEffects find_skippable_effects(const SyntaxTree& tree);

}  // namespace verilane::frontend
