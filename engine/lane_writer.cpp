#include "engine/lane_writer.h"

namespace verilane {

void LaneWriter::add(const Segment& segment, size_t cycles, std::span<const uint64_t> rows) {
  const size_t words = rows.size() / cycles;
  const size_t result_words = words - (job_.has_stop ? 1 : 0);
  for (size_t i = 0; i < cycles && job_.has_stop; ++i) {
    stopped_ = rows[i * words + result_words] != 0;
    if (stopped_) cycles = i + 1;
  }
  const LastRows last_rows = job_.stimulus.last_rows;
  const bool ends = stopped_ || cycle_ + cycles == job_.stimulus.cycles();
  if (segment.recorded || (last_rows == LastRows::All && ends) ||
      (last_rows == LastRows::Stopped && stopped_)) {
    const size_t first = segment.recorded ? 0 : cycles - 1;
    std::vector<uint64_t> results;
    for (size_t i = first; i < cycles && job_.has_stop; ++i)
      std::ranges::copy(rows.subspan(i * words, result_words), std::back_inserter(results));
    job_.sink.write(
        {lane_, cycle_ + first, cycles - first, job_.has_stop ? results : rows.subspan(first * words)});
  }
  cycle_ += cycles;
  stats_.lane_cycles += cycles;
  stats_.lanes_finished += stopped_ ? 1 : 0;
  if (job_.progress) job_.progress(cycles + (stopped_ ? job_.stimulus.cycles() - cycle_ : 0));
}

}  // namespace verilane
