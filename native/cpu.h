#pragma once
#include "codegen/ir/kernel/target.h"
#include "engine/kernel_store.h"
#include "engine/machine.h"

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

/// The options' tuning must be settled.
[[nodiscard]] std::unique_ptr<Processor> make_processor(Isa isa, const EngineOptions& options);

}  // namespace verilane::native
