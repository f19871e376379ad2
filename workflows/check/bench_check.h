#pragma once
#include "workflows/check/check.h"
#include "workflows/sim/plan.h"

namespace verilane {

struct BenchCheckResult {
  struct Entrant {
    BackendKind kind = BackendKind::Interp;
    uint64_t lanes = 0;   ///< Those compared, from the first.
    std::string skipped;  ///< Why it ran no more, if that was not for want of time.
  };
  struct Difference {
    uint64_t lane = 0;
    std::string what;  ///< Such as "line 3 of the text".
    std::vector<std::pair<BackendKind, std::string>> values;
  };
  Effort effort;  ///< The first back end's.
  std::vector<Entrant> entrants;
  std::optional<Difference> difference;
};

/// Runs a bench on several back ends, and compares each lane's text and verdict with the first back end's.
/// If no two could be compared, that is the input error `nothing-compared`.
[[nodiscard]] BenchCheckResult check_bench(const Testbench& bench, SimOptions job,
                                           const CheckOptions& options, Monitor& monitor);

}  // namespace verilane
