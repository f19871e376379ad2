#pragma once
#include "codegen/passes/array/loop_order.h"
#include "codegen/passes/array/schedule.h"

namespace verilane {

/// What the word-level part hands the copies in each cycle: one bit of a word, or the place of a window.
using Feed = PlaneOf;

/// Where an input of a stream kernel's logic comes from.
struct StreamRead {
  enum class From { Copy, Tally, Fixed, Fed, CounterPlane };
  From from = From::Copy;
  uint32_t index = 0;  ///< The plane of the copy state or the tallies, the feed, or the counter's register.
  uint32_t cycle = 0;  ///< For a feed.
  PlaneOf plane;       ///< For an invariant; only `bit` for a counter.
};

struct StreamLogic {
  uint32_t cycles = 0;
  std::vector<StreamRead> reads;
  LutNetwork logic;
};

/// Independent copies, unrolled in time. Counters are not touched in the loop: each distinct bit of a step
/// has a tally, a short count of the cycles in which it was 1, and `flush` adds the weighted tallies in.
struct StreamPlan {
  std::vector<uint32_t> state_registers;  ///< Their planes, in order, are the copy state.
  std::vector<uint32_t> counter_registers;
  std::vector<Feed> feeds;
  uint32_t tallies = 0;
  uint32_t tally_planes = 0;
  uint32_t flush_planes = 0;  ///< Of each tally as `flush` reads it.
  StreamLogic many_cycles;    ///< Outputs: the copy state, then the tallies.
  StreamLogic one_cycle;
  StreamLogic flush;  ///< Outputs: the counters' planes.
};

/// Call it on a large stack.
[[nodiscard]] StreamPlan plan_stream(const Graph& graph, const TimeFacts& facts,
                                     const IndependentCopies& copies, const Target& target, Remarks& remarks);

}  // namespace verilane
