// Memory ports on a CPU. Few lanes use a port in any one cycle, so most of the work is a loop over those.
namespace vl {

template <unsigned Bits>
VL_INLINE typename ElementOf<Words<Bits>::kSize>::Type* elements(Words<Bits>& words) {
  return reinterpret_cast<typename ElementOf<Words<Bits>::kSize>::Type*>(words.vectors);
}

template <class Visit>
VL_INLINE void each_bit(Chunks bits, Visit visit) {
  for (unsigned i = 0; i < kFrameLanes / 64; ++i)
    for (u64 rest = bits[i]; rest != 0; rest &= rest - 1) visit(64 * i + __builtin_ctzll(rest));
}

/// Calls `visit` with the address of each enabled lane, and its position in a row of `Size`-bit elements.
template <unsigned Size, unsigned AddressBits, class Visit>
VL_INLINE void each_access(Plane enable, Words<AddressBits>& addresses, Visit visit) {
#if VL_VECTOR_BITS > 128
  if constexpr (Size == 32) {
    // Putting the enables and addresses in the row's order first halves the work for each lane.
    typedef typename ElementOf<kFrameLanes / 32>::Type Groups;
    Words<32> in_order;
    Groups enables[32];
    VL_UNROLL for (unsigned bit = 0; bit < 32; ++bit) {
      in_order.vectors[bit] = addresses.get(bit);
      enables[bit] = top_bits(enable << (31 - bit));
    }
    Chunks chunks;
    __builtin_memcpy(&chunks, enables, sizeof chunks);
    return each_bit(chunks, [&](unsigned place) { visit(elements(in_order)[place], place); });
  }
#endif
  each_bit(Chunks(enable), [&](unsigned lane) {
    visit(elements(addresses)[position(lane, addresses.kSize, kFrameLanes)],
          position(lane, Size, kFrameLanes));
  });
}

/// Whether all of `lanes` have one address, as they do until they diverge.
VL_INLINE bool agree(const Frame& frame, const u32* slots, u32 bits, Plane lanes, u32& address) {
  address = 0;
  for (u32 i = 0; i < bits; ++i) {
    const bool high = any_lane(frame[slots[i]] & lanes);
    if (high && any_lane(~frame[slots[i]] & lanes)) return false;
    address |= u32{high} << i;
  }
  return true;
}

#if VL_VECTOR_BITS == 512
/// Replaces the values of the groups in which `chosen` has bit `bit` set.
template <unsigned Scale>
VL_INLINE void gather(Plane& values, const char* base, Plane index, Plane chosen, unsigned bit) {
  u16 groups;
  asm volatile(
      "vptestmd %[bit], %[chosen], %[groups]\n vpgatherdd (%[base], %[index], %c[scale]), "
      "%[values]%{%[groups]%}"
      : [values] "+&v"(values), [groups] "=&Yk"(groups)
      : [base] "r"(base), [index] "v"(index), [chosen] "v"(chosen), [bit] "v"(fill<Plane>(1U << bit)),
        [scale] "n"(Scale)
      : "memory");
}

/// Reads each word, of that many bits, from the frame's own page if it has one, and otherwise from the shared
/// image.
template <unsigned Size>
struct PageReader {
  VL_INLINE PageReader(const Frame& frame, const Column& read)
      : column(read), pages(read.own_pages(frame)), image(read.image(frame)), rows(read.rows(frame)) {}

  /// Where the lanes of one bit of a plane have that address in the frame's rows.
  VL_INLINE Plane row_index(Plane address, unsigned bit) const {
    return address * kFrameLanes + first_positions + position(bit, Size, kFrameLanes);
  }
  VL_INLINE Plane read(Plane address, Plane index, Plane chosen, unsigned bit) const {
    const Plane own = fill<Plane>(pages) >> (address >> column.page_shift & 31) << bit;
    Plane values{};
    if (pages != column.all_pages()) gather<Size / 8>(values, image, address, chosen & ~own, bit);
    if (pages != 0) gather<Size / 8>(values, rows, index, chosen & own, bit);
    return values & ~0U >> (32 - Size);
  }

