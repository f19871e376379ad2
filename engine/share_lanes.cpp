#include "engine/share_lanes.h"

#include <algorithm>

#include "support/spool.h"
#include "support/threads.h"

namespace verilane {
namespace {

/// Keeps rows until those of all earlier lanes are written.
class DeferredRows final : public TraceSink {
 public:
  void write(const RowBlock& block) override {
    // The interpreter gives a row at a time.
    const bool continues = !blocks_.empty() && open_.size() < kBlockWords &&
                           block.lane == blocks_.back().lane &&
                           block.first_cycle == blocks_.back().first_cycle + blocks_.back().cycles;
    if (!continues) {
      close();
      blocks_.push_back({block.lane, block.first_cycle});
    }
    blocks_.back().cycles += block.cycles;
    open_.insert(open_.end(), block.words.begin(), block.words.end());
  }

  void pass_to(TraceSink& sink) {
    close();
    for (const Block& block : blocks_) {
      open_.resize(block.words);
      spool_.read(block.offset, std::as_writable_bytes(std::span(open_)));
      sink.write({block.lane, block.first_cycle, block.cycles, open_});
    }
  }

 private:
  static constexpr size_t kBlockWords = 1 << 16;

  struct Block {
    uint64_t lane = 0;
    uint64_t first_cycle = 0;
    size_t cycles = 0;
    uint64_t offset = 0;
    size_t words = 0;
  };

  void close() {
    if (blocks_.empty()) return;
    blocks_.back().offset = spool_.append(std::as_bytes(std::span(open_)));
    blocks_.back().words = open_.size();
    open_.clear();
  }

  Spool spool_{8 << 20};
  std::vector<Block> blocks_;
  std::vector<uint64_t> open_;  ///< The words of the last block.
};

}  // namespace

RunStats share_lanes(const Job& job, unsigned threads, const std::function<RunStats(const Job&)>& run) {
  const Stimulus& stimulus = job.stimulus;
  if (threads == 1 || stimulus.lanes == 1) return run(job);
  constexpr uint64_t kLongestRange = 4096;
  const uint64_t range = std::min(ceil_div(stimulus.lanes, 4 * uint64_t{threads}), kLongestRange);
  std::vector<RunStats> sums(threads);
  run_in_order(ceil_div(stimulus.lanes, range), threads, [&](uint64_t index, unsigned thread) {
    const Stimulus part =
        restrict_stimulus(stimulus, stimulus.first_lane + index * range,
                          std::min(range, stimulus.lanes - index * range), stimulus.cycles());
    const auto rows = std::make_shared<DeferredRows>();
    sums[thread].append(run({job.graph, job.has_stop, part, *rows, job.progress}));
    return [rows, &job] { rows->pass_to(job.sink); };
  });
  RunStats total;
  for (const RunStats& sum : sums) total.overlap(sum);
  return total;
}

}  // namespace verilane
