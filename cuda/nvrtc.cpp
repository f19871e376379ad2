#include "cuda/nvrtc.h"

#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <algorithm>

#include "cuda/gpu.h"
#include "support/diagnostic.h"
#include "support/shared_library.h"

namespace verilane::cuda {
namespace {

#define VERILANE_NVRTC(name) nvrtc().function<decltype(name)>(#name)

constexpr int kOldestMajor = 11;

/// Newest first, from the version that we were built with, which the driver is known to run.
std::vector<std::string> library_names() {
  std::vector<std::string> names;
  for (int major = CUDA_VERSION / 1000; major > kOldestMajor; --major)
    names.push_back(fmt::format("libnvrtc.so.{}", major));
  names.emplace_back("libnvrtc.so.11.2");  // All of 11.2 to 11.8 have this one.
  return names;
}

/// Empty if it is left to the system's loader.
const fs::path& library_file() {
  static const fs::path file = []() -> fs::path {
    if (const char* chosen = std::getenv("VERILANE_NVRTC"); chosen != nullptr && *chosen != '\0')
      return chosen;
    std::vector<fs::path> folders = {NVRTC_FOLDER};
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
      if (const char* root = std::getenv(variable)) folders.push_back(fs::path(root) / "lib64");
    folders.emplace_back("/usr/local/cuda/lib64");
    std::error_code ignored;
    for (const std::string& name : library_names())
      for (const fs::path& folder : folders)
        if (fs::exists(folder / name, ignored)) return folder / name;
    return {};
  }();
  return file;
}

/// NVRTC asks the loader for its builtins by their bare name, which finds them if they are loaded already.
void load_builtins_beside(const SharedLibrary& library) {
  int major = 0;
  int minor = 0;
  library.function<decltype(nvrtcVersion)>("nvrtcVersion")(&major, &minor);
  const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  for (const fs::path& file : {library.path(), fs::canonical(library.path())})
    if (fs::exists(file.parent_path() / name)) {
      static const SharedLibrary builtins(file.parent_path() / name);
      return;
    }
}

SharedLibrary load_nvrtc() {
  std::string cause;
  for (const std::string& name :
       library_file().empty() ? library_names() : std::vector{library_file().string()}) {
    try {
      SharedLibrary library(name);
      load_builtins_beside(library);
      return library;
    } catch (const Error& error) {
      if (cause.empty()) cause = error.diagnostic().message;
    }
  }
  throw environment_error(
      "no-gpu", "NVRTC could not be loaded: " + cause,
      "install the CUDA toolkit, set VERILANE_NVRTC to its library, or choose a CPU back end");
}

const SharedLibrary& nvrtc() {
  static const SharedLibrary library = load_nvrtc();
  return library;
}

/// The newest that NVRTC knows and the GPU can run.
int nearest_architecture(int gpu) {
  int count = 0;
  VERILANE_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> known(count);
  VERILANE_NVRTC(nvrtcGetSupportedArchs)(known.data());
  std::erase_if(known, [&](int each) { return each > gpu; });
  if (known.empty())
    throw environment_error("no-gpu", fmt::format("this NVRTC no longer compiles for sm_{}", gpu),
                            "use an older CUDA toolkit");
  return std::ranges::max(known);
}

std::vector<std::string> common_flags() {
  return {"--std=c++17", "--generate-line-info", "--device-as-default-execution-space", "--disable-warnings",
          "--fmad=false"};
}

void compile(int architecture, const fs::path& source, const fs::path& binary) {
  // For a GPU that is newer than NVRTC, the driver compiles PTX.
  const int nearest = nearest_architecture(architecture);
  const bool is_ptx = nearest != architecture;
  std::vector<std::string> flags = common_flags();
  flags.push_back(fmt::format("--gpu-architecture={}_{}", is_ptx ? "compute" : "sm", nearest));
  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  nvrtcProgram program = nullptr;
  VERILANE_NVRTC(nvrtcCreateProgram)(&program, read_file(source).c_str(), "kernel.cu", 0, nullptr, nullptr);
  const nvrtcResult result =
      VERILANE_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(arguments.size()), arguments.data());
  const bool compiled = result == NVRTC_SUCCESS;
  size_t size = 0;
  const std::string product = !compiled ? "nvrtcGetProgramLog" : is_ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN";
  nvrtc().function<decltype(nvrtcGetPTXSize)>((product + "Size").c_str())(program, &size);
  std::string output(size, '\0');
  nvrtc().function<decltype(nvrtcGetPTX)>(product.c_str())(program, output.data());
  VERILANE_NVRTC(nvrtcDestroyProgram)(&program);
  if (!compiled)
    throw environment_error(
        "compiler-failed",
        fmt::format("NVRTC failed on a kernel: {}", VERILANE_NVRTC(nvrtcGetErrorString)(result)),
        "check that the CUDA toolkit supports this GPU", output.substr(0, 4000));
  write_file(binary, output);
}

}  // namespace

fs::path find_nvrtc() {
  // Loading it takes longer than many runs do.
  return fs::exists(library_file()) ? library_file() : nvrtc().path();
}

void require_nvrtc(int architecture) { std::ignore = nearest_architecture(architecture); }

Toolchain nvrtc_toolchain(int architecture) {
  const auto identify = [](Digest& key) {
    for (const std::string& flag : common_flags()) key.add(flag);
    key.add_program(find_nvrtc());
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
