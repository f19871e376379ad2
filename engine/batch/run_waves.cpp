#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <numeric>

#include "engine/batch/inputs.h"
#include "engine/batch/machine.h"
#include "engine/batch/start.h"
#include "engine/batch/wave_rows.h"
#include "support/diagnostic.h"
#include "support/memory.h"
#include "support/stopwatch.h"
#include "support/threads.h"

namespace verilane::batch {
namespace {

/// What is the same for every wave of a run.
struct Setup {
  const Job& job;
  const PreparedRun& run;
  const Capacity& capacity;
  const Stimulus& stimulus = job.stimulus;
  const Frames frames = Frames::of(stimulus, capacity.frame_lanes);
  const MemoryLayout memories{job.graph, run.shape.starts_by_lane, capacity.frame_lanes};
  const MemoryStart memory_start{job.graph, memories, stimulus};

  const size_t plane_bytes = capacity.frame_lanes / 8;
  const size_t state_bytes = run.program.state.count() * plane_bytes;
  const size_t slot_bytes =
      std::ranges::max(run.program.kernels, {}, &Kernel::other_slots).other_slots * plane_bytes;
  const uint32_t result_words = run.shape.counts_toggles ? 0 : words32(result_bits(job.graph, run.shape));
  const size_t toggle_bytes =
      run.shape.counts_toggles ? 2 * result_bits(job.graph, run.shape) * plane_bytes : 0;
  const uint32_t cycle_bits = std::bit_width(stimulus.cycles());
  const bool needs_ends =
      run.shape.keeps_last_rows || (job.has_stop && !run.shape.counts_toggles &&
                                    std::ranges::any_of(stimulus.segments, &Segment::recorded));
  const size_t ends_bytes =
      needs_ends ? (1 + cycle_bits + (run.shape.keeps_last_rows ? result_bits(job.graph, run.shape) : 0)) *
                       plane_bytes
                 : 0;
};

/// Enough frames to make a launch worth its cost, but no more than leaves work for every machine.
uint64_t frames_per_wave(const Setup& setup) {
  constexpr double kMostRounds = 256;
  const Capacity& capacity = setup.capacity;
  double instructions = 1;
  uint64_t row_words = 1;
  for (size_t i = 0; i < setup.stimulus.segments.size(); ++i) {
    const Segment& segment = setup.stimulus.segments[i];
    const size_t kernel = setup.run.of_segment[i];
    instructions += static_cast<double>(segment.cycles) * setup.run.program.kernels[kernel].instructions;
    row_words += std::min<uint64_t>(segment.cycles, 1 << 20) *
                 (InputPacker(setup.job.graph, setup.run.shape.kernels[kernel], segment).lane_words() +
                  (segment.recorded ? setup.result_words : 0));
  }
  const uint64_t frame_bytes = 2 * setup.state_bytes + setup.slot_bytes + setup.ends_bytes +
                               setup.toggle_bytes + setup.memories.frame_bytes;
  const uint64_t fit = capacity.memory_bytes / frame_bytes;
  if (fit == 0 && capacity.share_processor)
    throw environment_error("gpu-memory",
                            fmt::format("{} lanes of this design need {}, and the GPU has {} to spare",
                                        capacity.frame_lanes, format_size(static_cast<double>(frame_bytes)),
                                        format_size(static_cast<double>(capacity.memory_bytes))),
                            "choose a CPU back end");
  const uint64_t rounds =
      std::min({static_cast<uint64_t>(
                    std::min(static_cast<double>(capacity.launch_instructions) / instructions, kMostRounds)),
                capacity.transfer_bytes / (row_words * 4 * capacity.frame_lanes * capacity.parallel_frames),
                setup.frames.count / (4 * uint64_t{capacity.machines} * capacity.parallel_frames)});
  return std::max<uint64_t>(
      std::min({capacity.parallel_frames * std::max<uint64_t>(rounds, 1), fit, setup.frames.count}), 1);
}

/// Runs waves on one machine.
class WaveRunner {
 public:
  WaveRunner(const Setup& setup, uint64_t frames, std::unique_ptr<Machine> machine)
      : setup_(setup), machine_(std::move(machine)) {
    const bool starts_differ = setup.stimulus.init_seed.has_value();
    launch_.last_cycle = setup.stimulus.last_rows == LastRows::All ? setup.stimulus.cycles() - 1 : UINT64_MAX;
    start_ = reserve<uint32_t>(Buffer::Start, setup.state_bytes * (starts_differ ? frames : 1));
    launch_.start_pitch = starts_differ ? setup.state_bytes / 4 : 0;
    launch_.state = reserve<uint32_t>(Buffer::State, setup.state_bytes * frames);
    launch_.slots =
        reserve<uint32_t>(Buffer::Slots, setup.slot_bytes * (setup.capacity.share_processor ? frames : 1));
    launch_.images = upload<char>(Buffer::Images, std::span(setup.memory_start.images()));
    launch_.memories = reserve<char>(Buffer::Memories, setup.memories.frame_bytes * frames);
    launch_.memory_bytes = setup.memories.frame_bytes;
    launch_.start_pages =
        upload<uint32_t>(Buffer::StartPages, std::as_bytes(std::span(setup.memory_start.own_pages())));
    launch_.toggles = reserve<uint32_t>(Buffer::Toggles, setup.toggle_bytes * frames);
    launch_.tallies = reserve<vl::Tally>(Buffer::Tallies, sizeof(vl::Tally) * frames);
    launch_.ends = setup.needs_ends ? reserve<uint32_t>(Buffer::Ends, setup.ends_bytes * frames) : nullptr;
    launch_.ends_pitch = setup.ends_bytes / 4;
    launch_.cycle_bits = setup.cycle_bits;
    if (!starts_differ) write_start(setup.frames.part(0));
  }

