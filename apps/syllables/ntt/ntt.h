// The NTT method, three ways; ntt/tables.h explains it.
#pragma once
#include "apps/syllables/ntt/modular.h"
#include "apps/syllables/problem.h"
#include "apps/syllables/solution.h"
#include "workflows/model/backends.h"

namespace verilane::syllables {

/// An answer is at most half the length, rounded up, and is exact as long as it stays below the prime.
inline constexpr uint64_t kLongestNttWord = 2 * uint64_t{kPrime - 1};

/// Hand-written C++, vectorised for a CPU's instruction set.
[[nodiscard]] Solution ntt_on_cpu(const Problem& problem, Isa isa, unsigned threads);

/// Simulates a model of rtl/syllables_ntt.v that has the problem's K.
[[nodiscard]] Solution ntt_in_rtl(const Problem& problem, const Model& model, BackendKind backend,
                                  const EngineOptions& options);

}  // namespace verilane::syllables
