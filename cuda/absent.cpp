// Stands in for the back end where the CUDA toolkit was not found.
#include "cuda/gpu.h"
#include "support/diagnostic.h"

namespace verilane::cuda {
namespace {

Error absent() {
  return environment_error("no-gpu", "this verilane was built without the CUDA toolkit",
                           "put nvcc on PATH and build again, or choose a CPU back end");
}

}  // namespace

std::vector<GpuInfo> find_gpus() { throw absent(); }
GpuInfo find_gpu(const EngineOptions& /*options*/) { throw absent(); }
fs::path find_nvrtc() { throw absent(); }
void require_nvrtc(int /*architecture*/) { throw absent(); }
std::optional<Toolchain> toolchain(int /*architecture*/) { return std::nullopt; }
void use_device(int /*index*/) { throw absent(); }
std::unique_ptr<Processor> make_processor(const EngineOptions& /*options*/) { throw absent(); }

}  // namespace verilane::cuda
