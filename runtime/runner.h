// The one loop that launches kernels. Runs, stepping and emitted kernels all use it, on a CPU and on a GPU.
// It needs runtime/kernel.h before it.
#ifndef VL_RUNNER_H
#define VL_RUNNER_H

namespace vl {

VL_ANYWHERE u64 least(u64 a, u64 b) { return a < b ? a : b; }
VL_ANYWHERE u64 ceil_div(u64 a, u64 b) { return (a + b - 1) / b; }
VL_ANYWHERE u64 round_up(u64 a, u64 b) { return ceil_div(a, b) * b; }

/// A kernel's functions, each of which takes a Launch.
enum Entry { Setup, Run, Finish };
constexpr unsigned kEntries = 3;

inline bool has_entry(const Kernel& kernel, Entry entry) {
  return entry == Run ||
         (entry == Setup ? kernel.fixed_bytes != 0 : kernel.copies != 0 && kernel.threads != 0);
}

/// One start of one function. A CPU needs only the entry.
struct Start {
  Entry entry;
  u64 blocks;
  u64 tiles;
  u64 threads;
  u64 shared_bytes;
};

/// How many chunks of a stream a GPU runs side by side.
inline u64 stream_chunks(const Kernel& kernel, u64 multiprocessors) {
  const u64 blocks = kernel.warm_up != kNever ? multiprocessors / kernel.tiles : 1;
  return (blocks > 0 ? blocks : 1) * kernel.rows;
}

/// In cycles. A longer chunk of a GPU's stream would overflow its tallies.
inline u64 longest_launch(const Kernel& kernel, u64 multiprocessors) {
  if (!has_entry(kernel, Finish)) return kernel.longest_launch;
  return least(kernel.longest_launch, stream_chunks(kernel, multiprocessors) * kernel.longest_chunk);
}

template <class Host>
inline void start(Host& host, const Kernel& kernel, Launch& launch) {
  Start starts[kEntries];
  unsigned count = 0;
  if (has_entry(kernel, Setup) && !launch.is_set_up) starts[count++] = {Setup, 1, 1, 512, 0};
  Start& run = starts[count++] = {Run, launch.frames, kernel.tiles, kernel.threads, kernel.shared_bytes};
  if (kernel.cycle_blocks > 1) run.blocks = least(launch.cycles, kernel.cycle_blocks);
  if (has_entry(kernel, Finish)) {
    const u64 share = ceil_div(launch.cycles, stream_chunks(kernel, host.multiprocessors()));
    launch.chunk =
        round_up(kernel.warm_up != kNever && share < kernel.warm_up ? kernel.warm_up : share, kernel.unroll);
    run.blocks = ceil_div(launch.cycles, launch.chunk * kernel.rows);
    starts[count++] = {Finish, ceil_div(kernel.copies, 32), 1, 32, 0};
  }
  host.start(starts, count, launch);
}

/// Takes the frames of `all` through `cycles` cycles, `together` of them in a launch. The host has:
///
///   give(launch)                  which points it at its inputs, and may make it shorter. It returns false
///                                 if all the launch's lanes are parked.
///   start(starts, count, launch)  which calls the functions, or puts them in a GPU's queue.
///   take(launch)                  which takes its results. It may also serve parked lanes, and resume them.
///   multiprocessors()
template <class Host>
inline void run(Host& host, const Kernel& kernel, const Launch& all, u64 together, u64 cycles) {
  const u64 longest = longest_launch(kernel, host.multiprocessors());
  for (u64 frame = 0; frame < all.frames; frame += together) {
    Launch launch = all;
    launch.frames = least(together, all.frames - frame);
    launch.first_lane += frame * kernel.frame_lanes;
    launch.state += frame * all.state_pitch;
    launch.memories += frame * all.memory_bytes;
    if (all.start != nullptr) launch.start += frame * all.start_pitch;
    if (all.tallies != nullptr) launch.tallies += frame;
    if (all.ends != nullptr) launch.ends += frame * all.ends_pitch;
    do {
      launch.cycles = least(all.first_cycle + cycles - launch.first_cycle, longest);
      if (!host.give(launch)) break;
      start(host, kernel, launch);
      host.take(launch);
      launch.start = nullptr;
      launch.is_set_up = true;
      launch.first_cycle += launch.cycles;
    } while (launch.first_cycle < all.first_cycle + cycles);
  }
}

/// For a chunk of cycles that has warmed up.
inline void clear_counter(const Counter& counter, u64* state) {
  const u64 words = counter.pitch == 0 ? ceil_div(counter.width, 64) : u64{counter.width} * counter.pitch;
  for (u64 word = 0; word < words; ++word) state[counter.offset + word] = 0;
}

/// Adds the counter in one state to that in another, modulo its width.
inline void add_counter(const Counter& counter, u64* state, const u64* other_state) {
  u64* const sum = state + counter.offset;
  const u64* const part = other_state + counter.offset;
  for (u64 word = 0, carry = 0; counter.pitch == 0 && word < ceil_div(counter.width, 64); ++word) {
    const u64 total = sum[word] + part[word] + carry;
    carry = total < part[word] || (total == part[word] && carry != 0);
    sum[word] = word < counter.width / 64 ? total : total & ((1ULL << counter.width % 64) - 1);
  }
  for (u64 word = 0; word < counter.pitch; ++word) {
    u64 carry = 0;
    for (u64 at = word; at < u64{counter.width} * counter.pitch; at += counter.pitch) {
      const u64 half = sum[at] ^ part[at];
      const u64 next = (sum[at] & part[at]) | (half & carry);
      sum[at] = half ^ carry;
      carry = next;
    }
  }
}

}  // namespace vl

#endif
