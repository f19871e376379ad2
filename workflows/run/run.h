#pragma once
#include "workflows/coverage/coverage.h"
#include "workflows/run/judge.h"
#include "workflows/run/replay.h"

namespace verilane {

/// What a run is asked for. An empty path or text asks for nothing.
struct RunOptions {
  fs::path rows;  ///< `.npz` or CSV. If empty, any recorded rows go to standard output.
  fs::path summary;
  fs::path junit;
  std::optional<uint64_t> max_failures;
  std::vector<std::string> dumps;  ///< `MEMORY=DIR`
  CoverageOptions coverage;  ///< The design must have been opened for its kinds. The caller writes its files.
  std::string fault;         ///< As `faults` names it.
  bool tune = false;

  // These show the earliest lane of the first group that fails, or else the first lane.
  fs::path vcd;
  fs::path fst;
  std::optional<CycleRange> vcd_window;
  fs::path saved_stimulus;

  [[nodiscard]] bool has_waveform() const { return !vcd.empty() || !fst.empty(); }
};

struct RunResult {
  Effort effort;               ///< Its lanes are those judged, which are fewer than all if `cut_short`.
  double prepare_seconds = 0;  ///< Making the model and the stimulus, and choosing the back end.
  bool cut_short = false;
  std::string top;
  uint64_t assertions = 0;
  uint64_t assumptions = 0;
  Verdicts verdicts;
  Coverage coverage;
};

/// Whether rows go to that file as arrays, and not as CSV.
[[nodiscard]] bool names_npz(const fs::path& path);

/// Simulates a design, judges each lane, and writes the results.
RunResult run(const Design& design, const Setup& setup, const RunOptions& options, Monitor& monitor);

}  // namespace verilane
