#pragma once
#include <array>

#include "workflows/sim/lane.h"

namespace verilane {

/// The lanes that failed, or timed out, for one reason.
struct SimGroup {
  uint64_t lanes = 0;
  SimEnd earliest;  ///< By time, then lane.
};

struct SimResult {
  static constexpr size_t kMostListed = 10000;

  uint64_t lanes = 0;  ///< Those judged, which are fewer than all if `cut_short`.
  bool cut_short = false;
  double seconds = 0;
  std::string precision;
  std::array<uint64_t, 4> counts{};  ///< By Verdict.
  std::vector<SimGroup> groups;      ///< In the order of their first lanes.
  std::vector<SimEnd> failures;      ///< The first lanes that failed or timed out.
  std::optional<SimEnd> alone;       ///< If there was one lane, whose text went to the console.

  [[nodiscard]] uint64_t count(Verdict verdict) const { return counts.at(static_cast<size_t>(verdict)); }
  [[nodiscard]] uint64_t failing() const { return count(Verdict::Failed) + count(Verdict::TimedOut); }
};

/// Runs a bench in each lane, judges each, and writes the results.
SimResult sim(const Testbench& bench, const SimOptions& options, Console& console);

}  // namespace verilane
