// The runner, which takes some lanes through some cycles. Runs and stepping differ only in what they ask of
// it.
#pragma once
#include "engine/bank.h"

namespace verilane {

/// Of one lane's cycles. It must be worth a thread's start, and far longer than its warm-up.
inline constexpr uint64_t kShortestChunk = 1 << 14;

/// What the runners of one job share.
struct Fleet {
  const Graph& graph;
  const std::vector<Kernel>& kernels;  ///< As the processor has loaded them.
  const Processor& processor;
  Capacity capacity;
  BankMaker banks;
};

/// What is asked of the launches that follow.
struct Course {
  uint64_t together = 1;  ///< The frames of one launch.
  bool has_stop = false;
  bool keeps_ends = false;
  uint32_t cycle_bits = 0;
  uint32_t kept_bits = 0;            ///< Of each lane's last outputs.
  uint64_t last_cycle = UINT64_MAX;  ///< If lanes that run to the end have their outputs kept too.
  bool finds_witnesses = false;
};

/// Some cycles of one segment.
struct Stretch {
  size_t kernel = 0;
  const Segment& segment;
  uint64_t offset = 0;  ///< From the segment's start.
  uint64_t cycles = 0;
  bool is_traced = false;
};

/// What one launch gave. Its words are by frame, cycle and word: a row, and may be read a little past their
/// end.
struct LaunchRows {
  Frames frames;
  uint64_t first_cycle = 0;
  size_t cycles = 0;
  const uint32_t* words =
      nullptr;  ///< Null unless the stretch is traced. Any values once a lane has stopped.
};
using LaunchListener = std::function<void(const LaunchRows&)>;

/// How lanes ended. In a frame that is not listed, none stopped.
struct Ends {
  /// Of one lane.
  struct View {
    const uint32_t* planes = nullptr;
    uint32_t lanes_each = 1;
    uint64_t place = 0;
    uint32_t cycle_bits = 0;

    [[nodiscard]] uint32_t bit(uint64_t plane) const {
      const uint64_t at = plane * lanes_each + place;
      return planes[at / 32] >> at % 32 & 1;
    }
    [[nodiscard]] uint32_t output_bit(uint32_t index) const { return bit(1 + cycle_bits + index); }
    /// The cycle in which it stopped, if it did.
    [[nodiscard]] std::optional<uint64_t> stop() const;
  };

  [[nodiscard]] View of(size_t entry, uint64_t lane) const {
    return {&planes[entry * pitch], frames.lanes_each, (lane - frames.first_lane) % frames.lanes_each,
            cycle_bits};
  }

  Frames frames;
  uint32_t cycle_bits = 0;
  size_t pitch = 0;
  std::vector<uint32_t> listed;
  std::vector<uint32_t> planes;
};

class Runner {
 public:
  Runner(const Fleet& fleet, uint64_t most_frames);

  [[nodiscard]] Bank& bank() const { return *bank_; }

  /// Lets every lane of the bank run, those that were parked too.
  void begin(const Course& course);
  /// Reserves now what the stretch will need, since a GPU must wait to do so.
  void make_room(const Course& course, const Stretch& stretch);
  /// The listener hears of each launch, in order.
  void advance(const Stretch& stretch, const LaunchListener& listener);

  /// The lanes that are parked.
  [[nodiscard]] vl::Tally stopped() const;
  [[nodiscard]] Ends ends() const;
  /// Adds the counts of lanes that have ended.
  void take_toggles(Toggles& sums);

  /// The time so far in kernels, where threads that shared a stretch count as one.
  [[nodiscard]] double compute_seconds() const;
  /// For each of those threads but the first.
  [[nodiscard]] const std::vector<double>& helpers_seconds() const { return helpers_seconds_; }

 private:
  class Host;

  void launch(const Stretch& stretch, const LaunchListener& listener);
  void launch_in_chunks(const Stretch& stretch, size_t chunks, const LaunchListener& listener);
  void fork(Runner& helper) const;
  void warm_up(const Stretch& stretch);
  void join(Runner& helper, const Kernel& kernel);
  void drain_toggles(bool has_ended);
  void find_witnesses(const Frames& frame, const vl::ToggleLayout& layout, const uint32_t* toggles);

  const Fleet& fleet_;
  std::unique_ptr<Bank> bank_;
  Course course_;
  std::vector<vl::Tally> stopped_;  ///< For each launch's frames.

  Toggles toggles_;
  Bits has_witness_;  ///< For each rise and fall, among all the lanes that this has run.
  uint64_t undrained_cycles_ = 0;

  std::vector<Runner> helpers_;
  std::vector<double> helpers_seconds_;
  double overlapped_seconds_ = 0;
};

}  // namespace verilane
