#include "workflows/tune/tune.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "cuda/gpu.h"
#include "engine/prepare.h"
#include "engine/run.h"
#include "engine/tuning.h"
#include "sim/stimulus/stimulus.h"
#include "support/digest.h"
#include "support/process.h"
#include "support/tools.h"
#include "workflows/model/backends.h"

namespace verilane {
namespace {

/// A part of a job that is just long enough to time, and runs the kernels that the whole would.
class Trial {
 public:
  struct Outcome {
    double seconds = 0;   ///< In kernels.
    std::string results;  ///< A digest of the rows, and of where lanes ended.
  };

  Trial(Isa isa, const Model& model, const Stimulus& whole, EngineOptions options);

  [[nodiscard]] KernelForm form() const { return kernels_.form; }
  /// Whether any kernel is unrolled in time.
  [[nodiscard]] bool has_stream() const;
  /// Equal for two tunings that come to the same machine code.
  [[nodiscard]] std::string identity(const Tuning& tuning) const;
  /// Several may run at once, though their times then mean nothing.
  [[nodiscard]] Outcome run(const Tuning& tuning) const;

 private:
  [[nodiscard]] Stimulus part_of(const Stimulus& whole, uint64_t lanes, uint64_t segment_cycles) const;

  const Model& model_;
  EngineOptions options_;
  Target target_;
  KernelGraph kernels_;
  Stimulus part_;
};

/// The same however the rows are cut into blocks.
class RowDigest final : public TraceSink {
 public:
  void write(const RowBlock& block) override {
    for (size_t i = 0; i < block.cycles; ++i) {
      const size_t words = block.words.size() / block.cycles;
      add(std::array{block.lane, block.first_cycle + i});
      add(block.words.subspan(i * words, words));
    }
  }
  void add(std::span<const uint64_t> words) {
    digest_.add({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  }
  [[nodiscard]] std::string hex() const { return digest_.hex(); }

 private:
  Digest digest_;
};

/// Enough to give each processor the work that a long run would.
uint64_t lanes_to_fill(KernelForm form, const Target& target, const EngineOptions& options) {
  constexpr uint64_t kFramesEach = 16;
  const bool gpu = target.isa == Isa::Cuda;
  if (form == KernelForm::Array) return gpu ? 1 : options.threads;
  return kFramesEach * target.frame_lanes() *
         (gpu ? cuda::find_gpu(options).multiprocessors : options.threads);
}

Trial::Trial(Isa isa, const Model& model, const Stimulus& whole, EngineOptions options)
    : model_(model),
      options_(std::move(options)),
      target_(isa == Isa::Cuda ? cuda::target_for(cuda::find_gpu(options_)) : Target::of(isa)) {
  target_.shared_bytes = std::min(target_.shared_bytes, options_.shared_limit.value_or(UINT32_MAX));
  PassLog log;
  kernels_ = to_kernel_graph(model.cycle_graph(), whole, Target::of(isa), options_, log);
  options_.form = kernels_.form;

  constexpr double kLeastSeconds = 0.02;
  constexpr uint64_t kGrowth = 4;
  const uint64_t longest = std::ranges::max(whole.segments, {}, &Segment::cycles).cycles;
  uint64_t lanes = std::min(whole.lanes, lanes_to_fill(form(), target_, options_));
  uint64_t cycles = options_.specialise_from + 1;  // The last may be split off.
  while (true) {
    part_ = part_of(whole, lanes, cycles);
    if ((cycles >= longest && lanes == whole.lanes) || run({}).seconds >= kLeastSeconds) return;
    if (cycles < longest) {
      cycles = std::min(cycles, longest / kGrowth + 1) * kGrowth;
    } else {
      lanes = std::min(lanes * kGrowth, whole.lanes);
    }
  }
}

/// Every segment stays, so that a design which shows its results only at the end still does.
Stimulus Trial::part_of(const Stimulus& whole, uint64_t lanes, uint64_t segment_cycles) const {
  Stimulus part = restrict_stimulus(whole, whole.first_lane, lanes, whole.cycles());
  uint64_t cycles = 0;
  for (Segment& segment : part.segments) {
    segment.first_cycle = cycles;
    segment.cycles = std::min(segment.cycles, segment_cycles);
    cycles += segment.cycles;
  }
  if (first_recorded_cycle(part) < cycles) return part;
  // There must be rows to compare. Each form gets them in the way that leaves its kernels as they were.
  if (form() == KernelForm::Array) return recorded_from(std::move(part), cycles - 1);
  part.last_rows = LastRows::All;
  return part;
}

bool Trial::has_stream() const {
  return std::ranges::any_of(prepare_run(kernels_.graph, form(), part_, target_, options_).set.kernels,
                             [](const Kernel& kernel) { return kernel.launch.copies != 0; });
}

std::string Trial::identity(const Tuning& tuning) const {
  Digest digest;
  digest.add(fmt::format("{} {}", tuning.compiler.string(), tuning.optimisation));
  for (const Kernel& kernel :
       prepare_run(kernels_.graph, form(), part_, tuned(target_, tuning), options_).set.kernels)
    digest.add(kernel.source);
  return digest.hex();
}

Trial::Outcome Trial::run(const Tuning& tuning) const {
  EngineOptions options = options_;
  options.tuning = tuning;
  RowDigest rows;
  const Progress progress = [](uint64_t) {};
  const RunStats stats = run_job({kernels_.graph, part_, rows, progress}, form(),
                                 *make_processor(target_.isa, options), options);
  rows.add(std::array{stats.lanes_finished, stats.lane_cycles});
  return {stats.compute_seconds, rows.hex()};
}

constexpr int kRounds = 5;
constexpr double kLeastGain = 1.03;  ///< A smaller one is as likely to be noise.

std::vector<fs::path> other_compilers() {
  std::vector<fs::path> compilers;
  for (const char* name : {"g++", "clang++"})
    if (const std::optional<fs::path> path = find_program(name);
        path && !fs::equivalent(*path, require_tool(Tool::Cxx)))
      compilers.push_back(*path);
  return compilers;
}

class Search {
 public:
  Search(const Trial& trial, Monitor& monitor)
      : trial_(trial), monitor_(monitor), expected_(trial.run({}).results), seen_{trial.identity({})} {}

  [[nodiscard]] double default_seconds() const { return least_seconds({Tuning()})[0]; }

  /// Tries the best tuning so far with each of the values in one place.
  template <class Value>
  void vary(Value Tuning::*choice, const std::vector<Value>& values) {
    std::vector<Tuning> candidates;
    for (const Value& value : values) {
      Tuning candidate = best_;
      candidate.*choice = value;
      if (seen_.insert(trial_.identity(candidate)).second) candidates.push_back(candidate);
    }
    candidates = sound_ones(candidates);
    if (candidates.empty()) return;
    timed_ += candidates.size();
    candidates.push_back(best_);
    const std::vector<double> seconds = least_seconds(candidates);
    const auto fastest = std::ranges::min_element(seconds);
    if (*fastest * kLeastGain < seconds.back()) best_ = candidates[fastest - seconds.begin()];
  }

  /// A winner was picked partly for its luck, so it must beat the defaults again.
  Tuning conclude(BackendKind backend) {
    std::string gain;
    if (to_string(best_) != to_string(Tuning())) {
      const std::vector<double> seconds = least_seconds({best_, {}});
      if (seconds[0] * kLeastGain < seconds[1]) {
        gain = fmt::format(", {:.2f} times as fast as the defaults", seconds[1] / seconds[0]);
      } else {
        best_ = {};
      }
    }
    monitor_.note({Severity::Note, "tuned", "",
                   fmt::format("of {} tunings timed on {}, kept {}{}", timed_, backend_name(backend),
                               to_string(best_), gain)});
    return best_;
  }

 private:
  /// Compiles them side by side, and drops those that fail or give other results.
  std::vector<Tuning> sound_ones(const std::vector<Tuning>& candidates) {
    std::vector<std::string> faults(candidates.size());
    parallel_for(candidates.size(), available_threads(), [&](size_t i) {
      try {
        if (trial_.run(candidates[i]).results != expected_)
          faults[i] = "its results differ from the defaults'";
      } catch (const Error& error) {
        faults[i] = error.diagnostic().message;
      }
    });
    std::vector<Tuning> sound;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (faults[i].empty()) {
        sound.push_back(candidates[i]);
      } else {
        monitor_.note({Severity::Warning, "tuning-rejected", "",
                       fmt::format("'{}' is not used: {}", to_string(candidates[i]), faults[i])});
      }
    }
    return sound;
  }

  /// They take turns, so that a busy spell slows all alike.
  [[nodiscard]] std::vector<double> least_seconds(const std::vector<Tuning>& tunings) const {
    std::vector<double> least(tunings.size(), INFINITY);
    for (int round = 0; round < kRounds; ++round)
      for (size_t i = 0; i < tunings.size(); ++i)
        least[i] = std::min(least[i], trial_.run(tunings[i]).seconds);
    return least;
  }

  const Trial& trial_;
  Monitor& monitor_;
  std::string expected_;
  std::set<std::string> seen_;
  Tuning best_;
  size_t timed_ = 1;
};

}  // namespace

void tune(BackendKind backend, const Model& model, const Stimulus& stimulus, const EngineOptions& options,
          Monitor& monitor) {
  const std::optional<Isa> isa = isa_of(backend);
  if (!isa) {
    monitor.note(
        {Severity::Note, "tuned", "", fmt::format("{} has no kernels to tune", backend_name(backend))});
    return;
  }
  if (stimulus.lanes == 0)
    return monitor.note({Severity::Note, "tuned", "", "this shard has no lanes to tune on"});
  if (const std::optional<Diagnostic> why = why_unavailable(backend)) throw Error(Fault::Environment, *why);
  const Trial trial(*isa, model, stimulus, options);
  Search search(trial, monitor);
  // A shorter job would time the loading of a kernel, and later runs would be stuck with the outcome.
  if (search.default_seconds() < (isa == Isa::Cuda ? 0.1e-3 : 2e-3)) {
    monitor.note({Severity::Note, "tuned", "",
                  fmt::format("the job is too short to tune on {}", backend_name(backend)), "",
                  "give it more cycles or lanes"});
    return;
  }
  if (isa != Isa::Cuda) {
    search.vary(&Tuning::compiler, other_compilers());
    search.vary(&Tuning::optimisation, {3U});
  } else if (trial.form() == KernelForm::Planes) {
    search.vary(&Tuning::warps, {1U, 2U, 4U, 8U, 16U});
  }
  if (trial.has_stream()) {
    search.vary(&Tuning::unroll, {32U, 64U, 256U});
    search.vary(&Tuning::tally_planes, {11U, 14U});  // With fewer, a chunk could be shorter than its warm-up.
    if (isa == Isa::Cuda) search.vary(&Tuning::block_threads, {256U, 384U, 768U, 1024U});
  }
  keep_tuning(options.cache, {model.design().netlist(), *isa, trial.form()}, search.conclude(backend));
}

}  // namespace verilane
