#include "sim/stimulus/record_window.h"

#include <algorithm>
#include <utility>

namespace verilane {
namespace {

/// Shortens a segment to its first `cycles`, and returns the rest.
Segment split_off(Segment& segment, uint64_t cycles) {
  Segment rest = segment;
  segment.cycles = cycles;
  rest.first_cycle += cycles;
  rest.cycles -= cycles;
  for (Drive& drive : rest.drives)
    if (auto* rows = std::get_if<Rows>(&drive); rows != nullptr && !rows->frozen) rows->first_row += cycles;
  return rest;
}

}  // namespace

uint64_t first_recorded_cycle(const Stimulus& stimulus) {
  const auto first = std::ranges::find(stimulus.segments, true, &Segment::recorded);
  return first == stimulus.segments.end() ? stimulus.cycles() : first->first_cycle;
}

void split_at(Stimulus& stimulus, uint64_t cycle) {
  for (Segment& segment : std::exchange(stimulus.segments, {})) {
    stimulus.segments.push_back(segment);
    if (segment.first_cycle < cycle && cycle < segment.first_cycle + segment.cycles)
      stimulus.segments.push_back(split_off(stimulus.segments.back(), cycle - segment.first_cycle));
  }
}

Stimulus recorded_from(Stimulus stimulus, uint64_t first) {
  split_at(stimulus, first);
  for (Segment& segment : stimulus.segments) segment.recorded = segment.first_cycle >= first;
  return stimulus;
}

}  // namespace verilane
