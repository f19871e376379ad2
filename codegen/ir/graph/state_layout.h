#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// The words from one plane of an array to the next: whole cache lines, so any vector load is aligned.
[[nodiscard]] constexpr size_t plane_pitch(uint32_t copies) { return round_up(copies, 512) / 64; }

[[nodiscard]] constexpr size_t storage_words(uint32_t width, uint32_t copies) {
  return copies == 1 ? words_for(width) : width * plane_pitch(copies);
}

/// A value as kernels keep it: a word's bits in order, or an array plane by plane.
[[nodiscard]] std::vector<uint64_t> to_storage(const Bits& value, uint32_t copies);
[[nodiscard]] Bits from_storage(const uint64_t* words, uint32_t width, uint32_t copies);

/// A gather's shifted loads may read this far past either end of a plane, and ignore what they find.
inline constexpr size_t kGuardWords = 16;

/// Hands out offsets, in words, into a buffer that is aligned to a cache line and has a guard at each end.
class Arena {
 public:
  explicit Arena(size_t guard = 0) : guard_(guard), used_(guard) {}

  size_t allocate(size_t words);
  [[nodiscard]] size_t words() const { return round_up(used_, 8) + guard_; }

 private:
  size_t guard_;
  size_t used_;
};

/// The contents of a graph's registers and memories, laid out as their `initial` fields are.
struct StateValues {
  std::vector<Bits> registers;
  std::vector<Bits> memories;

  [[nodiscard]] static StateValues initial(const Graph& graph);
};

/// Where one lane's registers and memories lie, for the interpreter and for all array kernels of a design.
struct StateLayout {
  explicit StateLayout(const Graph& graph);

  /// The state buffer that holds these values.
  [[nodiscard]] std::vector<uint64_t> image(const Graph& graph, const StateValues& values) const;

  std::vector<size_t> registers;
  std::vector<size_t> memories;  ///< Each word of a memory takes whole 64-bit words.
  size_t words = 0;
};

}  // namespace verilane
