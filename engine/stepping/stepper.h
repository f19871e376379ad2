// Lanes whose state lasts from one call to the next, where a program can read and change it.
#pragma once
#include <functional>
#include <span>

#include "codegen/passes/instrument/routine.h"
#include "sim/stimulus/stimulus.h"

namespace verilane {

/// Bits `first + i * step` of a register, for each i below `width`.
struct RegisterPart {
  uint32_t reg = 0;
  uint32_t width = 1;
  uint32_t first = 0;
  uint32_t step = 1;
};

struct MemoryPart {
  uint32_t memory = 0;
  uint32_t first = 0;
  uint32_t words = 1;
};

/// Each lane's values, side by side as in a Column, start `pitch` bytes after the last lane's.
template <class Byte>
struct ByLane {
  Byte* data = nullptr;
  size_t pitch = 0;  ///< 0 if all lanes share their values.

  Byte* operator[](uint64_t lane) const { return data + lane * pitch; }
  ByLane operator+(size_t bytes) const { return {data + bytes, pitch}; }
};
using LaneSource = ByLane<const std::byte>;
using LaneTarget = ByLane<std::byte>;

void store_element(std::byte* element, const Bits& value);

/// Some cycles of one routine, in all lanes.
struct StepCall {
  const Routine& routine;
  const Segment& segment;  ///< Only the drives of driven inputs count.
  std::span<const LaneTarget>
      rows;  ///< For each result, an element a cycle; any values once a lane has stopped.
  std::span<uint64_t> stopped_after;  ///< With a stop: zeros, which become the cycles that those lanes ran.
  /// Told about 20 times a second how many cycles are done. If it throws, every lane has run just those.
  const std::function<void(uint64_t)>& checkpoint;
};

class Stepper {
 public:
  virtual ~Stepper() = default;

  /// The target's lane 0 is the first of the range.
  virtual void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) = 0;
  virtual void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) = 0;
  virtual void write(const RegisterPart& part, LaneSource source) = 0;
  virtual void write(const MemoryPart& part, LaneSource source) = 0;
  /// Whether all lanes are known, without comparing them, to hold the same words.
  [[nodiscard]] virtual bool is_shared(const MemoryPart& /*part*/) { return false; }

  /// A lane that stops keeps the state that its last cycle left, and runs again in the next call.
  virtual void run(const StepCall& call) = 0;
};

/// Cuts a call into slices, from `shortest` cycles up to what takes the time between checkpoints. `slice` is
/// given an offset and a count, and returns whether any lane still runs.
void run_in_slices(const StepCall& call, uint64_t shortest, uint64_t longest,
                   const std::function<bool(uint64_t, uint64_t)>& slice);

/// `start` gives the lanes and their initial state. The graph has input registers, and must outlive the
/// result.
[[nodiscard]] std::unique_ptr<Stepper> make_interpreting_stepper(const Graph& graph, const Stimulus& start);

}  // namespace verilane
