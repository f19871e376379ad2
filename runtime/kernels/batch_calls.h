// The work of a batch kernel that is not gates, and is the same on every target. Each call takes the slots
// of its operands, then those of its results.
namespace vl {

template <unsigned Shift, u32 Mask, unsigned Count>
VL_INLINE void swap_among(Plane (&vectors)[Count], unsigned distance) {
  VL_UNROLL for (unsigned i = 0; i < Count; ++i) if ((i & distance) == 0)
      swap_bits<Shift, Mask>(vectors[i], vectors[i + distance]);
}

/// Transposes the bits of `Size` planes within each element of `Size` bits (Warren, "Hacker's Delight", 7-3):
/// first whole bytes, then bits, in groups that fit a CPU's registers.
template <unsigned Size>
static VL_WORDS_FUNCTION void transpose(Plane* vectors) {
  if constexpr (Size > 8) {
    VL_EACH_VECTOR for (unsigned first = 0; first < 8; ++first) {
      Plane bytes[Size / 8];
      VL_UNROLL for (unsigned i = 0; i < Size / 8; ++i) bytes[i] = vectors[first + 8 * i];
      if constexpr (Size > 16) swap_among<16, 0x0000ffff>(bytes, 2);
      swap_among<8, 0x00ff00ff>(bytes, 1);
      VL_UNROLL for (unsigned i = 0; i < Size / 8; ++i) vectors[first + 8 * i] = bytes[i];
    }
  }
  VL_EACH_VECTOR for (unsigned first = 0; first < Size; first += 8) {
    Plane bits[8];
    VL_UNROLL for (unsigned i = 0; i < 8; ++i) bits[i] = vectors[first + i];
    swap_among<4, 0x0f0f0f0f>(bits, 4);
    swap_among<2, 0x33333333>(bits, 2);
    swap_among<1, 0x55555555>(bits, 1);
    VL_UNROLL for (unsigned i = 0; i < 8; ++i) vectors[first + i] = bits[i];
  }
}

/// A value of up to 32 bits in each lane: a row, by default of the smallest elements that hold it.
template <unsigned Bits, unsigned Size = Bits <= 8    ? 8
                                         : Bits <= 16 ? 16
                                                      : 32>
struct Words {
  static constexpr unsigned kSize = Size;
  Plane vectors[Size];

  /// Lanes outside `lanes` get 0, here and in `store`.
  VL_INLINE void load(const Frame& frame, const u32* slots, Plane lanes = fill<Plane>(~0U)) {
    VL_EACH_VECTOR for (unsigned i = 0; i < Bits; ++i) vectors[i] = frame[slots[i]] & lanes;
    clear(Bits);
    transpose<Size>(vectors);
  }

  /// Uses the words up.
  VL_INLINE void store(const Frame& frame, const u32* slots, Plane lanes = fill<Plane>(~0U)) {
    transpose<Size>(vectors);
    VL_EACH_VECTOR for (unsigned i = 0; i < Bits; ++i) frame[slots[i]] = vectors[i] & lanes;
  }

  VL_INLINE void clear(unsigned first = 0) {
    VL_UNROLL for (unsigned i = first; i < Size; ++i) vectors[i] = fill<Plane>(0);
  }

