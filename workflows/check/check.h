#pragma once
#include "workflows/check/compare.h"
#include "workflows/model/simulator.h"

namespace verilane {

struct CheckOptions {
  std::vector<BackendKind> backends;  ///< Empty for all that are available.
  uint64_t budget_seconds = 5;        ///< About how long each slow back end may simulate.
  bool full = false;                  ///< They run the whole job, however long it takes.
  bool last_rows_only = false;  ///< A back end that runs all cycles is compared only where each lane ends.
};

struct CheckResult {
  Effort effort;  ///< The whole job, and the first back end's times.
  std::vector<Contender> contenders;
  std::optional<Mismatch> mismatch;
  std::vector<Diagnostic> explanations;  ///< Undefined values that may have caused the mismatch.
};

/// Runs a job on several back ends, up to their first difference. If no bit could be compared, that is the
/// input error `nothing-compared`.
[[nodiscard]] CheckResult check(const Design& design, const Setup& setup, const CheckOptions& options,
                                Monitor& monitor);

}  // namespace verilane
