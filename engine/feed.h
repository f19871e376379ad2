// How a stimulus reaches a kernel.
#pragma once
#include "engine/bank.h"

namespace verilane {

/// Gives one kernel the inputs of one segment, as runtime/kernel.h lays them out.
class InputFeeder {
 public:
  virtual ~InputFeeder() = default;

  /// How much of a launch's room for transfers a cycle of that many frames takes.
  [[nodiscard]] virtual double bytes_per_cycle(uint64_t frames) const = 0;
  /// Reserves what the longest launch needs.
  virtual void make_room(uint64_t frames, uint64_t cycles, vl::Launch& launch) = 0;
  virtual void give(const Frames& frames, vl::Launch& launch) = 0;
};

/// The arguments must outlive it.
[[nodiscard]] std::unique_ptr<InputFeeder> make_feeder(const Graph& graph, const Kernel& kernel,
                                                       const Segment& segment, Machine& machine,
                                                       const Capacity& capacity);

}  // namespace verilane
