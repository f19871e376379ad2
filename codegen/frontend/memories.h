#pragma once
#include "codegen/frontend/draft.h"
#include "codegen/frontend/outline.h"

namespace verilane::frontend {

/// Defines the read ports' cells. An array becomes a memory, unless it is mostly reached at constant
/// addresses, as by a loop: then its words become registers.
void import_memories(Draft& draft, const Outline& outline);

}  // namespace verilane::frontend
