#include "cuda/nvrtc.h"

#include <fmt/core.h>
#include <nvrtc.h>

#include "cuda/gpu.h"
#include "support/diagnostic.h"
#include "support/shared_library.h"

namespace verilane::cuda {
namespace {

#define VERILANE_NVRTC(name) nvrtc().function<decltype(name)>(#name)

const fs::path& found_at_build() {
  static const fs::path path = fs::path(NVRTC_FOLDER) / NVRTC_NAME;
  return path;
}

const SharedLibrary& nvrtc() {
  try {
    static const SharedLibrary library(fs::exists(found_at_build()) ? found_at_build() : NVRTC_NAME);
    return library;
  } catch (const Error& error) {
    throw environment_error("no-gpu", "NVRTC was not found: " + error.diagnostic().message,
                            "install the CUDA toolkit, or choose a CPU back end");
  }
}

std::vector<std::string> flags_for(int architecture) {
  return {fmt::format("--gpu-architecture=sm_{}", architecture),
          "--std=c++17",
          "--generate-line-info",
          "--device-as-default-execution-space",
          "--disable-warnings",
          "--fmad=false"};
}

void compile(int architecture, const fs::path& source, const fs::path& binary) {
  const std::vector<std::string> flags = flags_for(architecture);
  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  nvrtcProgram program = nullptr;
  VERILANE_NVRTC(nvrtcCreateProgram)(&program, read_file(source).c_str(), "kernel.cu", 0, nullptr, nullptr);
  const nvrtcResult result =
      VERILANE_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(arguments.size()), arguments.data());
  const bool compiled = result == NVRTC_SUCCESS;
  size_t size = 0;
  (compiled ? VERILANE_NVRTC(nvrtcGetCUBINSize) : VERILANE_NVRTC(nvrtcGetProgramLogSize))(program, &size);
  std::string output(size, '\0');
  (compiled ? VERILANE_NVRTC(nvrtcGetCUBIN) : VERILANE_NVRTC(nvrtcGetProgramLog))(program, output.data());
  VERILANE_NVRTC(nvrtcDestroyProgram)(&program);
  if (!compiled)
    throw environment_error(
        "compiler-failed",
        fmt::format("NVRTC failed on a kernel: {}", VERILANE_NVRTC(nvrtcGetErrorString)(result)),
        "check that the CUDA toolkit supports this GPU", output.substr(0, 4000));
  write_file(binary, output);
}

}  // namespace

Toolchain nvrtc_toolchain(int architecture) {
  const auto identify = [architecture](Digest& key) {
    for (const std::string& flag : flags_for(architecture)) key.add(flag);
    // Loading NVRTC to ask its version takes longer than many runs do.
    if (fs::exists(found_at_build())) return void(key.add_program(found_at_build()));
    int major = 0;
    int minor = 0;
    VERILANE_NVRTC(nvrtcVersion)(&major, &minor);
    key.add(fmt::format("{}.{}", major, minor));
  };
  return {fmt::format("sm_{}", architecture), ".cu", identify,
          [architecture](const fs::path& source, const fs::path& binary) {
            compile(architecture, source, binary);
          }};
}

std::optional<Toolchain> toolchain(int architecture) {
  try {
    nvrtc();
  } catch (const Error&) {
    return std::nullopt;
  }
  return nvrtc_toolchain(architecture);
}

}  // namespace verilane::cuda
