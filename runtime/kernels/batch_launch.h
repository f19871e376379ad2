// What the host tells a batch kernel. Both compile this same text.
#ifndef VL_BATCH_LAUNCH_H
#define VL_BATCH_LAUNCH_H

#ifdef __CUDACC__
#define VL_LAUNCH_FUNCTION __host__ __device__ constexpr
#else
#define VL_LAUNCH_FUNCTION constexpr
#endif

namespace vl {

/// A frame's lanes that have stopped, and the cycles that those ran.
struct Tally {
  unsigned long long lanes;
  unsigned long long cycles;
};

/// Some cycles of some consecutive frames. A plane has one bit for each lane of a frame, in order. A row has
/// one element for each lane, at its `position`. Pitches are from one frame to the next, in 32-bit words.
struct Launch {
  unsigned long long first_lane;   ///< Of the first frame; a multiple of 32.
  unsigned long long lanes_begin;  ///< Lanes outside this range are padding, and never run.
  unsigned long long lanes_end;
  unsigned long long first_cycle;
  unsigned long long last_cycle;  ///< In this cycle all lanes still running end, without stopping.
  unsigned cycles;
  unsigned frames;

  const unsigned* start;  ///< The state planes to begin from, or null to go on from `state`.
  unsigned long long start_pitch;
  unsigned* state;
  unsigned* slots;  ///< Working space.

  const char* images;
  char* memories;
  unsigned long long memory_bytes;  ///< Of each frame.
  const unsigned* start_pages;      ///< For each column, the pages that the host has filled.

  const unsigned long long* keys;  ///< For each input, its key if it is random.
  const unsigned* shared_inputs;
  unsigned long long shared_pitch;  ///< From one cycle to the next.
  const unsigned* lane_inputs;      ///< By frame, cycle and word: a row.
  unsigned* trace;                  ///< Likewise for the results, bit after bit; null to record none.
  unsigned* toggles;  ///< By frame and result bit: the plane of its last values, then each 32 lanes' rises.

  Tally* tallies;
  unsigned*
      ends;  ///< Planes: the lanes that stopped, `cycle_bits` of the cycle in which each ended, its results.
  unsigned long long ends_pitch;
  unsigned cycle_bits;
  unsigned freezes;  ///< If set, `state` keeps each lane as it was when it stopped. Needs a null `start`.
};

/// Where a lane's element of `bits` bits lies in a row. This is the order that transposing planes leaves.
VL_LAUNCH_FUNCTION unsigned position(unsigned lane, unsigned bits, unsigned frame_lanes) {
  return lane % bits * (frame_lanes / bits) + lane / bits;
}

}  // namespace vl

#endif
