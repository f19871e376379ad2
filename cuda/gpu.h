// The CUDA back end as the rest of the project sees it, with or without the toolkit.
#pragma once
#include "codegen/ir/kernel/target.h"
#include "engine/kernel_store.h"
#include "engine/machine.h"

namespace verilane::cuda {

struct GpuInfo {
  std::string name;
  int architecture = 0;  ///< 90 for sm_90.
  uint32_t multiprocessors = 0;
  uint32_t shared_bytes = 0;  ///< The most that one block may use.
  uint64_t memory_bytes = 0;
};

/// At least one; otherwise throws the environment error `no-gpu`, which says what is missing.
[[nodiscard]] std::vector<GpuInfo> find_gpus();

/// The GPU that the options name, or the same error, also if it is too old for our kernels.
[[nodiscard]] GpuInfo find_gpu(const EngineOptions& options);

/// The library that compiles kernels, or the same error.
[[nodiscard]] fs::path find_nvrtc();

/// Loads that library, which is slow, and throws the same error unless it can compile for the architecture.
void require_nvrtc(int architecture);

/// Compiles kernels to cubins, or to PTX for a GPU that is too new for it, with NVRTC, which needs no GPU.
/// Empty if NVRTC is absent.
[[nodiscard]] std::optional<Toolchain> toolchain(int architecture);

[[nodiscard]] inline Target target_for(const GpuInfo& gpu) {
  Target target = Target::of(Isa::Cuda);
  target.shared_bytes = gpu.shared_bytes;
  return target;
}

/// Makes a GPU the calling thread's. That fails if another process has it to itself.
void use_device(int index);

/// Any other thread that uses it, or one of its machines, must call `use_device` first.
[[nodiscard]] std::unique_ptr<Processor> make_processor(const EngineOptions& options);

}  // namespace verilane::cuda
