#include "engine/stepping/batch_stepper.h"

#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "engine/batch/inputs.h"
#include "engine/stepping/bank.h"

namespace verilane::batch {
namespace {

struct CompiledRoutine {
  Routine routine;
  KernelShape shape;
  Kernel kernel;
  size_t number = 0;  ///< Among the processor's kernels.
  uint32_t result_words = 0;
};

KernelShape shape_for(const Graph& graph, const Routine& routine) {
  KernelShape shape;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const uint32_t width = graph.inputs[i].width;
    InputShape& input =
        shape.inputs.emplace_back(InputShape{InputShape::Kind::Constant, Bits(width)});  // Unread.
    if (routine.feeds[i].kind == InputFeed::Kind::Shared) input = {InputShape::Kind::Shared};
    if (routine.feeds[i].kind == InputFeed::Kind::PerLane) input = {InputShape::Kind::PerLane};
    if (routine.feeds[i].kind == InputFeed::Kind::Random)
      input = {.kind = InputShape::Kind::Random, .random = RandomShape::uniform(width)};
  }
  return shape;
}

/// One bank's share of a call.
class BankCall {
 public:
  BankCall(const Graph& graph, const StepCall& call, const CompiledRoutine& compiled,
           const Capacity& capacity, Bank& bank)
      : graph_(graph), call_(call), compiled_(compiled), capacity_(capacity), bank_(bank) {
    keys_ = machine_.make<unsigned long long>(Buffer::Keys, graph.inputs.size(),
                                              [&](unsigned long long* keys) { inputs_.pack_keys(keys); });
    const uint64_t copies =
        capacity.share_processor ? std::min<uint64_t>(capacity.parallel_frames, frames_.count) : 1;
    slots_ =
        machine_.reserve<uint32_t>(Buffer::Slots, copies * compiled.kernel.other_slots * frames_.groups());
    if (!call.routine.stop) return;
    tallies_ = zeros<vl::Tally>(Buffer::Tallies, frames_.count);
    ends_ = zeros<uint32_t>(Buffer::Ends, frames_.count * ends_pitch_);
  }

  /// Returns whether any lane still runs.
  bool run(uint64_t offset, uint64_t cycles) {
    const uint64_t bytes_per_cycle =
        4 *
        (inputs_.shared_words() + std::min<uint64_t>(capacity_.parallel_frames, frames_.count) *
                                      frames_.lanes_each * (inputs_.lane_words() + compiled_.result_words));
    const uint64_t most =
        std::max<uint64_t>(std::min(capacity_.launch_instructions / (compiled_.kernel.instructions + 20),
                                    capacity_.transfer_bytes / (bytes_per_cycle + 1)),
                           1);
    for (uint64_t first = 0; first < frames_.count; first += capacity_.parallel_frames)
      for (uint64_t done = 0; done < cycles; done += most)
        launch(first, offset + done, std::min(most, cycles - done));
    return !call_.routine.stop || machine_.total(frames_.count).lanes < frames_.lanes();
  }

  void read_stops() {
    const auto* ends =
        reinterpret_cast<const uint32_t*>(machine_.read(Buffer::Ends, 0, 4 * frames_.count * ends_pitch_));
    for (uint64_t lane = 0; lane < frames_.lanes(); ++lane) {
      const uint32_t* planes =
          ends + lane / frames_.lanes_each * ends_pitch_ + lane % frames_.lanes_each / 32;
      const auto bit = [&](uint32_t plane) {
        return uint64_t{planes[plane * frames_.groups()] >> lane % 32 & 1};
      };
      if (bit(0) == 0) continue;
      uint64_t cycle = 0;
      for (uint32_t i = 0; i < cycle_bits_; ++i) cycle |= bit(1 + i) << i;
      call_.stopped_after[frames_.first_lane + lane] = cycle + 1 - call_.segment.first_cycle;
    }
  }

 private:
  template <class T>
  T* zeros(Buffer buffer, size_t count) {
    return machine_.make<T>(buffer, count, [&](T* items) { std::fill_n(items, count, T{}); });
  }

