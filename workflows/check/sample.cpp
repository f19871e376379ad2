#include "workflows/check/sample.h"

#include <algorithm>

namespace verilane {
namespace {

/// Rough costs in seconds, from a Zen 3 core.
struct Cost {
  double node = 0;       ///< In each cycle.
  double cycle = 0;      ///< Making a row of stimulus, and comparing one of results.
  double lane = 0;       ///< Starting one; Icarus starts a process.
  double lane_node = 0;  ///< Likewise, for each node.
};

constexpr Cost kInterpreter = {40e-9, 1e-6, 1e-6, 40e-9};
constexpr Cost kIcarus = {40e-9, 10e-6, 20e-3, 10e-6};
constexpr Cost kVerilator = {0.3e-9, 1e-6, 1e-3, 1e-9};

constexpr uint64_t kLeastCycles = 16;
constexpr uint64_t kMostRanges = 8;

uint64_t within(double wanted, uint64_t least, uint64_t most) {
  return static_cast<uint64_t>(
      std::min(std::max(wanted, static_cast<double>(least)), static_cast<double>(most)));
}

/// The first and last lanes come first: mistakes with partly filled vectors show there.
std::vector<LaneRange> spread(const Stimulus& stimulus, uint64_t lanes) {
  if (lanes > stimulus.lanes / 2) return {{stimulus.first_lane, stimulus.lanes}};
  const uint64_t places = std::min(kMostRanges, stimulus.lanes);
  std::vector<LaneRange> ranges;
  for (uint64_t i = 0; i < places; ++i) {
    const bool is_last = i + 1 == places;
    const uint64_t turn = is_last ? 1 : i == 0 ? 0 : i + 1;
    const uint64_t count = lanes / places + (turn < lanes % places ? 1 : 0);
    const uint64_t offset = is_last ? stimulus.lanes - count : i * (stimulus.lanes / places);
    if (count > 0) ranges.push_back({stimulus.first_lane + offset, count});
  }
  return ranges;
}

}  // namespace

uint64_t Sample::lanes() const {
  uint64_t total = 0;
  for (const LaneRange& range : ranges) total += range.count;
  return total;
}

bool Sample::has(uint64_t lane, uint64_t cycle) const {
  return cycle < cycles && std::ranges::any_of(ranges, [&](const LaneRange& range) {
           return lane - range.first < range.count;
         });
}

Sample choose_sample(BackendKind backend, const Graph& netlist, const Stimulus& stimulus, double seconds) {
  if (isa_of(backend)) return {spread(stimulus, stimulus.lanes), stimulus.cycles()};
  const Cost& cost = backend == BackendKind::Interp   ? kInterpreter
                     : backend == BackendKind::Icarus ? kIcarus
                                                      : kVerilator;
  const auto nodes = static_cast<double>(netlist.nodes.size());
  const double per_cycle = cost.cycle + nodes * cost.node;
  const uint64_t least_lanes = std::min<uint64_t>(stimulus.lanes, 2);
  const uint64_t cycles =
      within(seconds / per_cycle / static_cast<double>(least_lanes), kLeastCycles, stimulus.cycles());
  const double per_lane = cost.lane + nodes * cost.lane_node + static_cast<double>(cycles) * per_cycle;
  return {spread(stimulus, within(seconds / per_lane, least_lanes, stimulus.lanes)), cycles};
}

}  // namespace verilane
