// Where kernels run: what a back end must provide.
#pragma once
#include <array>

#include "codegen/kernels.h"
#include "engine/job.h"
#include "runtime/runner.h"

namespace verilane {

/// The arrays that a launch points to.
enum class Buffer : uint8_t {
  Start,
  State,
  Slots,
  Images,
  Memories,
  StartPages,
  Fixed,
  After,
  Totals,
  Keys,
  SharedInputs,
  LaneInputs,
  Trace,
  Toggles,
  Tallies,
  Ends
};
inline constexpr size_t kBuffers = static_cast<size_t>(Buffer::Ends) + 1;

/// A thread of a CPU or a stream of a GPU, with buffers of its own. It does its work in order.
class Machine {
 public:
  virtual ~Machine() = default;

  /// Returns the buffer's address as kernels see it. A buffer that must grow starts again as zeros.
  virtual std::byte* reserve(Buffer buffer, size_t bytes) = 0;
  /// Lets `fill` set some bytes of a buffer, whatever they held.
  virtual void write(Buffer buffer, size_t offset, size_t bytes,
                     const std::function<void(std::byte*)>& fill) = 0;
  /// Some bytes of a buffer, valid until the next call.
  virtual const std::byte* read(Buffer buffer, size_t offset, size_t bytes) = 0;
  /// Zeros that the host and a running kernel both see. They last until the next call.
  virtual std::byte* share(size_t bytes) = 0;
  /// Gets ready for writes of that size, which otherwise the first of them does.
  virtual void expect_writes(size_t /*bytes*/) {}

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
  template <class T>
  const T* read(Buffer buffer, size_t first, size_t count) {
    return reinterpret_cast<const T*>(read(buffer, first * sizeof(T), count * sizeof(T)));
  }

  /// Whether it can make a column's elements for itself, and how it does.
  [[nodiscard]] virtual bool can_make(const Column& /*column*/) const { return false; }
  virtual void make_elements(const Column& /*column*/, uint64_t /*lane*/, uint64_t /*first_row*/,
                             size_t /*count*/, std::byte* /*address*/) {}

  /// The kernel is numbered as its processor loaded it. A GPU returns at once.
  virtual void start(size_t kernel, std::span<const vl::Start> starts, const vl::Launch& launch) = 0;
  /// Waits for all that has been started, and returns the time spent in kernels so far.
  virtual double finish() = 0;

  /// The sum of some tallies of that buffer.
  virtual vl::Tally total(const vl::Tally* tallies, uint32_t frames) = 0;
  /// The numbers of those that count a lane, in order.
  virtual std::vector<uint32_t> frames_with_stops(const vl::Tally* tallies, uint32_t frames) = 0;
};

/// What a processor's machines are like, for one form of kernel.
struct Capacity {
  unsigned machines = 1;         ///< How many to use at most, each from a thread of its own.
  unsigned helpers = 1;          ///< The threads that each may use besides, its own among them.
  uint32_t multiprocessors = 0;  ///< Of a GPU, on which the machines' kernels take turns; 0 on a CPU.
  uint32_t parallel_frames = 1;  ///< A launch of fewer leaves a machine partly idle.
  uint64_t memory_bytes = 0;     ///< For one machine's frames.
  uint64_t transfer_bytes = 0;   ///< The inputs and results of one launch.
  uint64_t launch_instructions =
      0;  ///< For each of the parallel frames: about a twentieth of a second's worth.

  [[nodiscard]] bool is_gpu() const { return multiprocessors != 0; }
};

/// A CPU, a GPU or the interpreter. It must outlive its machines.
class Processor {
 public:
  virtual ~Processor() = default;

  /// Empty for the interpreter.
  [[nodiscard]] virtual std::optional<Target> target() const = 0;
  /// Compiles the kernels, or finds them in the cache. Machines number all that are loaded, in order.
  virtual void load(std::span<const Kernel> kernels) = 0;
  /// For the kernels loaded so far.
  [[nodiscard]] virtual Capacity capacity(KernelForm form, uint64_t lanes, bool moves_lane_data) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Machine> make_machine() const = 0;
};

/// One whose kernels are functions of this process. By itself it is the interpreter.
class HostProcessor : public Processor {
 public:
  using Entries = std::array<std::function<void(const vl::Launch*)>, vl::kEntries>;

  explicit HostProcessor(unsigned threads) : threads_(threads) {}

  [[nodiscard]] std::optional<Target> target() const override { return std::nullopt; }
  void load(std::span<const Kernel> kernels) override;
  [[nodiscard]] Capacity capacity(KernelForm form, uint64_t lanes, bool moves_lane_data) const override;
  [[nodiscard]] std::unique_ptr<Machine> make_machine() const override;

 protected:
  void add_kernel(Entries entries) { kernels_.push_back(std::move(entries)); }

 private:
  unsigned threads_;
  std::vector<Entries> kernels_;
};

}  // namespace verilane
