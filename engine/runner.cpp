#include "engine/runner.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/feed.h"
#include "support/stopwatch.h"

namespace verilane {
namespace {

constexpr size_t kTraceSlack = 2;
/// Up to 512 lanes share a 32-bit count of a bit's rises, so the host takes the counts after this many
/// cycles, and no launch is longer.
constexpr uint64_t kMostCountedCycles = 1 << 22;

uint32_t counted_bits(const Graph& graph) {
  return graph.has(Effect::Count) ? graph.outputs_with(Effect::Count)[0].width : 0;
}

vl::ToggleLayout toggle_layout(const Fleet& fleet, const Frames& frames) {
  return {counted_bits(fleet.graph), frames.groups(), fleet.capacity.is_gpu() ? frames.groups() : 1};
}

/// An array kernel keeps its last values once more.
size_t toggles_pitch(const vl::ToggleLayout& layout, const Frames& frames) {
  return layout.end() + (frames.lanes_each == 1 ? layout.bits / 32 : 0);
}

}  // namespace

std::optional<uint64_t> Ends::View::stop() const {
  if (bit(0) == 0) return std::nullopt;
  uint64_t cycle = 0;
  for (uint32_t i = 0; i < cycle_bits; ++i) cycle |= uint64_t{bit(1 + i)} << i;
  return cycle;
}

/// Serves `vl::run` for one stretch.
class Runner::Host {
 public:
  Host(Runner& runner, const Stretch& stretch, const LaunchListener& listener)
      : runner_(runner), stretch_(stretch), listener_(listener), launch_(runner.bank().launch()) {
    const vl::Kernel& facts = kernel_.launch;
    const uint64_t frames = std::min(runner.course_.together, frames_.count);
    most_cycles_ = std::min(
        {longest_launch(frames), stretch.cycles, uint64_t{vl::longest_launch(facts, multiprocessors())}});
    feeder_->make_room(frames, most_cycles_, launch_);
    const uint64_t blocks =
        capacity_.is_gpu() ? frames * std::min<uint64_t>(most_cycles_, facts.cycle_blocks) : 1;
    launch_.slots = machine_.reserve<uint32_t>(Buffer::Slots, blocks * facts.slot_bytes / 4);
    if (stretch.is_traced)
      launch_.trace =
          machine_.reserve<uint32_t>(Buffer::Trace, frames * most_cycles_ * trace_words_ + kTraceSlack);
    if (facts.fixed_bytes != 0)
      launch_.fixed = machine_.reserve<vl::u64>(Buffer::Fixed, facts.fixed_bytes / 8);
    if (vl::has_entry(facts, vl::Finish)) {
      launch_.after = machine_.reserve<vl::u64>(Buffer::After, launch_.state_pitch / 2);
      launch_.totals = machine_.reserve<uint32_t>(Buffer::Totals, facts.totals_bytes / 4);
    }
    launch_.first_cycle = stretch.segment.first_cycle + stretch.offset;
  }

  void run() { vl::run(*this, kernel_.launch, launch_, runner_.course_.together, stretch_.cycles); }

  [[nodiscard]] uint64_t multiprocessors() const { return capacity_.multiprocessors; }

  bool give(vl::Launch& launch) {
    if (runner_.course_.has_stop && stopped_in(launch).lanes == frames_of(launch).lanes()) return false;
    launch.cycles = std::min<uint64_t>(launch.cycles, most_cycles_);
    feeder_->give(frames_of(launch), launch);
    return true;
  }

  void start(const vl::Start* starts, size_t count, const vl::Launch& launch) {
    machine_.start(stretch_.kernel, {starts, count}, launch);
  }

  void take(const vl::Launch& launch) {
    // The host makes a stream's next inputs while it runs. Anything else is waited for, so that Ctrl-C acts.
    if (kernel_.launch.copies == 0) machine_.finish();
    if (runner_.course_.has_stop && launch.tallies != nullptr)
      stopped_in(launch) = machine_.total(launch.tallies, launch.frames);
    runner_.undrained_cycles_ += launch.cycles;
    if (kernel_.rows.counted.width != 0 && runner_.undrained_cycles_ >= kMostCountedCycles)
      runner_.drain_toggles(false);
    const size_t words = size_t{launch.frames} * launch.cycles * trace_words_ + kTraceSlack;
    listener_({frames_of(launch), launch.first_cycle, launch.cycles,
               stretch_.is_traced ? machine_.read<uint32_t>(Buffer::Trace, 0, words) : nullptr});
  }

