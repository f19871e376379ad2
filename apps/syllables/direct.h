// The direct method: rtl/syllables.v does all the counting, and this only drives it.
#pragma once
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"
#include "workflows/model/backends.h"

namespace verilane::syllables {

[[nodiscard]] Solution solve_directly(const Problem& problem, BackendKind backend,
                                      const EngineOptions& options);

/// How often the word must pass through a design of `lanes` lanes, which is at least the alphabet's size.
[[nodiscard]] uint32_t passes_needed(uint32_t alphabet_size, uint32_t lanes);

/// With `ring` loaded, the first lanes give the answers for some consecutive shifts.
struct Pass {
  Bits ring;
  uint32_t first_shift = 0;
  uint32_t shifts = 0;
};

[[nodiscard]] std::vector<Pass> plan_passes(const Problem& problem, uint32_t lanes);

/// For each pass: load the ring, stream the word, and read out that pass's answers, which alone are recorded.
[[nodiscard]] Stimulus direct_stimulus(const Problem& problem, std::span<const Signal> inputs);

}  // namespace verilane::syllables
