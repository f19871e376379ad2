// The work of a word kernel that is not logic, and is the same on every target. Between launches its state is
// planes, and its inputs, results and memories are rows, just as for any other batch kernel.
namespace vl {

/// What a cycle needs besides its slots.
struct Context {
  const Launch* launch;
  u32 frame;
  u32 offset;  ///< Of the lanes that run together, within the frame.
  u64 cycle;
  const u32* shared_inputs;
  const u32* lane_inputs;
  u32* trace;
  char* memories;
  Mask running;
  u32 stopping;  ///< The plane of the lanes that stop in this cycle,
  u32 ending;    ///< and of those whose last outputs are kept.
  u32 own_pages[kColumns + 1];
  Randoms randoms;

  VL_INLINE u64 first_lane() const { return launch->first_lane + u64{frame} * kFrameLanes; }
  VL_INLINE u32 plane_of(Mask lanes) const { return bits_of(lanes) << offset; }
  VL_INLINE u32* ends() const { return launch->ends + frame * launch->ends_pitch; }
  VL_INLINE u32* toggles() const { return launch->toggles + frame * ToggleLayout(kCountedBits, 1, 1).end(); }
};

struct Field {
  u32 slot;
  u32 first_plane;
  u32 bits;
  bool is_mask;
  bool changes;
};

static VL_OUTLINE Word load_planes(const u32* planes, u32 bits, u32 offset) {
  return from_planes(bits, offset, [&](Word numbers) {
    return gather(planes, numbers, below(numbers, word(bits)), word(0));
  });
}

static VL_OUTLINE void store_planes(u32* planes, u32 bits, u32 offset, Word value, u32 lanes) {
  each_plane(value, bits, offset, [&](u32 i, u32 plane) { planes[i] ^= (planes[i] ^ plane) & lanes; });
}

VL_INLINE Word lane_number(const Context& c, u32 half) {
  return half == 0 ? places() + static_cast<u32>(c.first_lane() + c.offset) : word(c.first_lane() >> 32);
}

// Memories.

/// Where the lanes' elements at those addresses lie among a column's rows.
template <unsigned Size>
VL_INLINE Word row_index(const Context& c, Word address) {
  const Word lane = places() + c.offset;
  return address * kFrameLanes + (lane % Size * (kFrameLanes / Size) + lane / Size);
}

template <unsigned Size, bool HasRows>
VL_INLINE Word read(const Context& c, const Column column, Word address) {
  typedef typename ElementOf<Size>::Type Element;
  const auto* const image = reinterpret_cast<const Element*>(c.launch->images + column.image_offset);
  const auto* const rows = reinterpret_cast<const Element*>(c.memories + column.rows_offset);
  const u32 pages = HasRows ? c.own_pages[column.index] : 0;
  Word value = word(0);
  if constexpr (kOwnLanes == 1) {
    // With no branch, a GPU can have all of a cycle's reads in flight at once.
    const bool is_own = (pages >> (element(address, 0) >> column.page_shift) & 1) != 0;
    value = gather(is_own ? rows : image, is_own ? row_index<Size>(c, address) : address, mask(true), value);
  } else if (pages == column.all_pages()) {
    value = gather(rows, row_index<Size>(c, address), mask(true), value);
  } else if (pages == 0 || column.all_pages() == 1) {
    value = gather(image, address, mask(true), value);
  } else {
    const Mask is_own = overlap(shift_down(word(pages), address >> column.page_shift), word(1));
    value = gather(rows, row_index<Size>(c, address), is_own, gather(image, address, invert(is_own), value));
  }
  return value & ~0U >> (32 - Size);
}

/// Copies the wanted pages of the image to every lane of the frame, and returns all that are then its own.
template <unsigned Size>
static VL_OUTLINE u32 take_pages(const char* images, char* memories, const Column column, Word wanted) {
  typedef typename ElementOf<Size>::Type Element;
  const auto* const image = reinterpret_cast<const Element*>(images + column.image_offset);
  auto* const rows = reinterpret_cast<Element*>(memories + column.rows_offset);
  u32& own = reinterpret_cast<u32*>(memories)[column.index];
  const u32 before = own;
  const u32 taken = union_of(wanted) & ~before;
  for (u32 page = 0; page < 32; ++page)
    for (u64 address = u64{page} << column.page_shift;
         (taken >> page & 1) != 0 && address < column.depth && address >> column.page_shift == page;
         ++address)
      VL_EACH(lane, kFrameLanes) rows[address * kFrameLanes + lane] = image[address];
  if (leader()) own = before | taken;
  sync();
  return before | taken;
}

template <unsigned Size>
VL_INLINE typename ElementOf<Size>::Type* own_rows(Context& c, const Column column, Mask enable,
                                                   Word address) {
  u32& pages = c.own_pages[column.index];
  if (pages != column.all_pages()) {
    const Word wanted = choose(enable, shift_up(word(1), address >> column.page_shift), word(0));
    if (__builtin_expect(bits_of(overlap(wanted, word(~pages))) != 0, 0))
      pages = take_pages<Size>(c.launch->images, c.memories, column, wanted);
  }
  return reinterpret_cast<typename ElementOf<Size>::Type*>(c.memories + column.rows_offset);
}

template <unsigned Size, bool>
VL_INLINE void write(Context& c, const Column column, Mask enable, Word address, Word data) {
  enable &= c.running;
  if (kOwnLanes > 1 && bits_of(enable) == 0) return;
  scatter(own_rows<Size>(c, column, enable, address), row_index<Size>(c, address), enable, data);
}

template <unsigned Size, bool>
VL_INLINE void write_bits(Context& c, const Column column, Mask enable, Word address, Word data, Word bits) {
  enable &= c.running;
  if (bits_of(enable) == 0) return;
  auto* const rows = own_rows<Size>(c, column, enable, address);
  const Word index = row_index<Size>(c, address);
  const Word old = gather(rows, index, enable, word(0));
  scatter(rows, index, enable, old ^ ((old ^ data) & bits));
}

// Arithmetic that vectors lack.

template <unsigned Count>
struct Wide {
  Word at[Count];
};

template <Arithmetic Operation, unsigned Bits, unsigned Count = (Bits + 31) / 32>
static VL_OUTLINE Wide<Count> arithmetic(const Wide<2 * Count> operands) {
  Wide<Count> result = {};
  for (unsigned lane = 0; lane < kOwnLanes; ++lane) {
    u64 values[3][(Bits + 63) / 64] = {};
    for (unsigned i = 0; i < 2 * Count; ++i)
      values[i / Count][i % Count / 2] |= u64{element(operands.at[i], lane)} << i % Count % 2 * 32;
    calculate<Operation, Bits>(values[2], values[0], values[1]);
    for (unsigned i = 0; i < Count; ++i) set_element(result.at[i], lane, values[2][i / 2] >> i % 2 * 32);
  }
  return result;
}

// Effects.

static VL_OUTLINE void count_toggles(u32* toggles, u32 bits, u32 offset, Word value, u32 running) {
  constexpr ToggleLayout kLayout(kCountedBits, 1, 1);
  each_plane(value, bits, offset, [&](u32 i, u32 now) {
    const u32 changed = (now ^ toggles[i]) & running;
    toggles[i] ^= changed;
    toggles[kLayout.fallen() + i] |= changed & ~now;
    toggles[kLayout.rises() + i] += count_ones(changed & now);
  });
}

VL_INLINE void count(const Context& c, u32 first_bit, u32 bits, Word value) {
  count_toggles(c.toggles() + first_bit, bits, c.offset, value, c.plane_of(c.running));
}

static VL_OUTLINE void note_ends(Tally* tally, u32* ends, u32 cycle_bits, u64 cycle, u32 stopping,
                                 u32 ending) {
  if (leader())
    *tally = {tally->lanes + count_ones(stopping), tally->cycles + count_ones(stopping) * (cycle + 1)};
  if (ends == nullptr) return;
  if (leader()) ends[0] |= stopping;
  VL_EACH(i, cycle_bits) ends[1 + i] ^= (ends[1 + i] ^ (0 - static_cast<u32>(cycle >> i & 1))) & ending;
}

VL_INLINE void finish(Context& c, Mask stop) {
  const Launch& launch = *c.launch;
  c.stopping = c.plane_of(c.running & stop);
  c.ending = c.cycle == launch.last_cycle ? c.plane_of(c.running) : c.stopping;
  if (__builtin_expect(c.ending == 0, 1)) return;
  note_ends(launch.tallies + c.frame, launch.ends != nullptr ? c.ends() : nullptr, launch.cycle_bits, c.cycle,
            c.stopping, c.ending);
}

VL_INLINE void keep(const Context& c, u32 first_bit, u32 bits, Word value) {
  if (__builtin_expect(c.ending != 0, 0) && c.launch->ends != nullptr)
    store_planes(c.ends() + 1 + c.launch->cycle_bits + first_bit, bits, c.offset, value, c.ending);
}

// A launch.

/// Sets all that a frame keeps, before its first cycle.
VL_INLINE void start_frame(const Context& c, u32* state) {
  const Launch& launch = *c.launch;
  const auto from_lane = [&](u64 bound) {
    return bound <= c.first_lane() ? ~0U : bound - c.first_lane() < 32 ? ~0U << (bound - c.first_lane()) : 0U;
  };
  VL_EACH(i, kPlanes)
  state[i] = i == 0 ? from_lane(launch.lanes_begin) & ~from_lane(launch.lanes_end)
                    : launch.start[c.frame * launch.start_pitch + i];
  VL_EACH(i, kColumns) reinterpret_cast<u32*>(c.memories)[i] = launch.start_pages[i];
  VL_EACH(i, ToggleLayout(kCountedBits, 1, 1).end()) c.toggles()[i] = 0;
  if (leader() && launch.ends != nullptr) c.ends()[0] = 0;
  if (leader()) launch.tallies[c.frame] = {0, 0};
  sync();
}

template <class Design>
VL_INLINE void save(const Context& c, u32* state, const Word* w, const Mask* m, u32 lanes) {
  Design::each_field([&](const Field field) VL_INLINE_LAMBDA {
    if (!field.changes) return;
    u32* const planes = state + field.first_plane;
    if (!field.is_mask) return store_planes(planes, field.bits, c.offset, w[field.slot], lanes);
    const u32 plane = c.plane_of(m[field.slot]);
    if (leader()) *planes ^= (*planes ^ plane) & lanes;
  });
}

template <class Design>
VL_INLINE void load(const u32* state, u32 offset, Word* w, Mask* m) {
  Design::each_field([&](const Field field) VL_INLINE_LAMBDA {
    if (field.is_mask) {
      m[field.slot] = mask_of(state[field.first_plane] >> offset);
    } else {
      w[field.slot] = load_planes(state + field.first_plane, field.bits, offset);
    }
  });
}

/// Takes the lanes that run together through some of the launch's cycles, and returns those that stopped.
template <class Design>
VL_INLINE u32 run_lanes(Context& c, u32* state, Word* w, Mask* m, u32 lanes, u32 first, u32 count) {
  const Launch& launch = *c.launch;
  const u64 first_row = (u64{c.frame} * launch.cycles + first) * kFrameLanes;
  c.shared_inputs = launch.shared_inputs + first * launch.shared_pitch;
  c.lane_inputs = launch.lane_inputs + first_row * kLaneWords + first_place(c.offset);
  c.trace =
      launch.trace != nullptr ? launch.trace + first_row * kTraceWords + first_place(c.offset) : nullptr;
  c.cycle = launch.first_cycle + first;
  c.randoms.begin(c.offset);

  // A stop leaves the inner loop, so that the state of its lanes can be saved as it then is.
  u32 running = lanes;
  for (u32 left = count; left != 0 && running != 0; running &= ~c.stopping) {
    c.running = mask_of(running >> c.offset);
    do {
      Design::cycle(c, w, m);
      ++c.cycle;
      c.randoms.advance();
      c.shared_inputs += launch.shared_pitch;
      c.lane_inputs += kLaneWords * kFrameLanes;
      if (launch.trace != nullptr) c.trace += kTraceWords * kFrameLanes;
    } while (--left != 0 && !(kHasFinish && c.stopping != 0));
    if (first + count - left == launch.cycles || (kHasFinish && launch.freezes && c.stopping != 0))
      save<Design>(c, state, w, m, running);
  }
  return lanes & ~running;
}

/// A frame's vectors take turns, a block of cycles each, so that they share the work of making random values.
template <class Design>
VL_INLINE void run_frame(const Launch& launch, u32 frame, char* slots) {
  Context c{&launch, frame};
  c.memories = launch.memories + frame * launch.memory_bytes;
  u32* const state = launch.state + frame * launch.state_pitch;
  if (launch.start != nullptr) start_frame(c, state);
  u32 running = state[0];
  VL_UNROLL for (int i = 0; i < int{kColumns}; ++i) c.own_pages[i] = reinterpret_cast<u32*>(c.memories)[i];

  Word local_words[kHasLocalSlots ? kWordSlots + 1 : 1];
  Mask local_masks[kHasLocalSlots ? kMaskSlots + 1 : 1];
  const auto each_vector = [&](auto visit) VL_INLINE_LAMBDA {
    for (u32 offset = 0; offset < kFrameLanes; offset += kTogether) {
      const u32 lanes = running & kAllTogether << offset;
      if (lanes == 0) continue;
      char* const own = slots + offset / kTogether * kVectorBytes;
      c.offset = offset;
      if constexpr (kHasLocalSlots) {
        visit(local_words, local_masks, lanes);
      } else {
        visit(reinterpret_cast<Word*>(own) + first_place(0),
              reinterpret_cast<Mask*>(own + 4 * kTogether * kWordSlots) + first_place(0), lanes);
      }
    }
  };
  each_vector([&](Word* w, Mask* m, u32) VL_INLINE_LAMBDA { load<Design>(state, c.offset, w, m); });
  for (u32 first = 0; first < launch.cycles && running != 0; first += kBlockCycles) {
    const u32 count = launch.cycles - first < kBlockCycles ? launch.cycles - first : kBlockCycles;
    Design::make_noise(c.randoms,
                       {launch.keys, launch.first_cycle + first, count, static_cast<u32>(c.first_lane() / 32),
                        running, slots + kFrameLanes / kTogether * kVectorBytes});
    each_vector([&](Word* w, Mask* m, u32 lanes)
                    VL_INLINE_LAMBDA { running &= ~run_lanes<Design>(c, state, w, m, lanes, first, count); });
  }
  sync();
  if (leader()) state[0] = running;
}

}  // namespace vl
