#pragma once
#include "codegen/ir/kernel/target.h"
#include "engine/kernel_store.h"
#include "support/shared_library.h"

namespace verilane::native {

/// The instruction sets that kernels can be compiled for here, slowest first.
[[nodiscard]] std::vector<Isa> compilable_isas();
/// Whether this processor runs kernels for `isa`.
[[nodiscard]] bool supports(Isa isa);
[[nodiscard]] Isa best_isa();

/// What a kernel's line table names: its own C++, or the Verilog that its assembly points to. It cannot have
/// both, since the compiler and the assembly would each number their files from 1.
enum class Lines { Kernel, Verilog };

/// Compiles kernels to shared libraries with the C++ compiler.
[[nodiscard]] Toolchain toolchain(Isa isa, const Tuning& tuning = {}, Lines lines = Lines::Kernel);

[[nodiscard]] std::vector<SharedLibrary> load_kernels(const std::vector<std::string>& sources, Isa isa,
                                                      const EngineOptions& options, Lines lines);

}  // namespace verilane::native
