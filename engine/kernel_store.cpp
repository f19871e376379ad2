#include "engine/kernel_store.h"

namespace verilane {

fs::path compiled_kernel(const std::string& source, const Toolchain& toolchain,
                         const EngineOptions& options) {
  Digest key;
  toolchain.identify(key.add(source).add(toolchain.machine));
  const std::string binary = "kernel." + toolchain.machine;
  return options.cache.obtain("kernels", key.hex(), [&](const fs::path& folder) {
    write_file(folder / ("kernel" + toolchain.extension), source);
    toolchain.compile(folder / ("kernel" + toolchain.extension), folder / binary);
  }) / binary;
}

std::vector<fs::path> compiled_kernels(std::span<const Kernel> kernels, const Toolchain& toolchain,
                                       const EngineOptions& options) {
  std::vector<fs::path> binaries(kernels.size());
  parallel_for(kernels.size(), available_threads(),
               [&](size_t i) { binaries[i] = compiled_kernel(kernels[i].source, toolchain, options); });
  return binaries;
}

}  // namespace verilane