  std::shared_ptr<WaveRows> run(const Frames& wave) {
    const Stopwatch watch;
    constexpr uint64_t kLeastSpoolBytes = 16 << 20;
    const auto rows = std::make_shared<WaveRows>(
        setup_.job, wave, setup_.cycle_bits, std::max(kLeastSpoolBytes, 2 * setup_.capacity.transfer_bytes));
    if (setup_.stimulus.init_seed) write_start(wave);
    for (size_t frame = 0; frame < wave.count; ++frame)
      setup_.memory_start.write_own_pages(*machine_, wave.part(frame), frame * setup_.memories.frame_bytes);
    launch_.start = start_;
    launch_.first_lane = wave.first_lane;
    launch_.lanes_begin = wave.lanes_begin;
    launch_.lanes_end = wave.lanes_end;
    launch_.frames = wave.count;
    stopped_ = {};
    for (size_t i = 0; i < setup_.stimulus.segments.size(); ++i) run_segment(i, wave, *rows);
    read_ends(wave, *rows);
    for (size_t frame = 0; frame < wave.count && setup_.toggle_bytes > 0; ++frame)
      rows->add_toggles(reinterpret_cast<const uint32_t*>(
          machine_->read(Buffer::Toggles, frame * setup_.toggle_bytes, setup_.toggle_bytes)));
    stats_.lanes_finished += stopped_.lanes;
    stats_.lane_cycles += stopped_.cycles + (wave.lanes() - stopped_.lanes) * setup_.stimulus.cycles();
    stats_.pipeline_seconds += watch.seconds();
    stats_.busy_seconds = {stats_.pipeline_seconds};
    return rows;
  }

  [[nodiscard]] const RunStats& stats() const { return stats_; }

 private:
  template <class T>
  T* reserve(Buffer buffer, size_t bytes) {
    return reinterpret_cast<T*>(machine_->reserve(buffer, bytes));
  }

  template <class T>
  const T* upload(Buffer buffer, std::span<const std::byte> bytes) {
    return machine_->make<T>(buffer, bytes.size() / sizeof(T),
                             [&](T* to) { std::memcpy(to, bytes.data(), bytes.size()); });
  }

