#pragma once
#include <map>

#include "sim/results/trace.h"

namespace verilane {

/// Keeps a run's rows in memory.
class Recording final : public TraceSink {
 public:
  /// The recorded cycles of a lane: from `first` up to, but without, `end`.
  struct Cycles {
    uint64_t first = 0;
    uint64_t end = 0;
    bool operator==(const Cycles& other) const = default;
  };

  explicit Recording(std::vector<Signal> outputs);
  void write(const RowBlock& block) override;

  [[nodiscard]] const std::vector<Signal>& outputs() const { return outputs_; }
  /// The lanes that have rows, in order.
  [[nodiscard]] std::vector<uint64_t> lanes() const;
  /// Empty for a lane without rows.
  [[nodiscard]] Cycles cycles(uint64_t lane) const;
  /// All rows of a lane, to compare in bulk or to pass on to another sink.
  [[nodiscard]] RowBlock rows(uint64_t lane) const;

  /// The row must exist. Unknown bits are 0.
  [[nodiscard]] Bits value(uint64_t lane, uint64_t cycle, size_t output) const;
  /// A 1 for each x or z bit of the value.
  [[nodiscard]] Bits unknown(uint64_t lane, uint64_t cycle, size_t output) const;

 private:
  struct Lane {
    Cycles cycles;
    std::vector<uint64_t> words;
    std::vector<uint64_t> unknown;  ///< Empty, or as long as `words`.
  };

  [[nodiscard]] Bits field(std::vector<uint64_t> Lane::*part, uint64_t lane, uint64_t cycle,
                           size_t output) const;

  std::vector<Signal> outputs_;
  std::vector<size_t> offsets_;  ///< Of each output within a row, then the length of a row.
  std::map<uint64_t, Lane> lanes_;
};

}  // namespace verilane
