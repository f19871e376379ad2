// What is the same for both forms of kernel: the simulator's side of runtime/runner.h.

/// Serves `vl::run` for one call. `Lanes` has the buffers, and gives the inputs as its kernels take them.
template <class Lanes>
struct Host {
  Lanes& lanes;
  Queue& queue;
  const Variant& variant;
  Call call;

  void run(vl::Launch all, u64 cycles) {
    if (!call.wants_outputs()) all.trace = nullptr;
    for (const u32* input = variant.columns; *input != kEnd; ++input)
      if (call.arrays[*input] == nullptr) queue.publish(call, lanes.held);
    vl::run(*this, variant.kernel, all, lanes.together, cycles);
  }

  u64 multiprocessors() const { return lanes.multiprocessors; }

  bool give(vl::Launch& launch) {
    lanes.give(queue, variant, call, launch);
    return true;
  }

  void start(const vl::Start* starts, u32 count, const vl::Launch& launch) {
    for (u32 i = 0; i < count; ++i) queue.start(variant.entries[starts[i].entry], starts[i], launch);
  }

  void take(const vl::Launch& launch) {
    const Rows rows{launch.trace, kOutputWords, launch.cycles, launch.lanes_end - launch.first_lane};
    for (u32 output = 0; output != kOutputs; ++output)
      if (call.wants(output))
        queue.for_each({launch.frames, launch.cycles, kFrameLanes},
                       MoveOutput{kPorts[kInputs + output], rows,
                                  call.values(kInputs + output).from(launch.first_cycle, launch.first_lane)});
  }
};

struct Buffers {
  u64 count;     ///< Of the lanes.
  u64 together;  ///< The frames of one launch.
  u64* held;
  int multiprocessors = 1;
  vl::Launch all{};

  Buffers(Arena& arena, u64 lanes, bool launches_all)
      : count(lanes),
        together(launches_all ? ceil_div(lanes, kFrameLanes) : 1),
        held(arena.take<u64>(ceil_div(kHeldBytes, 8))) {
    all.lanes_end = lanes;
    all.frames = ceil_div(lanes, kFrameLanes);
    all.state_pitch = kStateWords;
    all.state = arena.take<u32>(u64{all.frames} * kStateWords);
    all.slots = arena.take<u32>(together * kSlotWords);
  }
};
