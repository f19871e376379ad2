#pragma once
#include "codegen/frontend/draft.h"

namespace verilane::frontend {

/// The output of a combinational cell, in the graph's unsigned operations. Nothing is folded.
/// Refuses a cell that it does not know.
NodeId import_operator(Draft& draft, const Cell& cell);

}  // namespace verilane::frontend
