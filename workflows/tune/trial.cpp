#include "workflows/tune/trial.h"

#include <fmt/core.h>

#include "cuda/gpu.h"
#include "engine/array_run.h"
#include "engine/batch/prepare.h"
#include "engine/tuning.h"
#include "sim/stimulus/record_window.h"
#include "support/digest.h"

namespace verilane {
namespace {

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

}  // namespace

Trial::Trial(Isa isa, const Model& model, const Stimulus& whole, EngineOptions options)
    : model_(model),
      options_(std::move(options)),
      target_(isa == Isa::Cuda ? cuda::target_for(cuda::find_gpu(options_)) : Target::of(isa)) {
  target_.shared_bytes = std::min(target_.shared_bytes, options_.shared_limit.value_or(UINT32_MAX));
  PassLog log;
  kernels_ = to_kernel_graph(model.cycle_graph(), whole, Target::of(isa), options_.form, log);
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
  return form() == KernelForm::Array &&
         std::ranges::any_of(
             generate_kernels(kernels_.graph, model_.has_stop(), part_, target_, options_).kernels,
             [](const ArrayKernel& kernel) { return kernel.stream.has_value(); });
}

std::string Trial::identity(const Tuning& tuning) const {
  const Target target = tuned(target_, tuning);
  Digest digest;
  digest.add(fmt::format("{} {}", tuning.compiler.string(), tuning.optimisation));
  const auto add = [&](const auto& kernels) {
    for (const auto& kernel : kernels) digest.add(kernel.source);
  };
  if (form() == KernelForm::Batch) {
    add(batch::prepare_run(kernels_.graph, model_.has_stop(), part_, target, options_).program.kernels);
  } else {
    add(generate_kernels(kernels_.graph, model_.has_stop(), part_, target, options_).kernels);
  }
  return digest.hex();
}

Trial::Outcome Trial::run(const Tuning& tuning) const {
  EngineOptions options = options_;
  options.tuning = tuning;
  RowDigest rows;
  const Progress progress = [](uint64_t) {};
  const RunStats stats =
      run_kernels({kernels_.graph, model_.has_stop(), part_, rows, progress}, form(), target_.isa, options);
  rows.add(std::array{stats.lanes_finished, stats.lane_cycles});
  return {stats.compute_seconds, rows.hex()};
}

}  // namespace verilane
