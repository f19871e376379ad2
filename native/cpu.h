#pragma once
#include "codegen/passes/target.h"
#include "engine/kernel_store.h"
#include "support/shared_library.h"

namespace verilane::native {

/// The instruction sets that kernels can be compiled for here, slowest first.
[[nodiscard]] std::vector<Isa> compilable_isas();
/// Whether this processor runs kernels for `isa`.
[[nodiscard]] bool supports(Isa isa);
[[nodiscard]] Isa best_isa();

/// Compiles kernels to shared libraries with the C++ compiler.
[[nodiscard]] Toolchain toolchain(Isa isa);

[[nodiscard]] std::vector<SharedLibrary> load_kernels(const std::vector<std::string>& sources, Isa isa,
                                                      const EngineOptions& options);

}  // namespace verilane::native
