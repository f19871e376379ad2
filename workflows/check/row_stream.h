#pragma once
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>

#include "sim/results/trace.h"

namespace verilane {

/// Lets rows be pulled from a back end, which can only push them. It runs on a thread of its own and waits
/// whenever it is a chunk ahead, so several can be compared in little memory, however long the run.
class RowStream {
 public:
  explicit RowStream(std::function<void(TraceSink&)> produce);
  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;
  /// Stops the producer at its next row.
  ~RowStream();

  /// What is left of the current block; null at the end. Throws what the producer threw.
  [[nodiscard]] const RowBlock* peek();
  /// Passes over some rows of that block.
  void skip(size_t cycles);

 private:
  class Producer;

  /// Blocks are gathered, as a hand-over takes microseconds and a block may be a single row.
  struct Chunk {
    std::deque<RowBlock> blocks;  ///< Their spans lie in the two vectors.
    std::vector<uint64_t> words;
    std::vector<uint64_t> unknown;
  };

  void hand_over(Chunk chunk);

  Chunk current_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Chunk> waiting_;
  bool ended_ = false;
  bool abandoned_ = false;
  std::future<void> producer_;  ///< Last, so that the thread ends before the rest is destroyed.
};

}  // namespace verilane
