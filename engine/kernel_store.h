#pragma once
#include "codegen/kernels.h"
#include "engine/job.h"
#include "support/digest.h"

namespace verilane {

/// A way from a kernel's source to a file that can be loaded.
struct Toolchain {
  std::string machine;    ///< What the file runs on, such as "avx2" or "sm_90".
  std::string extension;  ///< Of the source file.
  /// Adds all that affects the result besides the source: the compiler and its flags.
  std::function<void(Digest&)> identify;
  std::function<void(const fs::path& source, const fs::path& binary)> compile;
};

/// The compiled kernel: cached, or compiled now. In the cache its source lies beside it.
[[nodiscard]] fs::path compiled_kernel(const std::string& source, const Toolchain& toolchain,
                                       const EngineOptions& options);

/// The same for several, compiled side by side.
[[nodiscard]] std::vector<fs::path> compiled_kernels(std::span<const Kernel> kernels,
                                                     const Toolchain& toolchain,
                                                     const EngineOptions& options);

}  // namespace verilane
