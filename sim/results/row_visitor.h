#pragma once
#include <functional>

#include "sim/results/trace.h"
#include "support/marked_bits.h"

namespace verilane {

/// As a CSV file shows it.
[[nodiscard]] inline std::string value_text(const Bits& value, const Signal& signal) {
  return signal.is_marked ? marked_text(value) : "0x" + value.hex();
}

/// Likewise, the value that begins at that word of a block.
[[nodiscard]] inline std::string value_text(const RowBlock& block, size_t word, const Signal& signal) {
  const uint32_t width = signal.width;
  const Bits value = Bits::from_words(width, block.words.subspan(word));
  if (block.unknown.empty() || signal.is_marked) return value_text(value, signal);
  const Bits unknown = Bits::from_words(width, block.unknown.subspan(word));
  std::string text = "0x";
  for (size_t digit = (value | unknown).hex().size(); digit-- > 0;)
    text += unknown.extract(4 * digit, 4).is_zero() ? value.extract(4 * digit, 4).hex() : "x";
  return text;
}

/// One cycle of one lane.
struct Row {
  uint64_t lane = 0;
  uint64_t cycle = 0;
  std::span<const uint64_t> words;
  std::span<const std::pair<size_t, uint32_t>> fields;  ///< Each signal's first word and width.

  [[nodiscard]] Bits value(size_t signal) const {
    return Bits::from_words(fields[signal].second, words.subspan(fields[signal].first));
  }
  /// The lowest 64 bits.
  [[nodiscard]] uint64_t word(size_t signal) const { return words[fields[signal].first]; }
};

/// A sink for code that thinks a row at a time. Unknown bits read as 0.
class RowVisitor : public TraceSink {
 public:
  using Visit = std::function<void(const Row&)>;

  RowVisitor(std::span<const Signal> signals, Visit visit) : visit_(std::move(visit)) {
    for (const Signal& signal : signals) {
      fields_.emplace_back(row_words_, signal.width);
      row_words_ += words_for(signal.width);
    }
  }

  void write(const RowBlock& block) override {
    for (size_t i = 0; i < block.cycles; ++i)
      visit_({block.lane, block.first_cycle + i, block.words.subspan(i * row_words_, row_words_), fields_});
  }

 private:
  Visit visit_;
  std::vector<std::pair<size_t, uint32_t>> fields_;
  size_t row_words_ = 0;
};

}  // namespace verilane
