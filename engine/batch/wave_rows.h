#pragma once
#include <map>

#include "engine/batch/frames.h"
#include "engine/job.h"
#include "sim/results/toggle_counter.h"
#include "support/spool.h"

namespace verilane::batch {

/// Gathers a wave's results, which kernels give cycle by cycle, and passes them on lane by lane.
class WaveRows {
 public:
  WaveRows(const Job& job, const Frames& wave, uint32_t cycle_bits, size_t memory_limit);

  /// Takes the trace of a launch.
  void add_trace(uint64_t first_cycle, size_t cycles, const uint32_t* trace, unsigned threads);
  /// Takes the end planes of one frame. In a frame that has none, no lane stopped.
  void add_ends(uint32_t frame, std::span<const uint32_t> planes) {
    ends_[frame] = {planes.begin(), planes.end()};
  }
  /// Takes the counts of one frame.
  void add_toggles(const uint32_t* planes);

  void write();

 private:
  /// Some cycles, by lane, cycle and word.
  struct Block {
    uint64_t first_cycle = 0;
    size_t cycles = 0;
    uint64_t offset = 0;
  };

  void write_frame(uint32_t index);
  void write_rows(uint64_t lane, uint64_t first_cycle, size_t cycles);

  const Job& job_;
  Frames wave_;
  uint32_t cycle_bits_;
  uint32_t result_bits_ = 0;
  uint32_t packed_words_ = 0;
  Toggles toggles_;
  Spool spool_;
  std::vector<Block> blocks_;
  std::map<uint32_t, std::vector<uint32_t>> ends_;
  std::vector<uint32_t> packed_;  ///< Rows with the results bit after bit.
  std::vector<uint64_t> rows_;
};

}  // namespace verilane::batch
