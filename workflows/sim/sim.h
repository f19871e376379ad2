#pragma once
#include <array>

#include "workflows/model/simulator.h"
#include "workflows/sim/lane_host.h"

namespace verilane {

/// The lanes that failed, or timed out, for one reason.
struct SimGroup {
  uint64_t lanes = 0;
  SimEnd earliest;  ///< By time, then lane.
};

struct SimResult {
  static constexpr size_t kMostListed = 10000;

  Effort effort;  ///< Its lanes are those judged, which are fewer than all if the run was stopped.
  std::string top;
  int precision = 0;
  bool cut_short = false;  ///< By `--max-failures`.
  bool is_interrupted = false;
  std::vector<Diagnostic> errors;    ///< Of the lanes that have no verdict. After a few the run is stopped.
  std::array<uint64_t, 4> counts{};  ///< By Verdict.
  std::vector<SimGroup> groups;      ///< In the order of their first lanes.
  std::vector<SimEnd> failures;      ///< The first lanes that failed or timed out.
  std::optional<SimEnd> alone;       ///< If there was one lane, whose text went to the console.
  Coverage coverage;

  [[nodiscard]] uint64_t count(Verdict verdict) const { return counts.at(static_cast<size_t>(verdict)); }
  [[nodiscard]] uint64_t failing() const { return count(Verdict::Failed) + count(Verdict::TimedOut); }
  /// Adds lanes that come after those so far.
  void add(const SimGroup& group);
};

/// Runs a bench in each lane, judges each, and writes the results. `hear` is given each lane's end, in order.
/// If Ctrl-C is being watched for and comes, the result has the lanes so far, and no file is written.
SimResult sim(const Testbench& bench, const SimOptions& options, Console& console,
              const std::function<void(const SimEnd&)>& hear = {});

}  // namespace verilane
