#pragma once
#include "codegen/frontend/draft.h"

namespace verilane::frontend {

/// Adds a statement for each edge that triggers a `$check` or `$print` cell, in the order of the source.
void import_statements(Draft& draft);

}  // namespace verilane::frontend
