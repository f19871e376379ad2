// The direct method: rtl/syllables.v does all the counting, and this only drives it.
#pragma once
#include "api/backends.h"
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"

namespace verilane::syllables {

[[nodiscard]] Solution solve_directly(const Problem& problem, BackendKind backend,
                                      const EngineOptions& options);

/// How often the word must pass through a design of `lanes` lanes, which is at least the alphabet's size.
[[nodiscard]] uint32_t passes_needed(uint32_t alphabet_size, uint32_t lanes);

/// For each pass: load the ring, stream the word, and read out that pass's answers, which alone are recorded.
[[nodiscard]] Stimulus direct_stimulus(const Problem& problem, std::span<const Signal> inputs);

/// Gives each of the three steps a kernel of its own, so that the same kernels serve every problem.
[[nodiscard]] EngineOptions direct_options(EngineOptions options);

}  // namespace verilane::syllables
