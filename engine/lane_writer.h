#pragma once
#include "engine/job.h"

namespace verilane {

/// Takes one lane's rows as a kernel or the interpreter gives them, ends the lane at its stop condition,
/// and passes the recorded ones on.
class LaneWriter {
 public:
  LaneWriter(const Job& job, uint64_t lane, RunStats& stats) : job_(job), lane_(lane), stats_(stats) {}

  /// Accounts for `cycles` more cycles. If the job has a stop, each row ends in its word. Rows of a segment
  /// that is not recorded need hold nothing else, unless the stimulus keeps last rows.
  void add(const Segment& segment, size_t cycles, std::span<const uint64_t> rows);
  [[nodiscard]] bool stopped() const { return stopped_; }

 private:
  const Job& job_;
  uint64_t lane_;
  RunStats& stats_;
  uint64_t cycle_ = 0;
  bool stopped_ = false;
};

}  // namespace verilane