  const Column& column;
  const u32 pages;
  const char* const image;
  const char* const rows;
  const Plane first_positions =
      by_group([](unsigned group) { return position(32 * group, Size, kFrameLanes); });
};

template <unsigned AddressBits, unsigned Bits>
VL_INLINE void gather_lanes(const Frame& frame, const Column& column, Plane enable,
                            const Words<AddressBits>& addresses, Words<Bits>& data) {
  const PageReader<Words<Bits>::kSize> reader(frame, column);
  for (unsigned bit = 0; bit < 32; ++bit) {
    const Plane address = addresses.get(bit);
    data.put(bit, reader.read(address, reader.row_index(address, bit), enable, bit));
  }
}

/// For no more than these, a plain loop is faster.
constexpr u32 kFewLanes = 24;

/// A gather takes as long however few of its lanes are chosen, so these are first packed together.
struct LaneList {
  u32 values[kFrameLanes + 16];
  u16 groups[32];  ///< For each bit of a group, those in which that lane is listed.
  u16 starts[33];

  /// `of_bit` gives the values of one lane of each group.
  template <class Values>
  VL_INLINE LaneList(Plane lanes, Values of_bit) {
    u32 count = 0;
    VL_EACH_VECTOR for (unsigned bit = 0; bit < 32; ++bit) {
      const u16 chosen = groups[bit] = top_bits(lanes << (31 - bit));
      Plane packed = of_bit(bit);
      asm("vpcompressd %0, %0%{%1%}" : "+v"(packed) : "Yk"(chosen));
      vector(starts[bit] = count) = packed;
      count += __builtin_popcount(chosen);
    }
    starts[32] = count;
  }