  void launch(uint64_t first_frame, uint64_t offset, uint64_t cycles) {
    const Frames wave = frames_.part(first_frame, capacity_.parallel_frames);
    vl::Launch launch = bank_.launch_for(first_frame, wave.count);
    launch.first_cycle = call_.segment.first_cycle + offset;
    launch.cycles = cycles;
    launch.slots = slots_;
    launch.keys = keys_;
    launch.shared_pitch = inputs_.shared_words();
    launch.shared_inputs =
        machine_.make<uint32_t>(Buffer::SharedInputs, cycles * inputs_.shared_words(),
                                [&](uint32_t* words) { inputs_.pack_shared(offset, cycles, words); });
    const size_t input_words = cycles * inputs_.lane_words() * wave.lanes_each;
    launch.lane_inputs =
        machine_.make<uint32_t>(Buffer::LaneInputs, wave.count * input_words, [&](uint32_t* words) {
          parallel_for(wave.count, capacity_.helpers, [&](size_t i) {
            inputs_.pack_lanes(wave.part(i), offset, cycles, words + i * input_words);
          });
        });
    if (call_.routine.stop) {
      launch.freezes = 1;
      launch.tallies = tallies_ + first_frame;
      launch.ends = ends_ + first_frame * ends_pitch_;
      launch.ends_pitch = ends_pitch_;
      launch.cycle_bits = cycle_bits_;
    }
    const size_t trace_words = cycles * compiled_.result_words * wave.lanes_each;
    if (trace_words != 0) launch.trace = machine_.reserve<uint32_t>(Buffer::Trace, wave.count * trace_words);
    machine_.launch(compiled_.number, launch);
    if (trace_words == 0) return;
    const auto* trace =
        reinterpret_cast<const uint32_t*>(machine_.read(Buffer::Trace, 0, 4 * wave.count * trace_words));
    parallel_for(wave.count, capacity_.helpers,
                 [&](size_t i) { unpack(wave.part(i), trace + i * trace_words, offset, cycles); });
  }

  /// Results lie side by side in a frame's rows, and each is taken out 32 bits at a time.
  void unpack(const Frames& frame, const uint32_t* rows, uint64_t offset, uint64_t cycles) const {
    uint64_t first_bit = 0;
    for (size_t i = 0; i < call_.rows.size(); ++i) {
      const uint32_t width = graph_.outputs[call_.routine.results[i]].width;
      const size_t size = element_bytes(width);
      for (uint32_t bit = 0; bit < width; bit += 32) {
        const LaneTarget target = call_.rows[i] + (offset * size + bit / 8);
        const uint32_t bits = std::min(width - bit, 32U);
        if (size == 1) unpack_part<uint8_t>(frame, rows, cycles, first_bit + bit, bits, target, size);
        if (size == 2) unpack_part<uint16_t>(frame, rows, cycles, first_bit + bit, bits, target, size);
        if (size >= 4) unpack_part<uint32_t>(frame, rows, cycles, first_bit + bit, bits, target, size);
      }
      first_bit += width;
    }
  }

  template <class Part>
  void unpack_part(const Frames& frame, const uint32_t* rows, uint64_t cycles, uint64_t first_bit,
                   uint32_t bits, LaneTarget target, size_t size) const {
    const size_t cycle_words = size_t{compiled_.result_words} * frame.lanes_each;
    const size_t to_high = first_bit % 32 + bits > 32 ? frame.lanes_each : 0;
    for (uint32_t lane = 0; lane < frame.lanes(); ++lane) {
      const uint32_t* word =
          rows + first_bit / 32 * frame.lanes_each + lane % 32 * frame.groups() + lane / 32;
      std::byte* const elements = target[frame.first_lane + lane];
      for (uint64_t cycle = 0; cycle < cycles; ++cycle, word += cycle_words) {
        const auto part =
            static_cast<Part>((uint64_t{word[to_high]} << 32 | word[0]) >> first_bit % 32 & low_mask(bits));
        std::memcpy(elements + cycle * size, &part, sizeof part);
      }
    }
  }