  void for_each_frame(const Frames& frames, const std::function<void(size_t)>& task) const {
    parallel_for(frames.count, setup_.capacity.helpers, task);
  }

  void write_start(const Frames& frames) {
    machine_->make<uint32_t>(Buffer::Start, frames.count * setup_.state_bytes / 4, [&](uint32_t* planes) {
      for_each_frame(frames, [&](size_t i) {
        fill_start(setup_.job.graph, setup_.run.program.state, setup_.stimulus, frames.part(i),
                   planes + i * setup_.state_bytes / 4);
      });
    });
  }

  /// Bounded by the buffers, and by how long a launch may take.
  [[nodiscard]] uint64_t cycles_per_launch(const Kernel& kernel, uint64_t bytes_per_cycle) const {
    const uint64_t rounds = ceil_div(launch_.frames, setup_.capacity.parallel_frames);
    return std::max<uint64_t>(
        std::min(setup_.capacity.launch_instructions / (rounds * (kernel.instructions + 20)),
                 setup_.capacity.transfer_bytes / std::max<uint64_t>(bytes_per_cycle, 1)),
        1);
  }

  void run_segment(size_t index, const Frames& wave, WaveRows& rows) {
    const Segment& segment = setup_.stimulus.segments[index];
    const size_t kernel = setup_.run.of_segment[index];
    const InputPacker inputs(setup_.job.graph, setup_.run.shape.kernels[kernel], segment);
    const size_t input_words = size_t{inputs.lane_words()} * wave.lanes_each;
    const bool recorded = segment.recorded && !setup_.run.shape.counts_toggles;
    const size_t trace_words = recorded ? size_t{setup_.result_words} * wave.lanes_each : 0;
    launch_.shared_pitch = inputs.shared_inputs_change() ? inputs.shared_words() : 0;
    launch_.keys = machine_->make<unsigned long long>(
        Buffer::Keys, segment.drives.size(), [&](unsigned long long* keys) { inputs.pack_keys(keys); });
    const uint64_t most =
        cycles_per_launch(setup_.run.program.kernels[kernel],
                          4 * (launch_.shared_pitch + wave.count * (input_words + trace_words)));

    uint64_t offset = 0;
    for (; offset < segment.cycles && stopped_.lanes < wave.lanes(); offset += launch_.cycles) {
      const size_t cycles = launch_.cycles = std::min(most, segment.cycles - offset);
      const size_t shared_cycles = launch_.shared_pitch != 0 ? cycles : 1;
      launch_.first_cycle = segment.first_cycle + offset;
      launch_.shared_inputs = machine_->make<uint32_t>(
          Buffer::SharedInputs, shared_cycles * inputs.shared_words(),
          [&](uint32_t* words) { inputs.pack_shared(offset, shared_cycles, words); });
      launch_.lane_inputs = machine_->make<uint32_t>(
          Buffer::LaneInputs, wave.count * cycles * input_words, [&](uint32_t* words) {
            for_each_frame(wave, [&](size_t i) {
              inputs.pack_lanes(wave.part(i), offset, cycles, words + i * cycles * input_words);
            });
          });
      const size_t trace_bytes = 4 * wave.count * cycles * trace_words;
      launch_.trace = recorded ? reserve<uint32_t>(Buffer::Trace, trace_bytes) : nullptr;
      stats_.compute_seconds += machine_->launch(kernel, launch_);
      launch_.start = nullptr;
      if (setup_.job.has_stop) stopped_ = machine_->total(wave.count);
      if (recorded)
        rows.add_trace(launch_.first_cycle, cycles,
                       reinterpret_cast<const uint32_t*>(machine_->read(Buffer::Trace, 0, trace_bytes)),
                       setup_.capacity.helpers);
      if (setup_.job.progress) setup_.job.progress(wave.lanes() * cycles);
    }
    if (setup_.job.progress && offset < segment.cycles)
      setup_.job.progress(wave.lanes() * (segment.cycles - offset));
  }

