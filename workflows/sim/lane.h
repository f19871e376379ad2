// One lane of a bench, on the interpreter: its text, its files, its waveform and its verdict.
#pragma once
#include <memory>

#include "workflows/model/endings.h"
#include "workflows/model/monitor.h"
#include "workflows/sim/plan.h"

namespace verilane {

/// How one lane ended.
struct SimEnd {
  uint64_t lane = 0;
  Verdict verdict = Verdict::Passed;
  uint64_t time = 0;   ///< In ticks: of its first failure, or else of its end.
  std::string reason;  ///< Such as `$fatal`, `assert` or `$finish`.
  std::string where;   ///< "file:line"; empty if no statement is to blame.
  std::string test;
  std::string message;

  /// The reason and its place.
  [[nodiscard]] std::string cause() const { return where.empty() ? reason : reason + " at " + where; }
};

/// Where a lane that runs alone prints. `display` gets its standard error.
class Console : public Monitor {
 public:
  virtual void print(std::string_view /*text*/) {}
  virtual void flush() {}
};

struct LaneResult {
  SimEnd end;
  std::vector<Diagnostic> warnings;  ///< Those that no console has shown.
  std::unique_ptr<TempDir> log;      ///< If the lane is to have a folder in `--logs`.
};

inline constexpr std::string_view kOutputLog = "stdout.txt";
inline constexpr std::string_view kErrorLog = "stderr.txt";

/// With a console, the lane writes its files where it says, and goes on after a failure. With none, it sees
/// its files but nothing else does, and it ends with the time step of its first failure.
[[nodiscard]] LaneResult run_lane(const SimPlan& plan, uint64_t lane, Console* console, OutputFile* waveform);

}  // namespace verilane
