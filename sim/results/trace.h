// What back ends produce: rows of sampled outputs.
#pragma once
#include <span>

#include "codegen/ir/graph/graph.h"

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
};

class ToggleCounter;

class TraceSink {
 public:
  virtual ~TraceSink() = default;
  /// Blocks arrive one at a time, ordered by lane, then cycle. A lane may end early, or have no rows.
  virtual void write(const RowBlock& block) = 0;
  /// Called once by the sink's owner after a complete run. A file appears under its name only now.
  virtual void finish() {}
  /// Set if the rows are wanted only to count their toggles.
  virtual ToggleCounter* toggle_counter() { return nullptr; }
};

}  // namespace verilane