  VL_INLINE UnalignedPlane& vector(u32 first) { return *reinterpret_cast<UnalignedPlane*>(values + first); }
  /// Bit 0 marks the elements of that vector that are in the list.
  VL_INLINE Plane listed(u32 first) const {
    return Plane(by_group([](unsigned group) { return group; }) < starts[32] - first);
  }
  VL_INLINE Plane of_bit(unsigned bit) {
    Plane spread;
    asm("vpexpandd %1, %0%{%2%}%{z%}" : "=v"(spread) : "m"(vector(starts[bit])), "Yk"(groups[bit]));
    return spread;
  }
};

template <unsigned AddressBits, unsigned Bits>
VL_INLINE void gather_listed(const Frame& frame, const Column& column, Plane enable,
                             const Words<AddressBits>& addresses, Words<Bits>& data) {
  const PageReader<Words<Bits>::kSize> reader(frame, column);
  LaneList list(enable,
                [&](unsigned bit) VL_INLINE_LAMBDA { return reader.row_index(addresses.get(bit), bit); });
  for (u32 first = 0; first < list.starts[32]; first += 16) {
    const Plane index = list.vector(first);
    list.vector(first) = reader.read(index / kFrameLanes, index, list.listed(first), 0);
  }
  VL_EACH_VECTOR for (unsigned bit = 0; bit < 32; ++bit) data.put(bit, list.of_bit(bit));
}

template <unsigned AddressBits, unsigned Bits>
VL_INLINE void scatter_listed(u32* rows, Plane enable, const Words<AddressBits>& addresses,
                              const Words<Bits>& data) {
  const Plane groups = by_group([](unsigned group) { return group; });
  const LaneList places(enable, [&](unsigned bit) VL_INLINE_LAMBDA {
    return addresses.get(bit) * kFrameLanes + groups + 16 * bit;
  });
  const LaneList values(enable, [&](unsigned bit) VL_INLINE_LAMBDA { return data.vectors[bit]; });
  for (u32 i = 0; i < places.starts[32]; ++i) rows[places.values[i]] = values.values[i];
}
#endif

template <unsigned AddressBits, unsigned Bits>
VL_OUTLINE void read(const Frame& frame, const u32* slots, const Column& column) {
  typedef typename ElementOf<Words<Bits>::kSize>::Type Element;
  const Plane enable = frame[slots[0]];
  const u32* const results = slots + 1 + AddressBits;
  const u32 pages = column.own_pages(frame);
  const auto* image = reinterpret_cast<const Element*>(column.image(frame));
  const auto* rows = reinterpret_cast<const Element*>(column.rows(frame));
  u32 common = 0;
  if (agree(frame, slots + 1, AddressBits, enable, common) &&
      (!any_lane(enable) || (pages >> (common >> column.page_shift) & 1) == 0)) {
    for (unsigned i = 0; i < Bits; ++i) frame[results[i]] = splat<Plane>(image[common] >> i) & enable;
    return;
  }

  Words<AddressBits> addresses;
  addresses.load(frame, slots + 1);
  Words<Bits> data;
  data.clear();
  constexpr unsigned kSize = Words<Bits>::kSize;
#if VL_VECTOR_BITS == 512
  // A gather's index is a signed 32-bit number.
  if (const u32 lanes = count_lanes(enable); AddressBits <= 22 && lanes > 3 * kFrameLanes / 4) {
    gather_lanes(frame, column, enable, addresses, data);
  } else if (AddressBits <= 22 && lanes > kFewLanes) {
    gather_listed(frame, column, enable, addresses, data);
  } else
#endif
      if (pages == column.all_pages()) {
    each_access<kSize>(enable, addresses, [&](u64 address, unsigned place) {
      elements(data)[place] = rows[address * kFrameLanes + place];
    });
  } else {
    each_access<kSize>(enable, addresses, [&](u64 address, unsigned place) {
      // Without a branch, which could not be predicted.
      const u64 own = 0 - u64{pages >> (address >> column.page_shift) & 1};
      const u64 shared = u64(image + address);
      elements(data)[place] = *reinterpret_cast<const Element*>(
          shared ^ ((shared ^ u64(rows + address * kFrameLanes + place)) & own));
    });
  }
  data.store(frame, results);
}

/// MaskBits is 0, or one for each byte, or one for each bit.
template <unsigned AddressBits, unsigned Bits, unsigned MaskBits>
VL_OUTLINE void write(const Frame& frame, const u32* slots, const Column& column) {
  constexpr unsigned kSize = Words<Bits>::kSize;
  const Plane enable = frame[slots[0]];
  if (!any_lane(enable)) return;
  Words<AddressBits> addresses;
  Words<Bits> data;
  Words<MaskBits> masks;
  addresses.load(frame, slots + 1);
  data.load(frame, slots + 1 + AddressBits);
  if constexpr (MaskBits != 0) masks.load(frame, slots + 1 + AddressBits + Bits);
  u32 pages = column.own_pages(frame);
  auto* const rows = reinterpret_cast<typename ElementOf<kSize>::Type*>(column.rows(frame));
#if VL_VECTOR_BITS == 512
  if constexpr (kSize == 32 && MaskBits == 0 && AddressBits <= 22)
    if (pages == column.all_pages() && count_lanes(enable) > kFewLanes)
      return scatter_listed(rows, enable, addresses, data);
#endif
  each_access<kSize>(enable, addresses, [&](u64 address, unsigned place) {
    if (const u32 page = address >> column.page_shift; __builtin_expect((pages >> page & 1) == 0, 0)) {
      take_page<kSize>(frame, column, page);
      column.own_pages(frame) = pages |= 1U << page;
    }
    u32 mask = ~0U;
    if constexpr (MaskBits == Bits) {
      mask = elements(masks)[place];
    } else if constexpr (MaskBits != 0) {
      const unsigned lane = place % (kFrameLanes / kSize) * kSize + place / (kFrameLanes / kSize);
      mask = byte_mask<u32>(elements(masks)[position(lane, masks.kSize, kFrameLanes)]);
    }
    auto* const word = rows + address * kFrameLanes + place;
    *word = (*word & ~mask) | (elements(data)[place] & mask);
  });
}

}  // namespace vl
