// Feeding batch kernels, which run a frame of lanes at a time.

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

/// A GPU launches all frames at once. A CPU takes one at a time, so that its rows stay in the cache.
class Lanes : public Buffers {
 public:
  Lanes(Arena& arena, u64 lanes)
      : Buffers(arena, lanes, kOnGpu),
        block_cycles_(least(kRowsBytes / (together * kFrameLanes * 4 * (kInputWords + kOutputWords + 1)) + 1,
                            kLongestLaunch)),
        image_(arena.take<u64>(kImageWords)),
        inputs_(arena.take<u32>(together * block_cycles_ * kInputWords * kFrameLanes)) {
    all.lane_inputs = inputs_;
    all.trace = arena.take<u32>(together * block_cycles_ * kOutputWords * kFrameLanes);
    all.tallies = arena.take<vl::Tally>(all.frames);
    all.images = reinterpret_cast<const char*>(image_) + kImagesOffset;
    all.start_pages = reinterpret_cast<const u32*>(image_) + kStateWords;
    all.memories = arena.take<char>(all.frames * kMemoryBytes);
    all.memory_bytes = kMemoryBytes;
  }

  /// A launch of no cycles takes the state from the image.
  void reset(Queue& queue) {
    queue.clear(image_, kImageWords * 8);
    queue.for_each({1, 1, kInitialWords}, WriteImage{{}, image_});
    vl::Launch launch = all;
    launch.start = reinterpret_cast<const u32*>(image_);
    Host<Lanes>{*this, queue, kVariants[0], Call(nullptr, nullptr, 0)}.run(launch, 0);
  }

  void run(Queue& queue, const Call& call, u64 cycles) {
    Host<Lanes>{*this, queue, kVariants[call.kernel()], call}.run(all, cycles);
  }

  void give(Queue& queue, const Variant& variant, const Call& call, vl::Launch& launch) const {
    launch.cycles = least(launch.cycles, block_cycles_);
    Rows rows{inputs_, 0, launch.cycles, count - launch.first_lane};
    for (const u32* input = variant.columns; *input != kEnd; ++input)
      rows.per_cycle += ceil_div(kPorts[*input].width, 32);
    u32 place = 0;
    for (const u32* input = variant.columns; *input != kEnd; ++input) {
      Port port = kPorts[*input];
      port.place = place;
      place += ceil_div(port.width, 32);
      const Values values = call.values(*input).from(launch.first_cycle, launch.first_lane);
      // An input that rests is still in place after a block of as many cycles.
      if (values.cycle_pitch != 0 || launch.first_cycle == 0 || launch.cycles != block_cycles_)
        queue.for_each({launch.frames, launch.cycles, kFrameLanes}, MoveInput{port, values, rows});
    }
  }

 private:
  u64 block_cycles_;
  u64* image_;  ///< A frame's first state, the memories' own pages, and their first contents.
  u32* inputs_;
};
