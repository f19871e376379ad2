// Compiles Verilator's output. Its own makefiles would do, but they name the compiler that Verilator was
// built with, need Python, refuse a folder with a space in its path, and rebuild the runtime every time.
#pragma once
#include "support/cache.h"
#include "support/digest.h"
#include "support/process.h"

namespace verilane {

/// Runs Verilator with its own folder first on PATH, where a conda environment keeps the Perl it needs.
[[nodiscard]] Command verilator_command(std::vector<std::string> arguments, const fs::path& directory);

/// Adds what `compile_model` depends on besides its files: the tools, their options and this processor.
void add_toolchain(Digest& key);

/// Makes `program` from the .cpp files in `folder` and the C++ text `main`.
void compile_model(const fs::path& folder, std::string_view main, const fs::path& program,
                   const Cache& cache);

}  // namespace verilane
