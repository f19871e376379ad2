#pragma once
#include "codegen/embedded/package.h"

namespace verilane::embedded {

/// Where a C compiler puts each input among the held values; then the size of them all.
[[nodiscard]] std::vector<size_t> held_offsets(const Graph& graph);

/// The longest warm-up of the kernels whose cycles can be split.
[[nodiscard]] uint32_t longest_warm_up(const Package& package);

/// The constants and tables that runtime/tables.h describes.
[[nodiscard]] std::string tables_text(const Package& package);

}  // namespace verilane::embedded