  void read_ends(const Frames& wave, WaveRows& rows) {
    if (!setup_.needs_ends) return;
    const bool all = setup_.stimulus.last_rows == LastRows::All;
    if (!all && stopped_.lanes == 0) return;
    std::vector<uint32_t> frames(wave.count);
    std::iota(frames.begin(), frames.end(), 0);
    if (!all) frames = machine_->frames_with_stops(wave.count);
    // Neighbouring frames are read together.
    for (size_t first = 0, count = 0; first < frames.size(); first += count) {
      const size_t frame = frames[first];
      for (count = 1; first + count < frames.size() && frames[first + count] == frame + count;) ++count;
      const auto* planes = reinterpret_cast<const uint32_t*>(
          machine_->read(Buffer::Ends, frame * setup_.ends_bytes, count * setup_.ends_bytes));
      for (size_t i = 0; i < count; ++i)
        rows.add_ends(frame + i, {planes + i * launch_.ends_pitch, launch_.ends_pitch});
    }
  }

  const Setup& setup_;
  std::unique_ptr<Machine> machine_;
  vl::Launch launch_{};
  const uint32_t* start_ = nullptr;
  vl::Tally stopped_{};
  RunStats stats_;
};

bool moves_lane_data(const Stimulus& stimulus, const RunShape& shape) {
  const auto reads_lanes = [](const KernelShape& kernel) {
    return std::ranges::count(kernel.inputs, InputShape::Kind::PerLane, &InputShape::kind) != 0;
  };
  return std::ranges::any_of(stimulus.segments, &Segment::recorded) ||
         std::ranges::any_of(shape.kernels, reads_lanes);
}

}  // namespace

RunStats run_job(const Job& job, Processor& processor, const EngineOptions& options) {
  const Stopwatch watch;
  const PreparedRun run = prepare_run(job.graph, job.has_stop, job.stimulus, processor.target(), options,
                                      job.sink.toggle_counter() != nullptr);
  const double generate_seconds = watch.seconds();
  processor.load(run.program.kernels);
  const double compile_seconds = watch.seconds();
  RunStats stats = run_waves(job, run, processor.capacity(moves_lane_data(job.stimulus, run.shape)),
                             [&] { return processor.make_machine(); });
  stats.compile_seconds = compile_seconds;
  stats.generate_seconds = generate_seconds;
  stats.elapsed_seconds = watch.seconds() - compile_seconds;
  return stats;
}

RunStats run_waves(const Job& job, const PreparedRun& run, const Capacity& capacity,
                   const std::function<std::unique_ptr<Machine>()>& make_machine) {
  const Setup setup{job, run, capacity};
  const uint64_t frames = frames_per_wave(setup);
  const uint64_t waves = ceil_div(setup.frames.count, frames);
  // Each thread reserves room for all its lanes' memories, and `ulimit -v` counts that.
  const uint64_t fit =
      std::max<uint64_t>(address_space_allowed() / 2 / (frames * setup.memories.frame_bytes + 1), 1);
  std::vector<std::optional<WaveRunner>> runners(std::min<uint64_t>({capacity.machines, waves, fit}));
  run_in_order(waves, runners.size(), [&](uint64_t wave, unsigned worker) {
    std::optional<WaveRunner>& runner = runners[worker];
    if (!runner) runner.emplace(setup, frames, make_machine());
    return [rows = runner->run(setup.frames.part(wave * frames, frames))] { rows->write(); };
  });

  RunStats total;
  double in_turns = 0;
  for (const std::optional<WaveRunner>& runner : runners) {
    if (!runner) continue;
    total.overlap(runner->stats());
    in_turns += runner->stats().compute_seconds;
  }
  if (capacity.share_processor) total.compute_seconds = std::min(in_turns, total.pipeline_seconds);
  return total;
}

}  // namespace verilane::batch
