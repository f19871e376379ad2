// From what launches give, cycle by cycle, to what a sink takes, lane by lane.
#pragma once
#include "engine/runner.h"
#include "support/spool.h"

namespace verilane {

/// Keeps the results of consecutive waves until it is their turn.
class WaveResults {
 public:
  /// `layout` is that of the lanes' last rows.
  WaveResults(const Job& job, const RowLayout& layout, const Capacity& capacity);

  void add(const LaunchRows& trace, const RowLayout& layout, bool is_recorded);
  /// Follows a wave's traces.
  void end_wave(Ends ends);
  [[nodiscard]] Toggles& toggles() { return toggles_; }

  /// Gives the sink all that it holds.
  void write();
  /// The same at once, for the trace of one lane of an array kernel that has not stopped.
  void write(const LaunchRows& trace, const RowLayout& layout, bool is_recorded);

 private:
  /// Some cycles, by lane, cycle and word.
  struct Block {
    uint64_t first_cycle = 0;
    size_t cycles = 0;
    const RowLayout* layout = nullptr;
    bool is_recorded = false;
    uint64_t offset = 0;
  };
  struct Wave {
    std::vector<Block> blocks;
    Ends ends;
  };

  void write_lane(const Wave& wave, uint64_t lane, const std::optional<Ends::View>& end);
  void write_rows(uint64_t lane, const Block& block, const uint32_t* words,
                  std::span<const uint64_t> at_stop);
  [[nodiscard]] bool is_recorded(uint64_t cycle) const;

  const Job& job_;
  const RowLayout& last_layout_;
  unsigned threads_;
  Spool spool_;
  std::vector<Block> blocks_;  ///< Of the wave that is running.
  std::vector<Wave> waves_;
  Toggles toggles_;

  std::vector<uint32_t> packed_;
  std::vector<uint32_t> last_row_;
  std::vector<uint64_t> rows_;
  std::vector<uint64_t> at_stop_;
};

}  // namespace verilane