 private:
  [[nodiscard]] uint64_t first_frame(const vl::Launch& launch) const {
    return (launch.first_lane - frames_.first_lane) / frames_.lanes_each;
  }
  [[nodiscard]] Frames frames_of(const vl::Launch& launch) const {
    return frames_.part(first_frame(launch), launch.frames);
  }
  vl::Tally& stopped_in(const vl::Launch& launch) {
    return runner_.stopped_[first_frame(launch) / runner_.course_.together];
  }

  /// Bounded by the buffers, and by how long a launch may take.
  [[nodiscard]] uint64_t longest_launch(uint64_t frames) const {
    const vl::Kernel& facts = kernel_.launch;
    const double bytes = feeder_->bytes_per_cycle(frames) +
                         (stretch_.is_traced ? 4.0 * static_cast<double>(frames * trace_words_) : 0);
    const auto buffered =
        static_cast<uint64_t>(static_cast<double>(capacity_.transfer_bytes) / std::max(bytes, 0.25));
    if (facts.copies != 0) return round_up(buffered + 1, capacity_.is_gpu() ? 1 : facts.longest_chunk);
    const uint64_t rounds = ceil_div(frames, capacity_.parallel_frames);
    const uint64_t timely =
        capacity_.launch_instructions * facts.cycle_blocks / (rounds * (facts.instructions + 20));
    return std::clamp<uint64_t>(std::min(buffered, timely), 1, kMostCountedCycles);
  }

