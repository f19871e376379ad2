// Where the state of lanes lies between launches, in the layout of one form of kernel.
#pragma once
#include "engine/machine.h"

namespace verilane {

/// Consecutive frames. In a batch kernel the first starts at a multiple of 32 lanes, as random values do, so
/// it and the last may have padding lanes that are no part of the run.
struct Frames {
  uint64_t first_lane = 0;
  uint64_t count = 0;
  uint32_t lanes_each = 0;
  uint64_t lanes_begin = 0;  ///< The lanes that are not padding.
  uint64_t lanes_end = 0;

  [[nodiscard]] static Frames of(const Stimulus& stimulus, uint32_t lanes_each) {
    const uint64_t first = lanes_each == 1 ? stimulus.first_lane : stimulus.first_lane / 32 * 32;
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
  [[nodiscard]] uint32_t groups() const { return ceil_div(lanes_each, 32); }
};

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

/// Some frames whose state stays in one machine's buffers. Lanes keep their numbers among all banks, and
/// those of other banks are passed over.
class Bank {
 public:
  explicit Bank(std::unique_ptr<Machine> machine) : machine_(std::move(machine)) {}
  virtual ~Bank() = default;

  /// Holds these frames from now on, in their initial state.
  void start(const Frames& frames) {
    frames_ = frames;
    launch_.first_lane = frames.first_lane;
    launch_.lanes_begin = frames.lanes_begin;
    launch_.lanes_end = frames.lanes_end;
    launch_.frames = frames.count;
    set_initial_state();
  }
  /// Takes away whatever in the state marks lanes as parked.
  virtual void resume() {}

  /// The target's lane 0 is the first of the range. Registers need kernels that keep all state.
  virtual void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) = 0;
  virtual void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) = 0;
  virtual void write(const RegisterPart& part, LaneSource source) = 0;
  virtual void write(const MemoryPart& part, LaneSource source) = 0;
  /// Whether all lanes are known, without comparing them, to hold the same words.
  [[nodiscard]] virtual bool is_shared(const MemoryPart& /*part*/) { return false; }

  [[nodiscard]] Machine& machine() const { return *machine_; }
  [[nodiscard]] const Frames& frames() const { return frames_; }
  /// A launch of all frames, with all that concerns their state filled in.
  [[nodiscard]] vl::Launch& launch() { return launch_; }

 protected:
  virtual void set_initial_state() = 0;
  /// Calls `visit` with the number of each frame that holds any of the lanes, and the frame cut down to them.
  void each_frame(LaneRange lanes, const std::function<void(uint64_t, const Frames&)>& visit) const;

  std::unique_ptr<Machine> machine_;
  Frames frames_;
  vl::Launch launch_{};
};

/// Makes the banks of one job, which share what its lanes start from.
struct BankMaker {
  uint64_t frame_bytes = 0;  ///< Of state.
  std::function<std::unique_ptr<Bank>(std::unique_ptr<Machine>, uint64_t most_frames)> make;
};

/// The graph and the stimulus must outlive the banks.
[[nodiscard]] BankMaker array_banks(const Graph& graph, const Stimulus& stimulus);
/// `helpers` is the number of threads that may fill one in.
[[nodiscard]] BankMaker plane_banks(const Graph& graph, const Stimulus& stimulus, const KernelSet& kernels,
                                    uint32_t frame_lanes, unsigned helpers);

/// What a frame of batch kernels starts from, if all lanes start alike: its planes, and the memories' images.
[[nodiscard]] std::pair<std::vector<uint64_t>, ByteBuffer> frame_start(const Graph& graph,
                                                                       const Stimulus& stimulus,
                                                                       const KernelSet& kernels,
                                                                       uint32_t frame_lanes);

}  // namespace verilane
