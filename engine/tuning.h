// The tunings that the cache keeps.
#pragma once
#include "codegen/ir/kernel/target.h"
#include "engine/job.h"

namespace verilane {

[[nodiscard]] Target tuned(Target target, const std::optional<Tuning>& tuning);

/// Such as "clang++, -O3, unroll 64": how it differs from the defaults.
[[nodiscard]] std::string to_string(const Tuning& tuning);

/// What a tuning is for.
struct TuningKey {
  const Graph& netlist;
  Isa isa;
  KernelForm form;
};

/// The options with their tuning settled: their own, or else the one that is kept, or else the defaults.
[[nodiscard]] EngineOptions with_tuning(EngineOptions options, const TuningKey& key);

/// Replaces any earlier one.
void keep_tuning(const Cache& cache, const TuningKey& key, const Tuning& tuning);

}  // namespace verilane
