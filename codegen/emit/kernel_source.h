// The printers, which spell a kernel's plan as one self-contained C++ or CUDA file. The same plan gives the
// same bytes.
#pragma once
#include "codegen/ir/kernel/array.h"
#include "codegen/ir/kernel/lockstep.h"

namespace verilane {

[[nodiscard]] std::string kernel_source(const ArrayPlan& plan);

/// The graph gives names and source lines. A kernel that shares its object file with other code needs an
/// `embedded_name` for its symbols, and has no line table: that would clash with the compiler's own.
[[nodiscard]] std::string kernel_source(const batch::Plan& plan, const Graph& graph,
                                        std::string_view embedded_name = {});

[[nodiscard]] std::string kernel_source(const words::Plan& plan, const Graph& graph);

[[nodiscard]] std::string kernel_source(const lockstep::Plan& plan, std::string_view bench,
                                        std::span<const std::string> locations);

}  // namespace verilane
