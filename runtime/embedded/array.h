// Feeding array kernels, which run one lane at a time.

/// Copies an input's values, without any bits above its width.
struct MoveInput {
  Port port;
  Values from;
  char* column;

  template <class T>
  VL_TASK void run(u64, u64, u64 cycle) const {
    for (u32 i = 0; i < port.elements<T>(); ++i)
      reinterpret_cast<T*>(column)[cycle * port.elements<T>() + i] = from.at<T>(cycle, 0)[i] & port.mask(i);
  }
};

struct MoveOutput {
  Port port;
  const u64* rows;
  Values to;

  template <class T>
  VL_TASK void run(u64, u64, u64 cycle) const {
    for (u32 i = 0; i < port.elements<T>(); ++i)
      to.at<T>(cycle, 0)[i] = static_cast<T>(rows[cycle * kRowWords + port.place + i]);
  }
};

/// Whether a kernel may read an input's values where they lie, instead of a copy.
inline bool fit_to_read(const Port& port, const Values& values) {
#ifdef VERILANE_CLEAN_INPUTS
  return values.cycle_pitch == port.bytes;
#else
  return values.cycle_pitch == port.bytes && port.width == 8 * port.bytes;
#endif
}

struct ArrayBuffers {
  u64 lanes;
  u64* states;
  u64* fixed;
  u64* scratch;
  char* columns;
  u64* rows;

  ArrayBuffers(Arena& arena, u64 lane_count)
      : lanes(lane_count),
        states(arena.take<u64>(lanes * kImageWords)),
        fixed(arena.take<u64>(kFixedWords)),
        scratch(arena.take<u64>(kScratchWords)),
        columns(arena.take<char>(kColumnBytes)),
        rows(arena.take<u64>(kRowsWords)) {}

  u64* state(u64 lane) const { return states + lane * kImageWords; }

  void reset_states(Queue& queue) const {
    queue.clear(states, lanes * kImageWords * 8);
    queue.for_each({lanes, 1, kInitialWords}, WriteImage{{}, states});
  }

  void move_outputs(Queue& queue, const Call& call, u64 lane, u64 first, u64 cycles) const {
    for (u32 output = 0; output != kOutputs; ++output)
      if (call.wants(output))
        queue.for_each({1, 1, cycles}, MoveOutput{kPorts[kInputs + output], rows,
                                                  call.values(kInputs + output).from(first, lane)});
  }
};
