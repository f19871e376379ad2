#include "engine/kernel_store.h"

namespace verilane {
namespace {

fs::path prebuilt_path(const std::string& source, const Toolchain& toolchain, const EngineOptions& options) {
  return options.prebuilt / (digest_of(source) + "." + toolchain.machine);
}

}  // namespace

fs::path compiled_kernel(const std::string& source, const Toolchain& toolchain,
                         const EngineOptions& options) {
  if (!options.prebuilt.empty())
    if (fs::path path = prebuilt_path(source, toolchain, options); fs::exists(path)) return path;
  Digest key;
  toolchain.identify(key.add(source).add(toolchain.machine));
  const std::string binary = "kernel." + toolchain.machine;
  return options.cache.obtain("kernels", key.hex(), [&](const fs::path& folder) {
    write_file(folder / ("kernel" + toolchain.extension), source);
    toolchain.compile(folder / ("kernel" + toolchain.extension), folder / binary);
  }) / binary;
}

std::vector<fs::path> compiled_kernels(const std::vector<std::string>& sources, const Toolchain& toolchain,
                                       const EngineOptions& options) {
  std::vector<fs::path> binaries(sources.size());
  parallel_for(sources.size(), available_threads(),
               [&](size_t i) { binaries[i] = compiled_kernel(sources[i], toolchain, options); });
  return binaries;
}

void prebuild_kernel(const std::string& source, const Toolchain& toolchain, const EngineOptions& options) {
  write_file(prebuilt_path(source, toolchain, options),
             read_file(compiled_kernel(source, toolchain, options)));
}

}  // namespace verilane
