// What back ends produce: rows of sampled outputs, and effects.
#pragma once
#include <span>

#include "codegen/ir/graph/graph.h"
#include "sim/results/witnesses.h"

namespace verilane {

/// The words of one row: each output in turn takes words_for(width), low word first.
[[nodiscard]] inline size_t row_words(std::span<const Signal> outputs) {
  size_t total = 0;
  for (const Signal& output : outputs) total += words_for(output.width);
  return total;
}

/// Consecutive cycles of one lane.
struct RowBlock {
  uint64_t lane = 0;
  uint64_t first_cycle = 0;
  size_t cycles = 0;
  std::span<const uint64_t> words;
  /// Laid out like `words`, with a 1 for each x or z bit (which is 0 there). Empty for two-state back ends.
  std::span<const uint64_t> unknown;
  /// If the lane stops in the last of these cycles: the outputs with that effect, laid out as a row is.
  std::span<const uint64_t> at_stop;
};

/// For each counted bit, sums over lanes. Each lane's bits start at 0, so a bit falls as often as it rises,
/// unless it ends high.
struct Toggles {
  std::vector<uint64_t> rises;
  std::vector<uint64_t> ending_high;
  Witnesses witnesses;  ///< Their things are each bit's rise, and then its fall.

  void add(const Toggles& more) {
    rises.resize(more.rises.size());
    ending_high.resize(more.rises.size());
    for (size_t bit = 0; bit < rises.size(); ++bit) {
      rises[bit] += more.rises[bit];
      ending_high[bit] += more.ending_high[bit];
    }
    witnesses.add(more.witnesses);
  }
};

class TraceSink {
 public:
  virtual ~TraceSink() = default;
  /// Blocks arrive one at a time, ordered by lane, then cycle. A lane may end early, or have no rows.
  virtual void write(const RowBlock& block) = 0;
  /// Called once by the sink's owner after a complete run. A file appears under its name only now.
  virtual void finish() {}
  // The graph's effects, which only our own back ends have.

  /// The logged outputs of one cycle, recorded or not. They come before that cycle's row.
  virtual void log(const RowBlock& /*row*/) {}
  /// The counts of some lanes, after their rows.
  virtual void count(const Toggles& /*toggles*/) {}
  /// A dumped memory as a lane left it, an element a word. Threads call this at once, with lanes in any
  /// order.
  virtual void dump(uint64_t /*lane*/, const Memory& /*memory*/, std::span<const std::byte> /*elements*/) {}
};

}  // namespace verilane
