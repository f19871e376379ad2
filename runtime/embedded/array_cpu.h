// Runs array kernels on the calling thread, in blocks of cycles whose inputs stay in the cache.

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

/// Adds one counter to another, modulo its width.
inline void add_counter(const Counter& counter, u64* sum, const u64* part) {
  for (u64 word = 0, carry = 0; counter.pitch == 0 && word < ceil_div(counter.width, 64); ++word) {
    const u64 total = sum[word] + part[word] + carry;
    carry = total < part[word] || (total == part[word] && carry != 0);
    sum[word] = total & Port{counter.width, 0, 0, 0}.mask(word);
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

class Machine : ArrayBuffers {
 public:
  using ArrayBuffers::ArrayBuffers;
  using ArrayBuffers::lanes;

  void reset(Queue& queue) {
    reset_states(queue);
    begin(kEnd);
  }

  void run(Queue& queue, const Call& call, u64 cycles) {
    if (const u32 kernel = call.kernel(); kernel != kernel_) begin(kernel);
    advance(queue, call, cycles);
  }

  /// Makes `part` ready to run from `ahead` cycles past this one, with counters that start at 0.
  verilane_status fork(Machine& part, u64 ahead, const Call& call) {
    const u32 kernel = call.kernel();
    if (kVariants[kernel].warm_up == kEnd) return VERILANE_CANNOT_SPLIT;
    if (&part == this || part.lanes != lanes || ahead < kWarmUp) return VERILANE_BAD_ARGUMENT;
    if (kernel != kernel_) begin(kernel);
    memcpy(part.states, states, lanes * kImageWords * 8);
    part.begin(kernel);
    Queue queue;
    part.advance(queue, call.without_outputs(), kWarmUp);
    for (u64 lane = 0; lane < lanes; ++lane)
      for (const Counter* counter = kVariants[kernel].counters; counter->width != kEnd; ++counter)
        memset(
            part.state(lane) + counter->offset, 0,
            8 * (counter->pitch == 0 ? ceil_div(counter->width, 64) : u64{counter->width} * counter->pitch));
    part.cycle_ = cycle_ + ahead;
    part.origin_ = {this, era_, part.cycle_};
    return VERILANE_OK;
  }

  verilane_status join(Machine& part) {
    if (part.origin_.machine != this || part.origin_.era != era_ || part.origin_.cycle != cycle_)
      return VERILANE_CANNOT_SPLIT;
    for (u64 lane = 0; lane < lanes; ++lane)
      for (const Counter* counter = kVariants[kernel_].counters; counter->width != kEnd; ++counter)
        add_counter(*counter, part.state(lane) + counter->offset, state(lane) + counter->offset);
    memcpy(states, part.states, lanes * kImageWords * 8);
    cycle_ = part.cycle_;
    part.origin_ = {};
    return VERILANE_OK;
  }

 private:
  /// An era is a stretch of cycles under one kernel. Chunks add up only within one.
  void begin(u32 kernel) {
    kernel_ = kernel;
    ++era_;
    origin_ = {};
    is_set_up_ = false;
  }

  void advance(Queue& queue, const Call& call, u64 cycles) {
    const Variant& variant = kVariants[kernel_];
    for (u64 lane = 0; lane < lanes; ++lane) {
      if (!is_set_up_) invoke(variant.setup, state(lane), fixed);
      is_set_up_ = lanes == 1;
      for (u64 first = 0, count = 0; first < cycles; first += count) {
        count = least(cycles - first, variant.block_cycles);
        run_block(queue, call, lane, first, count);
        move_outputs(queue, call, lane, first, count);
      }
    }
    cycle_ += cycles;
  }

  void run_block(Queue& queue, const Call& call, u64 lane, u64 first, u64 cycles) {
    const Variant& variant = kVariants[kernel_];
    const void* sources[kInputs + 1];
    char* column = columns;
    for (u32 i = 0; variant.columns[i] != kEnd; ++i) {
      const Port& port = kPorts[variant.columns[i]];
      const Values values = call.values(variant.columns[i]).from(first, lane);
      const bool in_place = fit_to_read(port, values) || is_clean(port, values, cycles);
      sources[i] = in_place ? values.first : column;
      if (!in_place) queue.for_each({1, 1, cycles}, MoveInput{port, values, column});
      column += round_up(cycles, 16) * port.bytes;
    }
    invoke(variant.run, state(lane), fixed, scratch, static_cast<const void* const*>(sources), rows, cycles);
  }

  u32 kernel_ = kEnd;
  bool is_set_up_ = false;  ///< Whether `fixed` holds that kernel's invariants.
  u64 era_ = 0;
  u64 cycle_ = 0;
  struct {
    const Machine* machine;
    u64 era;
    u64 cycle;
  } origin_ = {};  ///< Where this was forked.
};