  const Graph& graph_;
  const StepCall& call_;
  const CompiledRoutine& compiled_;
  const Capacity& capacity_;
  Bank& bank_;
  Machine& machine_ = bank_.machine();
  const Frames& frames_ = bank_.frames();
  const InputPacker inputs_{graph_, compiled_.shape, call_.segment};
  const uint32_t cycle_bits_ = std::bit_width(call_.segment.first_cycle + call_.segment.cycles);
  const size_t ends_pitch_ = size_t{1 + cycle_bits_} * frames_.groups();
  const unsigned long long* keys_ = nullptr;
  uint32_t* slots_ = nullptr;
  vl::Tally* tallies_ = nullptr;
  uint32_t* ends_ = nullptr;
};

class BatchStepper final : public Stepper {
 public:
  BatchStepper(const Graph& graph, const Stimulus& start, std::unique_ptr<Processor> processor, Cache cache)
      : graph_(graph),
        cache_(std::move(cache)),
        processor_(std::move(processor)),
        capacity_(processor_->capacity(false)) {
    const Frames all = Frames::of(start, capacity_.frame_lanes);
    const uint64_t share = ceil_div(all.count, capacity_.machines);
    for (uint64_t first = 0; first < all.count; first += share)
      banks_.emplace_back(graph, start, all.part(first, share), processor_->make_machine());
  }

  void read(const RegisterPart& part, LaneRange lanes, LaneTarget target) override {
    for (Bank& bank : banks_) bank.read(part, lanes, target);
  }
  void read(const MemoryPart& part, LaneRange lanes, LaneTarget target) override {
    for (Bank& bank : banks_) bank.read(part, lanes, target);
  }
  void write(const RegisterPart& part, LaneSource source) override {
    for (Bank& bank : banks_) bank.write(part, source);
  }
  void write(const MemoryPart& part, LaneSource source) override {
    for (Bank& bank : banks_) bank.write(part, source);
  }
  bool is_shared(const MemoryPart& part) override {
    return std::ranges::all_of(banks_, [&](Bank& bank) { return bank.is_shared(part); });
  }

  void run(const StepCall& call) override {
    // A launch copies a frame's state in and out, and its memories come back into the cache.
    constexpr uint64_t kShortestSlice = 256;
    constexpr uint64_t kInstructionsWorthAThread = 500'000;
    const CompiledRoutine& compiled = compile(call.routine);
    if (std::exchange(has_stopped_lanes_, call.routine.stop.has_value()))
      for (Bank& bank : banks_) bank.revive();
    std::vector<BankCall> shares;
    shares.reserve(banks_.size());
    for (Bank& bank : banks_) shares.emplace_back(graph_, call, compiled, capacity_, bank);

    const uint64_t instructions = banks_[0].frames().count * (compiled.kernel.instructions + 20);
    run_in_slices(call, kShortestSlice, UINT32_MAX, [&](uint64_t offset, uint64_t cycles) {
      std::atomic<bool> goes_on = false;
      const bool is_long = cycles > kInstructionsWorthAThread / (instructions * banks_.size());
      parallel_for(shares.size(), is_long ? shares.size() : 1, [&](size_t i) {
        if (shares[i].run(offset, cycles)) goes_on = true;
      });
      return goes_on.load();
    });
    for (size_t i = 0; i < shares.size() && call.routine.stop; ++i) shares[i].read_stops();
  }

 private:
  const CompiledRoutine& compile(const Routine& routine) {
    const auto known = std::ranges::find(compiled_, routine, &CompiledRoutine::routine);
    if (known != compiled_.end()) return *known;
    const Graph cut = cut_routine(graph_, routine);
    const RunShape shape{.kernels = {shape_for(graph_, routine)},
                         .has_stop = routine.stop.has_value(),
                         .keeps_all_state = true,
                         .starts_by_lane = std::vector(graph_.memories.size(), true)};
    Program program = obtain_program(cut, shape, processor_->target(), cache_);
    processor_->load(program.kernels);
    capacity_ = processor_->capacity(false);
    compiled_.push_back({routine, shape.kernels[0], std::move(program.kernels[0]), compiled_.size(),
                         words32(result_bits(cut, shape))});
    return compiled_.back();
  }

  const Graph& graph_;
  Cache cache_;
  std::unique_ptr<Processor> processor_;
  Capacity capacity_;
  std::vector<CompiledRoutine> compiled_;
  std::vector<Bank> banks_;  ///< One for each thread.
  bool has_stopped_lanes_ = false;
};

}  // namespace

std::unique_ptr<Stepper> make_stepper(const Graph& graph, const Stimulus& start,
                                      std::unique_ptr<Processor> processor, const Cache& cache) {
  return std::make_unique<BatchStepper>(graph, start, std::move(processor), cache);
}

}  // namespace verilane::batch
