#pragma once
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "support/bits.h"

namespace verilane {

/// Some lanes, each with all the things that it reached. For each thing they include the first lane to reach
/// it, so however a job is divided, its parts add up to the same witnesses.
struct Witnesses {
  std::map<uint64_t, Bits> lanes;

  /// Leaves only the lanes that were the first to reach something.
  void add(const Witnesses& more) {
    if (more.lanes.empty()) return;
    lanes.insert(more.lanes.begin(), more.lanes.end());
    Bits known(lanes.begin()->second.width());
    std::erase_if(lanes, [&](const auto& lane) {
      const Bits before = std::exchange(known, known | lane.second);
      return before == known;
    });
  }

  [[nodiscard]] std::optional<uint64_t> first_to_reach(size_t thing) const {
    for (const auto& [lane, reached] : lanes)
      if (reached.bit(thing)) return lane;
    return std::nullopt;
  }
};

/// Counters, summed over lanes.
struct Sums {
  std::vector<uint64_t> counts;
  Witnesses witnesses;  ///< A lane has reached a counter that it has added to.

  void add(const Sums& more) {
    counts.resize(std::max(counts.size(), more.counts.size()));
    for (size_t i = 0; i < more.counts.size(); ++i) counts[i] += more.counts[i];
    witnesses.add(more.witnesses);
  }

  /// Lanes must come in order.
  void add_lane(uint64_t lane, std::span<const uint64_t> own, bool may_witness) {
    counts.resize(std::max(counts.size(), own.size()));
    bool is_first = false;
    for (size_t i = 0; i < own.size(); ++i)
      is_first |= std::exchange(counts[i], counts[i] + own[i]) == 0 && own[i] != 0;
    if (!is_first || !may_witness) return;
    Bits& reached = witnesses.lanes[lane] = Bits(own.size());
    for (size_t i = 0; i < own.size(); ++i) reached.set_bit(i, own[i] != 0);
  }
};

}  // namespace verilane
