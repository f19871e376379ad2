// The interface between a kernel of any form and whatever runs it. Both compile this same text.
//
// A kernel runs *frames* of lanes: one lane each in an array kernel, and in the two forms of batch kernel 32
// (words) or 128 to 1024 (planes). A plane has one bit for each lane of a frame, in order. A row has one
// element for each, at its `position`.
//
// Between launches all that a lane is lies in buffers, where the host may read and change it. A lane whose
// stop fires is *parked*: it has no further effects, until the host lets it run again.
#ifndef VL_KERNEL_H
#define VL_KERNEL_H

#ifdef __CUDACC__
#define VL_ANYWHERE __host__ __device__ __forceinline__
#else
#define VL_ANYWHERE inline __attribute__((always_inline))
#endif

namespace vl {

typedef unsigned long long u64;

/// A frame's lanes that are parked, and the cycles that those ran.
struct Tally {
  u64 lanes;
  u64 cycles;
};

/// Some cycles of some consecutive frames. Pitches are from one frame to the next, in 32-bit words.
struct Launch {
  u64 first_lane;   ///< Of the first frame. In a batch kernel it is a multiple of 32.
  u64 lanes_begin;  ///< Lanes outside this range are padding, and never run.
  u64 lanes_end;
  u64 first_cycle;
  u64 last_cycle;  ///< In this cycle all lanes still running end, without stopping.
  unsigned cycles;
  unsigned frames;

  unsigned* state;
  u64 state_pitch;
  unsigned* slots;  ///< Working space.

  // Results and effects.
  unsigned* trace;    ///< By frame, cycle and 32-bit word of the outputs: a row. Null to record none.
  unsigned* toggles;  ///< By frame, as ToggleLayout has them.
  bool notes_falls;   ///< If not set, a kernel may leave out which lanes have fallen.
  Tally* tallies;     ///< Null makes an array kernel run on past its stop.
  /// Planes: the lanes that stopped, `cycle_bits` of the cycle in which each ended, and its outputs then.
  unsigned* ends;
  u64 ends_pitch;
  unsigned cycle_bits;

  // For batch kernels.
  unsigned freezes;       ///< If not set, only the memories of a parked lane keep their values.
  const unsigned* start;  ///< The state planes to begin from, or null to go on from `state`.
  u64 start_pitch;
  const char* images;
  char* memories;
  u64 memory_bytes;             ///< Of each frame.
  const unsigned* start_pages;  ///< For each column of the memories, the pages that the host has filled.
  const u64* keys;              ///< For each input, its key if it is random.
  const unsigned* shared_inputs;
  u64 shared_pitch;             ///< From one cycle to the next.
  const unsigned* lane_inputs;  ///< By frame, cycle and word: a row.

  // For array kernels.
  /// The inputs: on a CPU a table of pointers, and on a GPU one column after another, of `column_rows` each.
  const void* columns;
  unsigned column_rows;
  unsigned chunk;  ///< The cycles of each thread of a GPU's stream kernel.
  u64* fixed;      ///< The values that are the same in every cycle.
  bool is_set_up;  ///< Whether `fixed` holds them already.
  /// A GPU's stream kernel must find zeros in these two, and leaves them fit for its next launch.
  u64* after;
  unsigned* totals;
};

/// Where a lane's element of `bits` bits lies in a row. This is the order that transposing planes leaves.
VL_ANYWHERE unsigned position(unsigned lane, unsigned bits, unsigned frame_lanes) {
  return lane % bits * (frame_lanes / bits) + lane / bits;
}

/// A frame's toggles, in 32-bit words: for each counted bit the plane of its last values, then for each the
/// plane of the lanes in which it has fallen, and then each one's counts of rises.
struct ToggleLayout {
  u64 bits;    ///< Rounded up to a multiple of 64.
  u64 plane;   ///< The words of a plane.
  u64 counts;  ///< Of one bit, which add up.