  /// The values of lane `bit` of each group of 32.
  VL_INLINE Plane get(unsigned bit) const {
    return vectors[bit % Size] >> bit / Size * Size & ~0U >> (32 - Size);
  }
  /// Those lanes must hold 0.
  VL_INLINE void put(unsigned bit, Plane values) { vectors[bit % Size] |= values << bit / Size * Size; }
};

/// Copies a page of the image to every lane of the frame.
template <unsigned Size>
static VL_OUTLINE void take_page(FrameArgument frame, const Column column, u32 page) {
  const auto* image = reinterpret_cast<const typename ElementOf<Size>::Type*>(column.image(frame));
  char* const rows = column.rows(frame);
  for (u64 address = u64{page} << column.page_shift;
       address < column.depth && address >> column.page_shift == page; ++address) {
    const Plane repeated = fill<Plane>(image[address] * (~0U / (~0U >> (32 - Size))));
    for (unsigned i = 0; i < Size; ++i) plane_at(rows, address * Size + i) = repeated;
  }
}

VL_INLINE u64 cycle_of(const Frame& frame) { return frame.launch->first_cycle + frame.step; }
VL_INLINE u64 first_lane_of(const Frame& frame) {
  return frame.launch->first_lane + u64{frame.index} * kFrameLanes;
}

/// The number of each group of 32 lanes, in the whole run.
VL_INLINE Plane groups_of(const Frame& frame) {
  return by_group([](unsigned group) { return group; }) + static_cast<u32>(first_lane_of(frame) / 32);
}

static VL_OUTLINE void noise(FrameArgument frame, const u32* slots, u32 count, u32 input, u32 first_bit) {
  const Noise<Plane> source(frame.launch->keys[input], cycle_of(frame), groups_of(frame));
  for (u32 i = 0; i < count; ++i) frame[slots[i]] = source.plane(first_bit + i);
}

static VL_OUTLINE void lane_number(FrameArgument frame, const u32* slots, u32 count, u32 first_bit) {
  const Plane groups = groups_of(frame);
  for (u32 bit = first_bit; bit < first_bit + count; ++bit)
    frame[slots[bit - first_bit]] =
        bit < 5 ? fill<Plane>(~(~0U / ((1U << (1U << bit)) + 1))) : 0 - (groups >> (bit - 5) & 1);
}

static VL_OUTLINE void shared_input(FrameArgument frame, const u32* slots, u32 count, u32 word) {
  const u32 value = frame.launch->shared_inputs[frame.step * frame.launch->shared_pitch + word];
  for (u32 i = 0; i < count; ++i) frame[slots[i]] = splat<Plane>(value >> i);
}

/// The first vector of one of this cycle's rows, in an array with `words` rows a cycle.
VL_INLINE u64 row_of(const Frame& frame, u32 words, u32 word) {
  return ((u64{frame.index} * frame.launch->cycles + frame.step) * words + word) * 32;
}

template <unsigned Bits>
static VL_OUTLINE void lane_input(FrameArgument frame, const u32* slots, u32 word) {
  Words<Bits, 32> values;
  VL_EACH_VECTOR for (unsigned i = 0; i < 32; ++i) values.vectors[i] =
      plane_at(frame.launch->lane_inputs, row_of(frame, kLaneWords, word) + i);
  values.store(frame, slots);
}

template <unsigned Bits>
static VL_OUTLINE void write_trace(FrameArgument frame, const u32* slots, u32 word) {
  Words<Bits, 32> values;
  values.load(frame, slots);
  VL_EACH_VECTOR for (unsigned i = 0; i < 32; ++i)
      plane_at(frame.launch->trace, row_of(frame, kTraceWords, word) + i) = values.vectors[i];
}

template <unsigned Bits>
VL_INLINE void record(const Frame& frame, const u32* slots, u32 word) {
  if (frame.launch->trace != nullptr) write_trace<Bits>(frame, slots, word);
}

constexpr ToggleLayout kToggleLayout(kCountedBits, kFrameLanes / 32, kCountWords);

/// Of four bits.
VL_INLINE void count_changes(const Frame& frame, const u32* slots, Plane running, u32* last, u32* rises,
                             bool notes_falls) {
  Plane now[4];
  Plane changed[4];
  VL_UNROLL for (u64 i = 0; i < 4; ++i) {
    now[i] = frame[slots[i]];
    changed[i] = (now[i] ^ plane_at(last, i)) & running;
  }
  if (!any_lane(changed[0] | changed[1] | changed[2] | changed[3])) return;
  if (notes_falls) {
    VL_UNROLL for (u64 i = 0; i < 4; ++i) plane_at(last + kToggleLayout.fallen(), i) |= changed[i] & ~now[i];
  }
  VL_UNROLL for (u64 i = 0; i < 4; ++i) {
    plane_at(last, i) ^= changed[i];
    changed[i] &= now[i];
  }
  add_counts(rises, changed);
}

static VL_OUTLINE void count_toggles(FrameArgument given, const u32* slots, u32 count, u32 first_bit,
                                     u32 varying) {
  const Frame frame = given;  // Or each store would make it load the frame again.
  u32* const own = frame.launch->toggles + frame.index * kToggleLayout.end();
  u32* last = own + first_bit * kToggleLayout.plane;
  u32* rises = own + kToggleLayout.rises() + first_bit * kToggleLayout.counts;
  if (frame.step == 0) {
    varying = (1U << count / 4) - 1;  // A constant can differ from what another kernel left.
    for (u32 i = 0; i < 32 && cycle_of(frame) == 0; ++i) {
      plane_at(last, i) = plane_at(last + kToggleLayout.fallen(), i) = fill<Plane>(0);
      clear_count(rises, i);
    }
  }
  const bool notes_falls = frame.launch->notes_falls;
  const Plane running = frame[*slots++];
  for (; varying != 0; varying >>= 1, slots += 4, last += 4 * kToggleLayout.plane, rises += 4 * kCountWords)
    if (varying % 2 != 0) count_changes(frame, slots, running, last, rises, notes_falls);
}

static VL_OUTLINE void finish(FrameArgument frame, const u32* slots, u32 results) {
  const Launch& launch = *frame.launch;
  const Plane stopping = frame[slots[0]] & frame[slots[1]];
  const Plane ending = cycle_of(frame) == launch.last_cycle ? frame[slots[0]] : stopping;
  if (!any_lane(ending)) return;
  const u64 stopped = count_lanes(stopping);
  if (first_of_warp()) {
    launch.tallies[frame.index].lanes += stopped;
    launch.tallies[frame.index].cycles += stopped * (cycle_of(frame) + 1);
  }
  if (launch.ends == nullptr) return;
  u32* const ends = launch.ends + frame.index * launch.ends_pitch;
  plane_at(ends, 0) |= stopping;
  for (u32 i = 0; i < launch.cycle_bits + results; ++i) {
    const Plane value =
        i < launch.cycle_bits ? splat<Plane>(cycle_of(frame) >> i) : frame[slots[2 + i - launch.cycle_bits]];
    Plane& kept = plane_at(ends, 1 + i);
    kept ^= (kept ^ value) & ending;
  }
}

/// One 32-bit part of an operand or a result, of which `count` bits are left.
static VL_OUTLINE void move_word(Words<32>& word, FrameArgument frame, const u32* slots, u32 count,
                                 bool load) {
  for (unsigned i = 0; i < 32 && load; ++i) word.vectors[i] = i < count ? frame[slots[i]] : fill<Plane>(0);
  transpose<32>(word.vectors);
  for (unsigned i = 0; i < 32 && i < count && !load; ++i) frame[slots[i]] = word.vectors[i];
}

template <Arithmetic Operation, unsigned Bits>
static VL_OUTLINE void arithmetic(FrameArgument frame, const u32* slots) {
  constexpr unsigned kHalves = (Bits + 31) / 32;
  Words<32> operands[2][kHalves];
  for (unsigned side = 0; side < 2; ++side)
    for (unsigned i = 0; i < kHalves; ++i)
      move_word(operands[side][i], frame, slots + side * Bits + 32 * i, Bits - 32 * i, true);
  each_element([&](unsigned lane) {
    const auto half = [&](unsigned side, unsigned i) -> u32& {
      return reinterpret_cast<u32*>(operands[side][i].vectors)[lane];
    };
    u64 values[3][(Bits + 63) / 64] = {};
    for (unsigned side = 0; side < 2; ++side)
      for (unsigned i = 0; i < kHalves; ++i) values[side][i / 2] |= u64{half(side, i)} << i % 2 * 32;
    calculate<Operation, Bits>(values[2], values[0], values[1]);
    for (unsigned i = 0; i < kHalves; ++i) half(0, i) = static_cast<u32>(values[2][i / 2] >> i % 2 * 32);
  });
  for (unsigned i = 0; i < kHalves; ++i)
    move_word(operands[0][i], frame, slots + 2 * Bits + 32 * i, Bits - 32 * i, false);
}

/// Turns the low four bits of each value into a mask for as many bytes.
template <class Word>
VL_INLINE Word byte_mask(Word bits) {
  return (bits * 0x00204081U & 0x01010101U) * 0xffU;
}

/// Whether any of the frame's lanes is still to run.
VL_INLINE bool is_running(const Frame& frame) {
  return frame.launch->start != nullptr ||
         any_lane(plane_at(frame.launch->state, u64{frame.index} * kPlanes));
}

/// Copies every `step`th state plane into its slot, from `first`. Plane 0 brings the frame's other records.
VL_INLINE void enter(const Frame& frame, const u32* state_slots, u32 first, u32 step) {
  const Launch& launch = *frame.launch;
  const u32* from = launch.start != nullptr ? launch.start + frame.index * launch.start_pitch
                                            : launch.state + u64{frame.index} * kPlanes * (kFrameLanes / 32);
  for (u32 plane = first; plane < kPlanes; plane += step)
    frame.state(state_slots[plane]) = plane_at(from, plane);
  if (launch.start == nullptr || first != 0) return;

  const u64 lane = first_lane_of(frame);
  const auto from_lane = [&](u64 bound) {
    if (bound <= lane || bound >= lane + kFrameLanes) return splat<Plane>(bound <= lane);
    const u32 offset = static_cast<u32>(bound - lane);
    return by_group([&](unsigned group) {
      return offset / 32 == group ? ~0U << offset % 32 : offset / 32 < group ? ~0U : 0U;
    });
  };
  frame[kRunningSlot] = from_lane(launch.lanes_begin) & ~from_lane(launch.lanes_end);
  if (launch.ends != nullptr) plane_at(launch.ends + frame.index * launch.ends_pitch, 0) = fill<Plane>(0);
  if (!first_of_warp()) return;
  launch.tallies[frame.index] = {0, 0};
  for (int i = 0; i < int{kColumns}; ++i)
    reinterpret_cast<u32*>(Column::memories(frame))[i] = launch.start_pages[i];
}

/// Like `leave`, for some lanes alone.
static VL_OUTLINE void save_lanes(FrameArgument frame, const u32* state_slots, u32 first, u32 step,
                                  Plane lanes) {
  for (u32 plane = first; plane < kPlanes; plane += step) {
    Plane& saved = plane_at(frame.launch->state, u64{frame.index} * kPlanes + plane);
    saved ^= (saved ^ frame.state(state_slots[plane])) & lanes;
  }
}

/// Saves the lanes that were running and have now stopped, whose logic runs on. Returns whether there were
/// any.
VL_INLINE bool freeze(const Frame& frame, const u32* state_slots, u32 first, u32 step, Plane were_running) {
  if (!kHasStop || !frame.launch->freezes) return false;
  const Plane stopped = were_running & ~frame[kRunningSlot];
  if (!any_lane(stopped)) return false;
  save_lanes(frame, state_slots, first, step, stopped);
  return true;
}

VL_INLINE void leave(const Frame& frame, const u32* state_slots, u32 first, u32 step) {
  if (kHasStop && frame.launch->freezes)
    return save_lanes(frame, state_slots, first, step, frame[kRunningSlot]);
  for (u32 plane = first; plane < kPlanes; plane += step)
    plane_at(frame.launch->state, u64{frame.index} * kPlanes + plane) = frame.state(state_slots[plane]);
}

}  // namespace vl
