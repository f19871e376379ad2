// Launches array kernels. All that they keep is in device memory, so a captured graph can be replayed.
class Machine : ArrayBuffers {
 public:
  using ArrayBuffers::lanes;
  int multiprocessors = 1;

  Machine(Arena& arena, u64 lane_count)
      : ArrayBuffers(arena, lane_count),
        held_(arena.take<u64>(ceil_div(kHeldBytes, 8))),
        after_(arena.take<u64>(kImageWords)),
        totals_(arena.take<u32>(kTotals)) {}

  void reset(Queue& queue) {
    reset_states(queue);
    queue.clear(after_, kImageWords * 8);  // Stream kernels leave both as they need to find them.
    queue.clear(totals_, kTotals * 4);
  }

  void run(Queue& queue, Call call, u64 cycles) {
    const Variant& variant = kVariants[call.kernel()];
    for (const u32* input = variant.columns; *input != kEnd; ++input)
      if (call.arrays[*input] == nullptr) queue.publish(call, held_);
    for (u64 lane = 0; lane < lanes; ++lane) {
      if (variant.setup != nullptr) queue.launch(variant.setup, 1, 512, 0, state(lane), fixed);
      for (u64 first = 0; first < cycles;) first += launch(queue, variant, call, lane, first, cycles - first);
    }
  }

 private:
  /// A kernel's columns lie side by side, so only a lone one can be the caller's own array.
  static const char* lone_column(const Variant& variant, const Call& call, u64 lane, u64 first) {
    const u32 input = variant.columns[0];
    if (input == kEnd || variant.columns[1] != kEnd) return nullptr;
    const Values values = call.values(input).from(first, lane);
    const bool is_aligned = reinterpret_cast<uintptr_t>(values.first) % 16 == 0;
    return is_aligned && fit_to_read(kPorts[input], values) ? values.first : nullptr;
  }

  /// Runs as many of the cycles as one launch can, and returns their number.
  u32 launch(Queue& queue, const Variant& variant, const Call& call, u64 lane, u64 first, u64 most) {
    const Geometry& geometry = variant.geometry;
    const bool is_stream = geometry.lanes != 0;
    const char* const in_place = lone_column(variant, call, lane, first);
    if (is_stream) most = least(most, least(chunks(variant) * geometry.longest_chunk, 1 << 30));
    const u32 cycles = is_stream && in_place != nullptr ? most : least(most, variant.block_cycles);
    const u32 room = round_up(cycles, 16);
    char* column = columns;
    for (const u32* input = variant.columns; *input != kEnd && in_place == nullptr; ++input) {
      queue.for_each({1, 1, cycles},
                     MoveInput{kPorts[*input], call.values(*input).from(first, lane), column});
      column += u64{room} * kPorts[*input].bytes;
    }

    const char* const inputs = in_place != nullptr ? in_place : columns;
    if (is_stream) {
      const u64 share = ceil_div(cycles, chunks(variant));
      const u32 chunk = round_up(variant.warm_up != kEnd && share < variant.warm_up ? variant.warm_up : share,
                                 geometry.unroll);
      queue.launch(variant.run, dim3(ceil_div(cycles, u64{chunk} * geometry.rows), geometry.tiles),
                   variant.threads, variant.shared_bytes, state(lane), fixed, after_, inputs, room, totals_,
                   cycles, chunk);
      queue.launch(variant.finish, ceil_div(geometry.lanes, 32), 32, 0, state(lane), after_, totals_);
    } else {
      queue.launch(variant.run, least(cycles, variant.most_blocks), variant.threads, 0, state(lane), fixed,
                   scratch, inputs, room, rows, cycles);
      move_outputs(queue, call, lane, first, cycles);
    }
    return cycles;
  }

  /// How many chunks of a stream run side by side.
  u64 chunks(const Variant& variant) const {
    const u32 blocks = variant.warm_up != kEnd ? multiprocessors / variant.geometry.tiles : 1;
    return u64{blocks > 0 ? blocks : 1} * variant.geometry.rows;
  }

  u64* held_;
  u64* after_;
  u32* totals_;
};
