#include "engine/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "engine/prepare.h"
#include "engine/results.h"
#include "support/diagnostic.h"
#include "support/memory.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace verilane {
namespace {

uint32_t lane_words(const Graph& graph, const Kernel& kernel) {
  return input_offsets(graph, kernel.shape, InputShape::Kind::PerLane).back();
}

class Waves {
 public:
  Waves(const Job& job, const PreparedRun& run, const Processor& processor)
      : job_(job),
        run_(run),
        fleet_{job.graph, run.set.kernels, processor,
               processor.capacity(form_, stimulus_.lanes, moves_lane_data())} {
    fleet_.banks = form_ != KernelForm::Array
                       ? plane_banks(job.graph, stimulus_, run.set, frames_.lanes_each, capacity_.helpers)
                       : array_banks(job.graph, stimulus_);
    const bool keeps_rows = stimulus_.last_rows != LastRows::None;
    course_ = {.has_stop = job.graph.has(Effect::Stop),
               .cycle_bits = static_cast<uint32_t>(std::bit_width(stimulus_.cycles())),
               .kept_bits = keeps_rows ? last_layout_.kept_bits : 0,
               .last_cycle = stimulus_.last_rows == LastRows::All ? stimulus_.cycles() - 1 : UINT64_MAX,
               .finds_witnesses = stimulus_.finds_witnesses};
    course_.keeps_ends = keeps_rows || (course_.has_stop && traces_anything());
    if (form_ != KernelForm::Array) course_.together = frames_per_wave();

    // A worker takes one wave of batch kernels at a time, or a range of the lanes of array kernels.
    constexpr uint64_t kLongestRange = 4096;
    share_ = form_ != KernelForm::Array
                 ? course_.together
                 : std::clamp<uint64_t>(ceil_div(frames_.count, 4 * uint64_t{capacity_.machines}), 1,
                                        kLongestRange);
    // Each thread reserves room for all its lanes' memories, and `ulimit -v` counts that.
    const uint64_t fit = std::max<uint64_t>(
        address_space_allowed() / 2 / (course_.together * fleet_.banks.frame_bytes + 1), 1);
    workers_.resize(std::min<uint64_t>({capacity_.machines, ceil_div(frames_.count, share_), fit}));
    if (capacity_.is_gpu() && workers_.size() == 1) make_room(workers_[0]);
  }

  RunStats run() {
    run_in_order(ceil_div(frames_.count, share_), workers_.size(), [&](uint64_t task, unsigned worker) {
      const auto results = std::make_shared<WaveResults>(job_, last_layout_, capacity_);
      const Frames share = frames_.part(task * share_, share_);
      for (uint64_t first = 0; first < share.count; first += course_.together)
        run_wave(workers_[worker], share.part(first, course_.together), *results);
      return [results] { results->write(); };
    });

    RunStats total;
    double in_turns = 0;
    for (auto& [runner, stats] : workers_) {
      if (!runner) continue;
      const Stopwatch watch;
      in_turns += stats.compute_seconds = runner->compute_seconds();
      stats.pipeline_seconds += watch.seconds();
      stats.busy_seconds = runner->helpers_seconds();
      stats.busy_seconds.insert(stats.busy_seconds.begin(), stats.pipeline_seconds);
      total.overlap(stats);
    }
    if (capacity_.is_gpu()) total.compute_seconds = std::min(in_turns, total.pipeline_seconds);
    return total;
  }

 private:
  struct Worker {
    std::unique_ptr<Runner> runner;
    RunStats stats;
  };

  [[nodiscard]] bool traces_anything() const {
    return job_.graph.has(Effect::Log) || std::ranges::any_of(stimulus_.segments, &Segment::recorded);
  }

  [[nodiscard]] bool moves_lane_data() const {
    return traces_anything() || std::ranges::any_of(run_.set.kernels, [&](const Kernel& kernel) {
             return lane_words(job_.graph, kernel) != 0;
           });
  }

  [[nodiscard]] Stretch stretch_of(size_t index) const {
    const Segment& segment = stimulus_.segments[index];
    return {run_.of_segment[index], segment, 0, segment.cycles,
            segment.recorded || job_.graph.has(Effect::Log)};
  }

  /// Enough frames to make a launch worth its cost, but no more than leaves work for every machine.
  [[nodiscard]] uint64_t frames_per_wave() const {
    constexpr double kMostRounds = 256;
    double instructions = 1;
    uint64_t row_words = 1;
    uint64_t slot_bytes = 0;
    for (size_t i = 0; i < stimulus_.segments.size(); ++i) {
      const Stretch stretch = stretch_of(i);
      const Kernel& kernel = run_.set.kernels[stretch.kernel];
      instructions += static_cast<double>(stretch.cycles) * static_cast<double>(kernel.launch.instructions);
      row_words +=
          std::min<uint64_t>(stretch.cycles, 1 << 20) *
          (lane_words(job_.graph, kernel) + (stretch.is_traced ? words32(kernel.rows.traced_bits) : 0));
      slot_bytes = std::max<uint64_t>(slot_bytes, kernel.launch.slot_bytes);
    }
    const uint64_t effect_planes = 2 * last_layout_.counted.width +
                                   (course_.keeps_ends ? 1 + course_.cycle_bits + course_.kept_bits : 0);
    const uint64_t frame_bytes =
        fleet_.banks.frame_bytes + slot_bytes + effect_planes * frames_.lanes_each / 8;
    const uint64_t fit = capacity_.memory_bytes / frame_bytes;
    if (fit == 0 && capacity_.is_gpu())
      throw environment_error("gpu-memory",
                              fmt::format("{} lanes of this design need {}, and the GPU has {} to spare",
                                          frames_.lanes_each, format_size(static_cast<double>(frame_bytes)),
                                          format_size(static_cast<double>(capacity_.memory_bytes))),
                              "choose a CPU back end");
    const uint64_t rounds =
        std::min({static_cast<uint64_t>(std::min(
                      static_cast<double>(capacity_.launch_instructions) / instructions, kMostRounds)),
                  capacity_.transfer_bytes / (row_words * 4 * frames_.lanes_each * capacity_.parallel_frames),
                  frames_.count / (4 * uint64_t{capacity_.machines} * capacity_.parallel_frames)});
    return std::max<uint64_t>(
        std::min({capacity_.parallel_frames * std::max<uint64_t>(rounds, 1), fit, frames_.count}), 1);
  }

