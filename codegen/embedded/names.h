// Verilog's names as C's.
#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane::embedded {

/// Whether the text can start the names of files, functions and types.
[[nodiscard]] bool is_prefix(std::string_view text);

/// A prefix that is like `name`.
[[nodiscard]] std::string as_prefix(std::string_view name);

/// A different member name for each input, then each output. A name that is safe in C and C++ is kept.
[[nodiscard]] std::vector<std::string> member_names(const Graph& graph, std::string_view prefix);

}  // namespace verilane::embedded
