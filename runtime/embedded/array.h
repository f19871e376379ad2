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

/// Whether a kernel may read an input's values where they lie, instead of a copy.
inline bool fit_to_read(const Port& port, const Values& values) {
#ifdef VERILANE_CLEAN_INPUTS
  return values.cycle_pitch == port.bytes;
#else
  return values.cycle_pitch == port.bytes && port.width == 8 * port.bytes;
#endif
}

/// Whether no value has a bit above the port's width. Looking is several times faster than copying.
inline bool is_clean(const Port& port, const Values& values, u64 cycles) {
  if (values.cycle_pitch != port.bytes || port.bytes > 8 || cycles % 16 != 0) return false;
  typedef u64 Pair __attribute__((vector_size(16), may_alias, aligned(1)));
  Pair all{};
  for (u64 i = 0; i < cycles * port.bytes / 16; ++i) all |= reinterpret_cast<const Pair*>(values.first)[i];
  u64 bits = all[0] | all[1];
  for (u32 half = 32; half >= 8 * port.bytes; half /= 2) bits = (bits | bits >> half) & ((1ULL << half) - 1);
  return (bits & ~port.mask(0)) == 0;
}

/// On a GPU all that the kernels keep is in device memory, so a captured graph can be replayed.
class Lanes : public Buffers {
 public:
  Lanes(Arena& arena, u64 lanes) : Buffers(arena, lanes, false), columns_(arena.take<char>(kColumnBytes)) {
    all.trace = arena.take<u32>(kTraceWords);
    all.fixed = arena.take<u64>(kFixedWords);
    all.after = arena.take<u64>(kOnGpu ? kImageWords : 0);
    all.totals = arena.take<u32>(kTotals);
  }

  void reset(Queue& queue) {
    queue.clear(all.state, count * kImageWords * 8);
    queue.for_each({count, 1, kInitialWords}, WriteImage{{}, state(0)});
    if (kOnGpu) queue.clear(all.after, kImageWords * 8);
    if (kOnGpu) queue.clear(all.totals, kTotals * 4);
    begin(kEnd);
  }

  void run(Queue& queue, const Call& call, u64 cycles) {
    if (const u32 kernel = call.kernel(); kernel != kernel_) begin(kernel);
    Host<Lanes>{*this, queue, kVariants[kernel_], call}.run(all, cycles);
    all.is_set_up = !kOnGpu && count == 1;
    cycle_ += cycles;
  }

  void give(Queue& queue, const Variant& variant, const Call& call, vl::Launch& launch) {
    const auto values_of = [&](u32 input) {
      return call.values(input).from(launch.first_cycle, launch.first_lane);
    };
    // A GPU's columns lie side by side, so only a lone one can be the caller's own array.
    const u32 first = variant.columns[0];
    const bool is_own = kOnGpu && first != kEnd && variant.columns[1] == kEnd &&
                        reinterpret_cast<uintptr_t>(values_of(first).first) % 16 == 0 &&
                        fit_to_read(kPorts[first], values_of(first));
    if (!is_own || variant.kernel.copies == 0) launch.cycles = least(launch.cycles, variant.block_cycles);
    launch.column_rows = round_up(launch.cycles, 16);
    launch.columns = is_own ? values_of(first).first : kOnGpu ? columns_ : static_cast<const void*>(sources_);
    char* column = columns_;
    for (u32 i = 0; variant.columns[i] != kEnd && !is_own; ++i) {
      const Port& port = kPorts[variant.columns[i]];
      const Values values = values_of(variant.columns[i]);
      const bool in_place = !kOnGpu && (fit_to_read(port, values) || is_clean(port, values, launch.cycles));
      sources_[i] = in_place ? values.first : column;
      if (!in_place) queue.for_each({1, 1, launch.cycles}, MoveInput{port, values, column});
      column += u64{launch.column_rows} * port.bytes;
    }
  }

  /// On a CPU: makes `part` ready to run from `ahead` cycles past this one, with counters that start at 0.
  verilane_status fork(Lanes& part, u64 ahead, const Call& call) {
    const u32 kernel = call.kernel();
    if (kVariants[kernel].kernel.warm_up == vl::kNever) return VERILANE_CANNOT_SPLIT;
    if (&part == this || part.count != count || ahead < kWarmUp) return VERILANE_BAD_ARGUMENT;
    if (kernel != kernel_) begin(kernel);

    memcpy(part.all.state, all.state, count * kImageWords * 8);
    part.begin(kernel);
    Queue queue{};
    Host<Lanes>{part, queue, kVariants[kernel], call.without_outputs()}.run(part.all, kWarmUp);
    for (u64 lane = 0; lane < count; ++lane)
      for (const vl::Counter* counter = kVariants[kernel].counters; counter->width != kEnd; ++counter)
        vl::clear_counter(*counter, part.state(lane));
    part.cycle_ = cycle_ + ahead;
    part.origin_ = {this, era_, part.cycle_};
    return VERILANE_OK;
  }

  verilane_status join(Lanes& part) {
    if (part.origin_.lanes != this || part.origin_.era != era_ || part.origin_.cycle != cycle_)
      return VERILANE_CANNOT_SPLIT;
    for (u64 lane = 0; lane < count; ++lane)
      for (const vl::Counter* counter = kVariants[kernel_].counters; counter->width != kEnd; ++counter)
        vl::add_counter(*counter, part.state(lane), state(lane));
    memcpy(all.state, part.all.state, count * kImageWords * 8);
    cycle_ = part.cycle_;
    part.origin_ = {};
    return VERILANE_OK;
  }

 private:
  u64* state(u64 lane) const { return reinterpret_cast<u64*>(all.state) + lane * kImageWords; }

  /// An era is a stretch of cycles under one kernel. Chunks add up only within one.
  void begin(u32 kernel) {
    kernel_ = kernel;
    ++era_;
    origin_ = {};
    all.is_set_up = false;
  }

  char* columns_;
  const void* sources_[kInputs + 1] = {};
  u32 kernel_ = kEnd;
  u64 era_ = 0;
  u64 cycle_ = 0;
  struct {
    const Lanes* lanes;
    u64 era;
    u64 cycle;
  } origin_ = {};  ///< Where this was forked.
};