  Runner& start(Worker& worker, const Frames& wave) {
    worker.runner->bank().start(wave);
    worker.runner->begin(course_);
    return *worker.runner;
  }

  /// Only for a lone worker: a GPU's machine must be made on the thread that uses it.
  void make_room(Worker& worker) {
    worker.runner = std::make_unique<Runner>(fleet_, course_.together);
    if (form_ == KernelForm::Array) start(worker, frames_.part(0));
    for (size_t i = 0; i < stimulus_.segments.size(); ++i) worker.runner->make_room(course_, stretch_of(i));
  }

  void run_wave(Worker& worker, const Frames& wave, WaveResults& results) {
    if (!worker.runner) worker.runner = std::make_unique<Runner>(fleet_, course_.together);
    const Stopwatch watch;
    RunStats& stats = worker.stats;
    Runner& runner = start(worker, wave);
    // Lanes that run one after another need not wait for their turn, so that a long one streams.
    const bool is_direct = workers_.size() == 1 && wave.lanes() == 1;
    uint64_t cycles_done = 0;
    for (size_t i = 0; i < stimulus_.segments.size() && runner.stopped().lanes < wave.lanes(); ++i) {
      const Stretch stretch = stretch_of(i);
      const RowLayout& layout = run_.set.kernels[stretch.kernel].rows;
      runner.advance(stretch, [&](const LaunchRows& trace) {
        if (stretch.is_traced && is_direct && runner.stopped().lanes == 0) {
          const Stopwatch writing;
          results.write(trace, layout, stretch.segment.recorded);
          stats.pipeline_seconds -= writing.seconds();
        } else if (stretch.is_traced) {
          results.add(trace, layout, stretch.segment.recorded);
        }
        cycles_done += trace.cycles;
        if (job_.progress) job_.progress(wave.lanes() * trace.cycles);
      });
    }
    if (job_.progress && cycles_done < stimulus_.cycles())
      job_.progress(wave.lanes() * (stimulus_.cycles() - cycles_done));
    results.end_wave(runner.ends());
    runner.take_toggles(results.toggles());

    const vl::Tally stopped = runner.stopped();
    stats.lanes_finished += stopped.lanes;
    stats.lane_cycles += stopped.cycles + (wave.lanes() - stopped.lanes) * stimulus_.cycles();
    stats.pipeline_seconds += watch.seconds();
    if (is_direct) results.write();
    for (uint32_t memory = 0; memory < job_.graph.memories.size(); ++memory)
      if (job_.graph.memories[memory].is_dumped) dump(runner.bank(), memory);
  }

  void dump(Bank& bank, uint32_t index) const {
    const Memory& memory = job_.graph.memories[index];
    const Frames& wave = bank.frames();
    const size_t bytes = memory.depth * element_bytes(memory.width);
    const uint64_t together = std::clamp<uint64_t>(2 * capacity_.transfer_bytes / bytes, 1, wave.lanes());
    ByteBuffer elements(together * bytes);
    for (uint64_t first = wave.lanes_begin; first < wave.lanes_end; first += together) {
      const uint64_t lanes = std::min(together, wave.lanes_end - first);
      bank.read(MemoryPart{index, 0, memory.depth}, {first, lanes}, {elements.data(), bytes});
      parallel_for(lanes, capacity_.helpers, [&](size_t i) {
        job_.sink.dump(first + i, memory, std::span(elements).subspan(i * bytes, bytes));
      });
    }
  }

  const Job& job_;
  const PreparedRun& run_;
  const Stimulus& stimulus_ = job_.stimulus;
  const KernelForm form_ = run_.set.shape.form;
  const Frames frames_ = Frames::of(stimulus_, run_.set.kernels[0].launch.frame_lanes);
  const RowLayout last_layout_{job_.graph, form_, true};
  Fleet fleet_;
  const Capacity& capacity_ = fleet_.capacity;
  Course course_;
  uint64_t share_ = 1;  ///< The frames that a worker takes at a time.
  std::vector<Worker> workers_;
};

}  // namespace

RunStats run_job(const Job& job, KernelForm form, Processor& processor, const EngineOptions& options) {
  const Stopwatch watch;
  const PreparedRun run = prepare_run(job.graph, form, job.stimulus, processor.target(), options);
  const double generate_seconds = watch.seconds();
  processor.load(run.set.kernels);
  Waves waves(job, run, processor);
  const double compile_seconds = processor.target() ? watch.seconds() : 0;
  RunStats stats = waves.run();
  stats.compile_seconds = compile_seconds;
  stats.generate_seconds = std::min(generate_seconds, compile_seconds);
  stats.elapsed_seconds = watch.seconds() - compile_seconds;
  return stats;
}

}  // namespace verilane
