// Feeding batch kernels, which run a frame of lanes at a time.

/// Some cycles of some frames, and the rows of 32-bit words through which their values pass.
struct Rows {
  u32* words;
  u32 per_cycle;
  u32 cycles;
  u64 lanes;  ///< Any more in the last frame are padding.

  VL_TASK u32& at(u64 frame, u64 cycle, u32 word, u32 lane) const {
    return words[((frame * cycles + cycle) * per_cycle + word) * kFrameLanes +
                 vl::position(lane, 32, kFrameLanes)];
  }
};

struct MoveInput {
  Port port;
  Values from;
  Rows rows;

  template <class T>
  VL_TASK void run(u64 frame, u64 cycle, u64 lane) const {
    if (frame * kFrameLanes + lane >= rows.lanes) return;
    const T* value = from.at<T>(cycle, frame * kFrameLanes + lane);
    for (u32 word = 0; word < (sizeof(T) < 8 ? 1 : (port.width + 31) / 32); ++word)
      rows.at(frame, cycle, port.place + word, lane) =
          static_cast<u32>(u64{value[word / 2]} >> word % 2 * 32);
  }
};

struct MoveOutput {
  Port port;
  Rows rows;
  Values to;

  template <class T>
  VL_TASK void run(u64 frame, u64 cycle, u64 lane) const {
    if (frame * kFrameLanes + lane >= rows.lanes) return;
    for (u32 i = 0; i < port.elements<T>(); ++i) {
      const u32 first = port.place + 64 * i;
      const u32 bits = least(port.width - 64 * i, 64);
      u64 value = rows.at(frame, cycle, first / 32, lane) >> first % 32;
      for (u32 have = 32 - first % 32; have < bits; have += 32)
        value |= u64{rows.at(frame, cycle, (first + have) / 32, lane)} << have;
      to.at<T>(cycle, frame * kFrameLanes + lane)[i] = static_cast<T>(value & port.mask(i));
    }
  }
};

/// A GPU launches all frames at once. A CPU takes one at a time, so that its rows stay in the cache.
class Machine {
 public:
  u64 lanes;
  int multiprocessors = 1;

  Machine(Arena& arena, u64 lane_count)
      : lanes(lane_count),
        frames_(ceil_div(lanes, kFrameLanes)),
        wave_(kOnGpu ? frames_ : 1),
        block_cycles_(least(kRowsBytes / (wave_ * kFrameLanes * 4 * (kInputWords + kOutputWords + 1)) + 1,
                            kLongestLaunch)),
        image_(arena.take<u64>(kImageWords)),
        held_(arena.take<u64>(ceil_div(kHeldBytes, 8))),
        states_(arena.take<u32>(frames_ * kStateWords)),
        slots_(arena.take<u32>(wave_ * kSlotWords)),
        tallies_(arena.take<vl::Tally>(wave_)),
        inputs_(arena.take<u32>(wave_ * block_cycles_ * kInputWords * kFrameLanes)),
        outputs_(arena.take<u32>(wave_ * block_cycles_ * kOutputWords * kFrameLanes)),
        memories_(arena.take<char>(frames_ * kMemoryBytes)) {}

  void reset(Queue& queue) {
    queue.clear(image_, kImageWords * 8);
    queue.for_each({1, 1, kInitialWords}, WriteImage{{}, image_});
    for (u64 frame = 0; frame < frames_; frame += wave_) {
      vl::Launch launch = launch_from(frame);
      launch.start = reinterpret_cast<const u32*>(image_);
      start(queue, kVariants[0], launch);
    }
  }

  void run(Queue& queue, Call call, u64 cycles) {
    const Variant& variant = kVariants[call.kernel()];
    const bool wants_outputs = call.wants_outputs();
    for (u64 frame = 0; frame < frames_; frame += wave_) {
      vl::Launch launch = launch_from(frame);
      launch.trace = wants_outputs ? outputs_ : nullptr;
      for (u64 first = 0; first < cycles; first += launch.cycles) {
        const u32 count = least(cycles - first, block_cycles_);
        move_inputs(queue, variant, call, launch, first, count);
        launch.cycles = count;
        start(queue, variant, launch);
        move_outputs(queue, call, launch, first);
      }
    }
  }

 private:
  vl::Launch launch_from(u64 frame) const {
    const char* const image = reinterpret_cast<const char*>(image_);
    vl::Launch launch{};
    launch.first_lane = frame * kFrameLanes;
    launch.lanes_end = lanes;
    launch.frames = wave_;
    launch.state = states_ + frame * kStateWords;
    launch.slots = slots_;
    launch.images = image + kImagesOffset;
    launch.memories = memories_ + frame * kMemoryBytes;
    launch.memory_bytes = kMemoryBytes;
    launch.start_pages = reinterpret_cast<const u32*>(image + kPagesOffset);
    launch.lane_inputs = inputs_;
    launch.tallies = tallies_;
    return launch;
  }

  /// `launch` still has the last block's cycles. If these are as many, inputs that rest are in place.
  void move_inputs(Queue& queue, const Variant& variant, Call& call, const vl::Launch& launch, u64 first,
                   u32 cycles) const {
    Rows rows{inputs_, 0, cycles, lanes - launch.first_lane};
    for (const u32* input = variant.columns; *input != kEnd; ++input)
      rows.per_cycle += ceil_div(kPorts[*input].width, 32);
    u32 place = 0;
    for (const u32* input = variant.columns; *input != kEnd; ++input) {
      Port port = kPorts[*input];
      port.place = place;
      place += ceil_div(port.width, 32);
      if (call.arrays[*input] == nullptr) queue.publish(call, held_);
      const Values values = call.values(*input).from(first, launch.first_lane);
      if (values.cycle_pitch != 0 || cycles != launch.cycles)
        queue.for_each({wave_, cycles, kFrameLanes}, MoveInput{port, values, rows});
    }
  }

  void move_outputs(Queue& queue, const Call& call, const vl::Launch& launch, u64 first) const {
    const Rows rows{outputs_, kOutputWords, launch.cycles, lanes - launch.first_lane};
    for (u32 output = 0; output != kOutputs; ++output)
      if (call.wants(output))
        queue.for_each({wave_, launch.cycles, kFrameLanes},
                       MoveOutput{kPorts[kInputs + output], rows,
                                  call.values(kInputs + output).from(first, launch.first_lane)});
  }

  static void start(Queue& queue, const Variant& variant, const vl::Launch& launch) {
#ifdef __CUDACC__
    queue.launch(variant.run, launch.frames, variant.threads, variant.shared_bytes, launch);
#else
    invoke(variant.run, &launch);
#endif
  }

  u64 frames_;
  u64 wave_;  ///< The frames of one launch.
  u64 block_cycles_;
  u64* image_;  ///< A frame's first state, the memories' own pages, and their first contents.
  u64* held_;
  u32* states_;
  u32* slots_;
  vl::Tally* tallies_;
  u32* inputs_;
  u32* outputs_;
  char* memories_;
};
