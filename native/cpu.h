#pragma once
#include "codegen/passes/target.h"
#include "engine/kernel_store.h"

namespace verilane::native {

/// The instruction sets that kernels can be compiled for here, slowest first.
[[nodiscard]] std::vector<Isa> compilable_isas();
/// Whether this processor runs kernels for `isa`.
[[nodiscard]] bool supports(Isa isa);
[[nodiscard]] Isa best_isa();

/// Compiles kernels to shared libraries with the C++ compiler.
[[nodiscard]] Toolchain toolchain(Isa isa);

}  // namespace verilane::native
