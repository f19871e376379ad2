// One of several processes that share a job's lanes.
#pragma once
#include <cstdint>
#include <string>

namespace verilane {

/// The `index`-th of `count` consecutive ranges of lanes, whose sizes differ by at most one.
struct Shard {
  static constexpr uint64_t kMost = 1'000'000;

  uint64_t index = 0;
  uint64_t count = 1;

  [[nodiscard]] uint64_t first_of(uint64_t lanes) const { return lanes * index / count; }
  /// 0 for some shards, if there are more of them than lanes.
  [[nodiscard]] uint64_t share_of(uint64_t lanes) const {
    return lanes * (index + 1) / count - first_of(lanes);
  }
  /// "I/N"
  [[nodiscard]] std::string text() const { return std::to_string(index) + "/" + std::to_string(count); }
};

}  // namespace verilane
