#pragma once
#include "codegen/frontend/draft.h"

namespace verilane::frontend {

/// Orders a finished draft into a graph, leaving out what nothing reads. Words that feed themselves are split
/// into bits, and only those; a bit that feeds itself is the input error `comb-loop`.
[[nodiscard]] Graph untangle(const Draft& draft);

}  // namespace verilane::frontend
