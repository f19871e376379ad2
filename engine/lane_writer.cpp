#include "engine/lane_writer.h"

namespace verilane {

void LaneWriter::add(const Segment& segment, size_t cycles, std::span<const uint64_t> rows) {
  std::vector<uint64_t> results;
  if (job_.has_stop) {
    const size_t words = rows.size() / cycles;
    for (size_t i = 0; i < cycles; ++i) {
      const std::span<const uint64_t> row = rows.subspan(i * words, words);
      if (segment.recorded) results.insert(results.end(), row.begin(), row.end() - 1);
      stopped_ = row.back() != 0;
      if (stopped_) cycles = i + 1;
    }
    rows = results;
  }
  if (segment.recorded) job_.sink.write({lane_, cycle_, cycles, rows});
  cycle_ += cycles;
  stats_.lane_cycles += cycles;
  stats_.lanes_finished += stopped_ ? 1 : 0;
  if (job_.progress) job_.progress(cycles + (stopped_ ? job_.stimulus.cycles() - cycle_ : 0));
}

}  // namespace verilane
