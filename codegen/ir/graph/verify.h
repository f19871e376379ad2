#pragma once
#include <optional>

#include "codegen/ir/graph/graph.h"

namespace verilane {

/// The widest value, counting all copies, and the largest memory, in bits.
inline constexpr uint64_t kMaxValueBits = uint64_t{1} << 26;
inline constexpr uint64_t kMaxMemoryBits = uint64_t{1} << 31;

/// The first rule of graph.h that `graph` breaks, if any. A graph that passes is safe to run.
[[nodiscard]] std::optional<std::string> find_defect(const Graph& graph);

}  // namespace verilane
