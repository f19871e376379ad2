#include "engine/stepper.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/prepare.h"
#include "support/stopwatch.h"

namespace verilane {
namespace {

KernelShape shape_for(const Graph& graph, const Routine& routine) {
  KernelShape shape;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const uint32_t width = graph.inputs[i].width;
    InputShape& input = shape.inputs.emplace_back(InputShape::constant(Bits(width)));  // Unread.
    if (routine.feeds[i].kind == InputFeed::Kind::Shared) input = {InputShape::Kind::Shared};
    if (routine.feeds[i].kind == InputFeed::Kind::PerLane) input = {InputShape::Kind::PerLane};
    if (routine.feeds[i].kind == InputFeed::Kind::Random)
      input = {.kind = InputShape::Kind::Random, .random = RandomShape::uniform(width)};
  }
  return shape;
}

/// Copies up to 32 bits of each of a frame's rows into the elements of the lanes, which are `size` bytes
/// each.
template <class Part>
void scatter(const LaunchRows& trace, size_t row_words, RowLayout::Field field, LaneTarget target,
             size_t size) {
  const Frames& frame = trace.frames;
  const size_t cycle_words = row_words * frame.lanes_each;
  const size_t to_high = field.first_bit % 32 + field.width > 32 ? frame.lanes_each : 0;
  for (uint32_t lane = 0; lane < frame.lanes(); ++lane) {
    const uint32_t* word =
        trace.words + field.first_bit / 32 * frame.lanes_each + vl::position(lane, 32, frame.lanes_each);
    std::byte* const elements = target[frame.first_lane + lane];
    for (uint64_t cycle = 0; cycle < trace.cycles; ++cycle, word += cycle_words) {
      const auto part = static_cast<Part>((uint64_t{word[to_high]} << 32 | word[0]) >> field.first_bit % 32 &
                                          low_mask(field.width));
      std::memcpy(elements + cycle * size, &part, sizeof part);
    }
  }
}

/// Takes the trace of one frame.
void give_rows(const LaunchRows& trace, const RowLayout& layout, const StepCall& call) {
  for (size_t i = 0; i < call.rows.size(); ++i) {
    const auto [first_bit, width] = layout.results[i];
    const size_t size = element_bytes(width);
    for (uint32_t bit = 0; bit < width; bit += 32)
      (size == 1   ? scatter<uint8_t>
       : size == 2 ? scatter<uint16_t>
                   : scatter<uint32_t>)(trace, words32(layout.traced_bits),
                                        {first_bit + bit, std::min(width - bit, 32U)},
                                        call.rows[i] +
                                            ((trace.first_cycle - call.segment.first_cycle) * size + bit / 8),
                                        size);
  }
}

}  // namespace

Stepper::Stepper(const Graph& graph, KernelForm form, Stimulus start, std::unique_ptr<Processor> processor,
                 Cache cache)
    : graph_(graph),
      start_(std::move(start)),
      processor_(std::move(processor)),
      cache_(std::move(cache)),
      set_{{.form = form,
            .keeps_all_state = true,
            .starts_by_lane = std::vector(graph.memories.size(), true)}},
      fleet_{graph, set_.kernels, *processor_, processor_->capacity(form, start_.lanes, false)} {
  const std::optional<Target> target = processor_->target();
  const Frames all = Frames::of(start_, target ? frame_lanes(form, *target) : 1);
  if (form != KernelForm::Array) set_.state = StatePlanes::all_of(graph);
  fleet_.banks = form != KernelForm::Array
                     ? plane_banks(graph, start_, set_, all.lanes_each, fleet_.capacity.helpers)
                     : array_banks(graph, start_);
  const uint64_t share = ceil_div(all.count, fleet_.capacity.machines);
  for (uint64_t first = 0; first < all.count; first += share) {
    const Frames frames = all.part(first, share);
    runners_.emplace_back(fleet_, frames.count).bank().start(frames);
  }
}

bool Stepper::is_shared(const MemoryPart& part) {
  return std::ranges::all_of(runners_, [&](const Runner& runner) { return runner.bank().is_shared(part); });
}

void Stepper::run(const StepCall& call) {
  constexpr double kSliceSeconds = 0.05;
  constexpr double kMostGrowth = 64;
  const size_t kernel = load(call.routine);
  const Segment& segment = call.segment;
  const bool has_stop = call.routine.stop.has_value();
  for (Runner& runner : runners_)
    runner.begin({.together = fleet_.capacity.parallel_frames,
                  .has_stop = has_stop,
                  .keeps_ends = has_stop,
                  .cycle_bits = static_cast<uint32_t>(std::bit_width(segment.first_cycle + segment.cycles))});

  // A launch copies a frame's state in and out, and its memories come back into the cache.
  const uint64_t shortest = set_.kernels[kernel].interpreted ? 1 : 256;
  for (uint64_t done = 0, cycles = shortest; done < segment.cycles;) {
    cycles = std::min(cycles, segment.cycles - done);
    const Stopwatch watch;
    if (!run_slice(call, {kernel, segment, done, cycles, !call.rows.empty()})) break;
    done += cycles;
    if (done == segment.cycles) break;
    const double growth = std::min(kSliceSeconds / watch.seconds(), kMostGrowth);
    cycles = std::max(shortest, static_cast<uint64_t>(static_cast<double>(cycles) * growth));
    call.checkpoint(done);
  }

  for (size_t i = 0; i < runners_.size() && has_stop; ++i) {
    const Ends ends = runners_[i].ends();
    for (size_t entry = 0; entry < ends.listed.size(); ++entry) {
      const Frames frame = ends.frames.part(ends.listed[entry]);
      for (uint64_t lane = frame.lanes_begin; lane < frame.lanes_end; ++lane)
        if (const std::optional<uint64_t> cycle = ends.of(entry, lane).stop())
          call.stopped_after[lane] = *cycle + 1 - segment.first_cycle;
    }
  }
}

bool Stepper::run_slice(const StepCall& call, const Stretch& slice) {
  constexpr uint64_t kInstructionsWorthAThread = 500'000;
  const Kernel& kernel = set_.kernels[slice.kernel];
  const LaunchListener listener = [&](const LaunchRows& trace) {
    const size_t frame_words = trace.cycles * words32(kernel.rows.traced_bits) * trace.frames.lanes_each;
    parallel_for(slice.is_traced ? trace.frames.count : 0, fleet_.capacity.helpers, [&](size_t i) {
      give_rows({trace.frames.part(i), trace.first_cycle, trace.cycles, trace.words + i * frame_words},
                kernel.rows, call);
    });
  };
  const uint64_t instructions =
      runners_.size() * runners_[0].bank().frames().count * (kernel.launch.instructions + 20);
  parallel_for(runners_.size(), slice.cycles > kInstructionsWorthAThread / instructions ? runners_.size() : 1,
               [&](size_t i) { runners_[i].advance(slice, listener); });
  return std::ranges::any_of(
      runners_, [](const Runner& runner) { return runner.stopped().lanes < runner.bank().frames().lanes(); });
}

size_t Stepper::load(const Routine& routine) {
  const size_t known = std::ranges::find(routines_, routine) - routines_.begin();
  if (known < routines_.size()) return known;
  RunShape shape = set_.shape;
  shape.kernels = {shape_for(graph_, routine)};
  KernelSet made = obtain_kernels(cut_routine(graph_, routine), shape, processor_->target(), cache_);
  processor_->load(made.kernels);
  fleet_.capacity = processor_->capacity(shape.form, start_.lanes, false);
  set_.kernels.push_back(std::move(made.kernels[0]));
  routines_.push_back(routine);
  return known;
}

}  // namespace verilane
