#pragma once
#include "engine/batch/prepare.h"
#include "runtime/kernels/batch_launch.h"

namespace verilane::batch {

/// The arrays that a launch points to.
enum class Buffer : uint8_t {
  Start,
  State,
  Slots,
  Images,
  Memories,
  StartPages,
  Keys,
  SharedInputs,
  LaneInputs,
  Trace,
  Toggles,
  Tallies,
  Ends
};
inline constexpr size_t kBuffers = static_cast<size_t>(Buffer::Ends) + 1;

/// A thread of a CPU or a stream of a GPU, with a run's kernels loaded and buffers of its own.
class Machine {
 public:
  virtual ~Machine() = default;

  /// Returns the buffer's address as kernels see it. A buffer that must grow loses its contents.
  virtual std::byte* reserve(Buffer buffer, size_t bytes) = 0;
  /// Lets `fill` set some bytes of a buffer, whatever they held.
  virtual void write(Buffer buffer, size_t offset, size_t bytes,
                     const std::function<void(std::byte*)>& fill) = 0;
  /// Some bytes of a buffer, valid until the next call.
  virtual const std::byte* read(Buffer buffer, size_t offset, size_t bytes) = 0;

  template <class T>
  T* reserve(Buffer buffer, size_t count) {
    return reinterpret_cast<T*>(reserve(buffer, count * sizeof(T)));
  }
  /// Makes a buffer `count` elements long, and lets `fill` set them.
  template <class T, class Fill>
  T* make(Buffer buffer, size_t count, Fill fill) {
    T* const address = reserve<T>(buffer, count);
    if (count > 0)
      write(buffer, 0, count * sizeof(T), [&](std::byte* bytes) { fill(reinterpret_cast<T*>(bytes)); });
    return address;
  }

  /// Returns the seconds that the kernel took.
  virtual double launch(size_t kernel, const vl::Launch& launch) = 0;
  /// The sum of the first tallies.
  virtual vl::Tally total(uint32_t frames) = 0;
  /// Those of the first frames in which a lane has stopped, in order.
  virtual std::vector<uint32_t> frames_with_stops(uint32_t frames) = 0;
};

/// What a kind of machine is like.
struct Capacity {
  uint32_t frame_lanes = 0;
  unsigned machines = 1;         ///< How many to use at most, each from a thread of its own.
  unsigned helpers = 1;          ///< The threads with which each moves data.
  bool share_processor = false;  ///< Whether the machines' kernels take turns.
  uint32_t parallel_frames = 1;  ///< A launch of fewer leaves a machine partly idle.
  uint64_t memory_bytes = 0;     ///< For one machine's frames.
  uint64_t transfer_bytes = 0;   ///< The inputs and results of one launch.
  uint64_t launch_instructions =
      0;  ///< For each of the parallel frames: about a twentieth of a second's worth.
};

/// A CPU or a GPU, as batch kernels use it. It must outlive its machines.
class Processor {
 public:
  virtual ~Processor() = default;

  [[nodiscard]] virtual Target target() const = 0;
  /// Compiles the kernels, or finds them in the cache. Machines number all that are loaded, in order.
  virtual void load(const std::vector<Kernel>& kernels) = 0;
  /// For the kernels loaded so far.
  [[nodiscard]] virtual Capacity capacity(bool moves_lane_data) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Machine> make_machine() const = 0;
};

/// Generates, loads and runs the job's kernels.
RunStats run_job(const Job& job, Processor& processor, const EngineOptions& options);

/// Runs the job's lanes in waves of frames, so that memory does not grow with their number.
RunStats run_waves(const Job& job, const PreparedRun& run, const Capacity& capacity,
                   const std::function<std::unique_ptr<Machine>()>& make_machine);

}  // namespace verilane::batch
