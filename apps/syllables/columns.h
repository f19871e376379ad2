// Stimulus for the designs in rtl/, made from a problem.
#pragma once
#include "apps/syllables/problem.h"
#include "sim/results/trace.h"
#include "sim/stimulus/stimulus.h"

namespace verilane::syllables {

/// Row i is symbol i of the word. A GPU makes the generator's symbols itself.
[[nodiscard]] Rows symbol_rows(const Problem& problem);
/// Row i is i, for a 12-bit input.
[[nodiscard]] Rows counting_rows(uint32_t count);
/// A value that kernels read as data, so that they are the same whatever it is.
[[nodiscard]] Rows frozen_rows(const Bits& value);

/// Appends a segment, unless it has no cycles. The inputs that `drives` does not name are held at 0.
void add_segment(Stimulus& stimulus, std::span<const Signal> inputs, uint64_t cycles, bool recorded,
                 const std::vector<std::pair<std::string_view, Drive>>& drives);

/// Collects the words of every recorded row.
class RowCollector final : public TraceSink {
 public:
  /// Throws if a reference simulator left a bit unknown.
  void write(const RowBlock& block) override;

  std::vector<uint32_t> words;
};

}  // namespace verilane::syllables
