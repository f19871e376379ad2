#pragma once
#include "sim/results/trace.h"

namespace verilane {

/// For each bit of the results side by side, sums over lanes. Each lane's bits start at 0, so a bit falls as
/// often as it rises, unless it ends high.
struct Toggles {
  std::vector<uint64_t> rises;
  std::vector<uint64_t> ending_high;
};

/// A sink for a run that records every cycle, and wants only its toggles. Batch kernels count those
/// themselves, and give no rows.
class ToggleCounter final : public TraceSink {
 public:
  explicit ToggleCounter(std::span<const Signal> results);

  void write(const RowBlock& block) override;
  void finish() override { end_lane(); }
  ToggleCounter* toggle_counter() override { return this; }

  void add(const Toggles& more);
  [[nodiscard]] const Toggles& totals() const { return totals_; }

 private:
  void count(std::vector<uint64_t>& sums, size_t word, uint64_t bits) const;
  void end_lane();

  std::vector<size_t> first_bits_;  ///< Of each word of a row.
  std::vector<uint64_t> before_;
  uint64_t lane_ = 0;
  Toggles totals_;
};

}  // namespace verilane