  VL_ANYWHERE constexpr ToggleLayout(u64 counted, u64 plane_words, u64 count_words)
      : bits((counted + 63) / 64 * 64), plane(plane_words), counts(count_words) {}
  VL_ANYWHERE constexpr u64 fallen() const { return bits * plane; }
  VL_ANYWHERE constexpr u64 rises() const { return 2 * fallen(); }
  VL_ANYWHERE constexpr u64 end() const { return rises() + bits * counts; }
};

/// The `cycle_bits` of an array kernel, which put its outputs at the second 64-bit word.
enum : unsigned { ArrayCycleBits = 63 };

/// The outputs of one cycle of an array kernel, each in whole 64-bit words.
struct Row {
  unsigned words;
  unsigned first_counted;
  unsigned counted_words;
  bool has_stop;  ///< It is then the last word.

  VL_ANYWHERE bool stops(const Launch& launch, const u64* row) const {
    return has_stop && launch.tallies != nullptr && row[words - 1] != 0;
  }

  /// One thread calls it after each cycle.
  VL_ANYWHERE void note_effects(const Launch& launch, const u64* row, u64 cycle) const {
    if (counted_words != 0) count_toggles(launch.toggles, row + first_counted, cycle);
    const bool has_stopped = stops(launch, row);
    if (has_stopped) *launch.tallies = {1, cycle + 1};
    if ((!has_stopped && cycle != launch.last_cycle) || launch.ends == nullptr) return;
    u64* const ends = reinterpret_cast<u64*>(launch.ends);
    ends[0] = cycle << 1 | u64{has_stopped};
    for (u64 i = 1; i < launch.ends_pitch / 2; ++i) ends[i] = row[i - 1];
  }

  /// The last values lie behind the counts once more, as words, so that only changes cost anything.
  VL_ANYWHERE void count_toggles(unsigned* toggles, const u64* now, u64 cycle) const {
    const ToggleLayout layout(64 * counted_words, 1, 1);
    u64* const before = reinterpret_cast<u64*>(toggles + layout.end());
    for (unsigned i = 0; i < layout.end() && cycle == 0; ++i) toggles[i] = 0;
    for (unsigned word = 0; word < counted_words; ++word) {
      for (u64 changed = now[word] ^ (cycle == 0 ? 0 : before[word]); changed != 0; changed &= changed - 1) {
#ifdef __CUDA_ARCH__
        unsigned* const last = toggles + 64 * word + __ffsll(changed) - 1;
#else
        unsigned* const last = toggles + 64 * word + __builtin_ctzll(changed);
#endif
        last[layout.fallen()] |= *last;
        *last ^= 1;
        last[layout.rises()] += *last;
      }
      before[word] = now[word];
    }
  }
};

constexpr u64 kNever = ~0ULL;

/// What must be known of a kernel to launch it.
struct Kernel {
  u64 instructions = 0;  ///< For one cycle of one frame, roughly.
  u64 frame_lanes = 1;
  u64 slot_bytes = 0;  ///< The working space of a CPU's thread, or of each of a GPU's blocks.
  u64 fixed_bytes = 0;
  u64 totals_bytes = 0;
  u64 longest_launch = 1 << 30;  ///< In cycles.
  /// After this many cycles the state, counters aside, does not depend on what it was. So a chunk of cycles
  /// can start anywhere: it warms up for this long, and counts from zero.
  u64 warm_up = kNever;
  u64 copies = 0;  ///< Of a stream kernel's array; 0 in any other kernel.
  u64 unroll = 1;  ///< A stream's chunks are multiples of this.
  u64 longest_chunk = 1;

  // On a GPU.
  u64 threads = 0;  ///< In a block; 0 on a CPU.
  u64 shared_bytes = 0;
  u64 resident_blocks = 1;  ///< On one multiprocessor.
  u64 cycle_blocks = 1;     ///< How many blocks may share out the cycles of a kernel that has no state.
  u64 rows = 1;             ///< A stream's chunks in one block.
  u64 tiles = 1;            ///< A stream's blocks side by side, to cover all its copies.
};

/// A register to which a kernel only adds. Its planes are `pitch` words apart; 0 if it is no array.
struct Counter {
  unsigned width;
  unsigned pitch;
  u64 offset;
};

}  // namespace vl

#endif
