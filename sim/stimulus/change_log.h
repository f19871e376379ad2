#pragma once
#include "sim/stimulus/phase.h"

namespace verilane {

/// Collects one input's values from a text file. Only changes are stored, so an input that rests, or a file
/// that skips cycles, takes no room.
class ChangeLog {
 public:
  explicit ChangeLog(uint32_t width) : width_(width), size_(element_bytes(width)) {}

  /// Gives a lane a value from `row` on; words that are left out are zero. Lanes may come in any order,
  /// but the rows of each must increase.
  void set(uint64_t lane, uint64_t row, std::span<const uint64_t> words);

  /// Until a lane is first set, it has the value `kept`. With `lanes` of 1, the log feeds every lane.
  [[nodiscard]] ColumnPtr finish(uint64_t lanes, uint64_t rows, const KeptValue& kept) &&;

 private:
  static constexpr size_t kNone = SIZE_MAX;

  /// Orders the changes by lane, and returns where each lane's begin, then their count.
  std::vector<size_t> group_by_lane(uint64_t lanes);

  uint32_t width_;
  size_t size_;
  std::vector<uint64_t> rows_;   ///< Of each change.
  std::vector<uint64_t> lanes_;  ///< Likewise, but empty while all are in lane 0.
  ByteBuffer values_;            ///< Likewise; longer than needed, as it grows in steps.
  std::vector<size_t> latest_;   ///< Each lane's last change, or kNone.
};

}  // namespace verilane
