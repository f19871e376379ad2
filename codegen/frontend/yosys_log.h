#pragma once
#include "codegen/frontend/source_map.h"
#include "support/diagnostic.h"

namespace verilane::frontend {

/// The errors, and the warnings worth a user's time, that either reader wrote to the log.
[[nodiscard]] std::vector<Diagnostic> diagnostics_in(std::string_view log, const SourceMap& source_map);

/// The error for a failed run: the first one in full, with the others as its detail.
[[nodiscard]] Error failure_of(int status, std::string_view log, const SourceMap& source_map);

}  // namespace verilane::frontend
