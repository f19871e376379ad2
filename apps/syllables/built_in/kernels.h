// What the drivers of the built-in kernels share.
#pragma once
#include <fmt/core.h>

#include "apps/syllables/built_in.h"
#include "support/diagnostic.h"
#include "syllables_portable.h"

/// The members of a structure that stands for one emitted kernel, so that a template can drive any.
#define SYLLABLES_KERNEL(prefix)               \
  using Sim = prefix##_sim;                    \
  using Inputs = prefix##_inputs;              \
  using Ports = prefix##_ports;                \
  static constexpr auto kNew = prefix##_new;   \
  static constexpr auto kFree = prefix##_free; \
  static constexpr auto kRun = prefix##_run

namespace verilane::syllables {

static_assert(syllables_portable_vowels_bits == kLargestAlphabet && syllables_portable_answer_bits == 32,
              "VERILANE_FLAGSHIP must be rtl/syllables.v with its default parameters");

inline void check_status(verilane_status status) {
  if (status == VERILANE_NO_MEMORY) throw std::bad_alloc();
  if (status == VERILANE_UNSUPPORTED || status == VERILANE_CUDA_ERROR)
    throw environment_error("gpu-failed", "the built-in kernels did not start",
                            "build again with this GPU in CMAKE_CUDA_ARCHITECTURES");
  if (status != VERILANE_OK)
    throw internal_error(fmt::format("a built-in kernel gave status {}", static_cast<int>(status)));
}

/// Only in a build with CUDA.
[[nodiscard]] Solution run_built_in_on_gpu(const Problem& problem, const EngineOptions& options);

}  // namespace verilane::syllables