  Runner& runner_;
  const Stretch& stretch_;
  const LaunchListener& listener_;
  vl::Launch launch_;
  const Capacity& capacity_ = runner_.fleet_.capacity;
  const Kernel& kernel_ = runner_.fleet_.kernels[stretch_.kernel];
  const Frames& frames_ = runner_.bank().frames();
  Machine& machine_ = runner_.bank().machine();
  const std::unique_ptr<InputFeeder> feeder_ =
      make_feeder(runner_.fleet_.graph, kernel_, stretch_.segment, machine_, capacity_);
  const uint64_t trace_words_ =
      uint64_t{words32(kernel_.rows.traced_bits)} * frames_.lanes_each;  ///< Of a frame's cycle.
  uint64_t most_cycles_ = 0;
};

Runner::Runner(const Fleet& fleet, uint64_t most_frames)
    : fleet_(fleet), bank_(fleet.banks.make(fleet.processor.make_machine(), most_frames)) {}

void Runner::begin(const Course& course) {
  Machine& machine = bank_->machine();
  vl::Launch& launch = bank_->launch();
  const Frames& frames = bank_->frames();
  const bool is_fresh = launch.start != nullptr;  // The first launch then clears all this.
  if (std::exchange(course_, course).has_stop && !is_fresh) bank_->resume();
  stopped_.assign(course.has_stop ? ceil_div(frames.count, course.together) : 0, {});

  const auto clear = [&]<class T>(T*& address, Buffer buffer, size_t count, bool is_needed) {
    address = is_needed && !is_fresh
                  ? machine.make<T>(buffer, count, [&](T* items) { std::fill_n(items, count, T{}); })
                  : machine.reserve<T>(buffer, count);
  };
  clear(launch.tallies, Buffer::Tallies, frames.count, course.has_stop);
  launch.last_cycle = course.last_cycle;
  launch.cycle_bits = frames.lanes_each == 1 ? uint32_t{vl::ArrayCycleBits} : course.cycle_bits;
  launch.ends_pitch = uint64_t{1 + launch.cycle_bits + course.kept_bits} * frames.lanes_each / 32;
  launch.ends = nullptr;
  if (course.keeps_ends) clear(launch.ends, Buffer::Ends, frames.count * launch.ends_pitch, true);
  launch.notes_falls = course.finds_witnesses;
  if (const size_t pitch = toggles_pitch(toggle_layout(fleet_, frames), frames); pitch != 0)
    launch.toggles = machine.reserve<uint32_t>(Buffer::Toggles, frames.count * pitch);
}

void Runner::make_room(const Course& course, const Stretch& stretch) {
  course_ = course;
  bank_->machine().reserve<vl::Tally>(Buffer::Tallies, bank_->frames().count);
  const Host host(*this, stretch, {});
}

void Runner::advance(const Stretch& stretch, const LaunchListener& listener) {
  constexpr uint64_t kMostTraceBytes = 4 << 20;
  const Kernel& kernel = fleet_.kernels[stretch.kernel];
  const uint64_t threads = fleet_.capacity.helpers;
  if (fleet_.capacity.is_gpu() || threads == 1 || kernel.launch.warm_up == vl::kNever ||
      bank_->frames().count > 1)
    return launch(stretch, listener);

  uint64_t most = kernel.launch.copies != 0
                      ? 1 << 28
                      : threads * fleet_.capacity.launch_instructions / (kernel.launch.instructions + 20);
  if (stretch.is_traced) most = std::min(most, 8 * kMostTraceBytes / std::max(kernel.rows.traced_bits, 1U));
  for (uint64_t done = 0, cycles = 0; done < stretch.cycles && stopped().lanes == 0; done += cycles) {
    // A lane that may stop starts with short pieces, so that little is run past its end.
    const uint64_t offset = stretch.offset + done;
    cycles = std::min({stretch.cycles - done, std::max<uint64_t>(most, 1),
                       course_.has_stop ? offset + kShortestChunk : UINT64_MAX});
    const Stretch piece{stretch.kernel, stretch.segment, offset, cycles, stretch.is_traced};
    const size_t chunks = std::min(cycles / kShortestChunk, threads);
    chunks > 1 ? launch_in_chunks(piece, chunks, listener) : launch(piece, listener);
  }
}

void Runner::launch(const Stretch& stretch, const LaunchListener& listener) {
  Host(*this, stretch, listener).run();
  bank_->launch().start = nullptr;
}

/// Threads take consecutive chunks of one lane's cycles, since its state forgets its past.
void Runner::launch_in_chunks(const Stretch& stretch, size_t chunks, const LaunchListener& listener) {
  const Kernel& kernel = fleet_.kernels[stretch.kernel];
  const size_t row_words = stretch.is_traced ? kernel.rows.traced_bits / 32 : 0;
  while (helpers_.size() + 1 < chunks) helpers_.emplace_back(fleet_, 1);
  helpers_seconds_.resize(helpers_.size());
  for (size_t i = 1; i < chunks; ++i) fork(helpers_[i - 1]);

  std::vector<uint32_t> rows(stretch.cycles * row_words + kTraceSlack);
  std::vector<double> seconds(chunks);
  const uint64_t first_cycle = stretch.segment.first_cycle + stretch.offset;
  parallel_for(chunks, chunks, [&](size_t i) {
    const Stopwatch watch;
    Runner& runner = i == 0 ? *this : helpers_[i - 1];
    const double before = runner.bank().machine().finish();
    const uint64_t first = stretch.cycles * i / chunks;
    const Stretch chunk{stretch.kernel, stretch.segment, stretch.offset + first,
                        stretch.cycles * (i + 1) / chunks - first, stretch.is_traced};
    if (i > 0) runner.warm_up(chunk);
    runner.launch(chunk, [&](const LaunchRows& trace) {
      std::copy_n(trace.words, trace.cycles * row_words,
                  &rows[(trace.first_cycle - first_cycle) * row_words]);
    });
    seconds[i] = runner.bank().machine().finish() - before;
    if (i > 0) helpers_seconds_[i - 1] += watch.seconds();
  });
  overlapped_seconds_ += std::ranges::max(seconds) - seconds[0];

  for (size_t i = 1; i < chunks && stopped().lanes == 0; ++i) join(helpers_[i - 1], kernel);
  listener({bank_->frames(), first_cycle, stretch.cycles, stretch.is_traced ? rows.data() : nullptr});
}

// These three are for a CPU alone, where the host can reach the buffers.

void Runner::fork(Runner& helper) const {
  helper.bank().start(bank_->frames());
  helper.begin(course_);
  std::copy_n(bank_->launch().state, bank_->launch().state_pitch, helper.bank().launch().state);
}

/// Runs the cycles before the stretch, with no effects, and then counts from zero.
void Runner::warm_up(const Stretch& stretch) {
  const Kernel& kernel = fleet_.kernels[stretch.kernel];
  const vl::Launch whole = bank_->launch();
  bank_->launch().tallies = nullptr;
  if (const uint64_t cycles = kernel.launch.warm_up; cycles != 0)
    launch({stretch.kernel, stretch.segment, stretch.offset - cycles, cycles}, [](const LaunchRows&) {});
  bank_->launch() = whole;
  for (const vl::Counter& counter : kernel.counters)
    vl::clear_counter(counter, reinterpret_cast<vl::u64*>(whole.state));
}

void Runner::join(Runner& helper, const Kernel& kernel) {
  const vl::Launch& own = bank_->launch();
  const vl::Launch& later = helper.bank().launch();
  for (const vl::Counter& counter : kernel.counters)
    vl::add_counter(counter, reinterpret_cast<vl::u64*>(later.state),
                    reinterpret_cast<const vl::u64*>(own.state));
  std::copy_n(later.state, own.state_pitch, own.state);
  if (own.ends != nullptr) std::copy_n(later.ends, own.ends_pitch, own.ends);
  *own.tallies = *later.tallies;
  stopped_ = helper.stopped_;
}

vl::Tally Runner::stopped() const {
  vl::Tally sum{};
  for (const vl::Tally& tally : stopped_) sum = {sum.lanes + tally.lanes, sum.cycles + tally.cycles};
  return sum;
}

Ends Runner::ends() const {
  const vl::Launch& launch = bank_->launch();
  Machine& machine = bank_->machine();
  Ends ends{bank_->frames(), launch.cycle_bits, launch.ends_pitch};
  std::vector<uint32_t>& listed = ends.listed;
  if (course_.last_cycle != UINT64_MAX) {
    listed.resize(launch.frames);
    std::iota(listed.begin(), listed.end(), 0);
  } else if (course_.keeps_ends && stopped().lanes != 0) {
    listed = machine.frames_with_stops(launch.tallies, launch.frames);
  }
  // Neighbouring frames are read together.
  for (size_t first = 0, count = 0; first < listed.size(); first += count) {
    for (count = 1; first + count < listed.size() && listed[first + count] == listed[first] + count;) ++count;
    const auto* planes = machine.read<uint32_t>(Buffer::Ends, listed[first] * ends.pitch, count * ends.pitch);
    ends.planes.insert(ends.planes.end(), planes, planes + count * ends.pitch);
  }
  return ends;
}

void Runner::take_toggles(Toggles& sums) {
  drain_toggles(true);
  sums.add(std::exchange(toggles_, {}));
}

void Runner::drain_toggles(bool has_ended) {
  const uint32_t bits = counted_bits(fleet_.graph);
  const Frames& frames = bank_->frames();
  const vl::ToggleLayout layout = toggle_layout(fleet_, frames);
  const size_t pitch = toggles_pitch(layout, frames);
  toggles_.rises.resize(bits);
  toggles_.ending_high.resize(bits);
  const uint64_t together = std::max<uint64_t>(fleet_.capacity.transfer_bytes / (4 * pitch + 1), 1);
  for (uint64_t first = 0; first < frames.count && bits != 0; first += together) {
    const uint64_t count = std::min(together, frames.count - first);
    const auto* words = bank_->machine().read<uint32_t>(Buffer::Toggles, first * pitch, count * pitch);
    for (uint64_t frame = first; frame < first + count; ++frame, words += pitch) {
      if (has_ended && course_.finds_witnesses) find_witnesses(frames.part(frame), layout, words);
      for (uint32_t bit = 0; bit < bits; ++bit) {
        const uint32_t* const rises = words + layout.rises() + bit * layout.counts;
        toggles_.rises[bit] = std::accumulate(rises, rises + layout.counts, toggles_.rises[bit]);
        for (uint32_t group = 0; group < layout.plane && has_ended; ++group)
          toggles_.ending_high[bit] += std::popcount(words[bit * layout.plane + group]);
      }
    }
  }
  const size_t bytes = 4 * (layout.end() - layout.rises());
  for (uint64_t frame = 0; frame < frames.count && !has_ended; ++frame)
    bank_->machine().write(Buffer::Toggles, 4 * (frame * pitch + layout.rises()), bytes,
                           [&](std::byte* to) { std::memset(to, 0, bytes); });
  undrained_cycles_ = 0;
}

void Runner::find_witnesses(const Frames& frame, const vl::ToggleLayout& layout, const uint32_t* toggles) {
  const size_t things = 2 * toggles_.rises.size();
  const auto lanes_with = [&](size_t thing, size_t group) {
    const uint32_t* const last = toggles + thing / 2 * layout.plane + group;
    return last[layout.fallen()] | (thing % 2 == 0 ? *last : 0);
  };
  has_witness_ = has_witness_.resized(things);
  for (size_t thing = 0; thing < things; ++thing)
    for (size_t group = 0; group < layout.plane && !has_witness_.bit(thing); ++group) {
      if (lanes_with(thing, group) == 0) continue;
      const int place = std::countr_zero(lanes_with(thing, group));
      const auto [lane, is_new] =
          toggles_.witnesses.lanes.try_emplace(frame.first_lane + 32 * group + place, things);
      for (size_t i = 0; i < things && is_new; ++i)
        lane->second.set_bit(i, (lanes_with(i, group) >> place & 1) != 0);
      has_witness_.set_bit(thing, true);
    }
}

double Runner::compute_seconds() const { return bank_->machine().finish() + overlapped_seconds_; }

}  // namespace verilane
