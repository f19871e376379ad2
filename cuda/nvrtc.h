#pragma once
#include "engine/kernel_store.h"

namespace verilane::cuda {

/// Loads NVRTC only when a kernel must be compiled, and throws `no-gpu` then if it is absent.
[[nodiscard]] Toolchain nvrtc_toolchain(int architecture);

}  // namespace verilane::cuda
