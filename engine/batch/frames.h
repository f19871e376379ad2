#pragma once
#include <algorithm>

#include "sim/stimulus/stimulus.h"

namespace verilane::batch {

/// Consecutive frames. The first starts at a multiple of 32 lanes, as random values do, so it and the last
/// may have padding lanes that are no part of the run.
struct Frames {
  uint64_t first_lane = 0;
  uint64_t count = 0;
  uint32_t lanes_each = 0;
  uint64_t lanes_begin = 0;  ///< The lanes that are not padding.
  uint64_t lanes_end = 0;

  [[nodiscard]] static Frames of(const Stimulus& stimulus, uint32_t lanes_each) {
    const uint64_t first = stimulus.first_lane / 32 * 32;
    const uint64_t end = stimulus.first_lane + stimulus.lanes;
    return {first, ceil_div(end - first, lanes_each), lanes_each, stimulus.first_lane, end};
  }

  /// At most `most` of these frames, from the `first`th.
  [[nodiscard]] Frames part(uint64_t first, uint64_t most = 1) const {
    const uint64_t lane = first_lane + first * lanes_each;
    const uint64_t frames = std::min(most, count - first);
    return {lane, frames, lanes_each, std::max(lanes_begin, lane),
            std::min(lanes_end, lane + frames * lanes_each)};
  }

  [[nodiscard]] uint64_t lanes() const { return lanes_end - lanes_begin; }
  [[nodiscard]] bool runs(uint64_t lane) const { return lane >= lanes_begin && lane < lanes_end; }
  /// The 32-bit words of a plane.
  [[nodiscard]] uint32_t groups() const { return lanes_each / 32; }
};

}  // namespace verilane::batch
