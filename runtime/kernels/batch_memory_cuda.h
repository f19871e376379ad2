// Memory ports on a GPU. Each thread has all its 32 lanes' accesses in flight at once.
namespace vl {

/// The lanes that this thread holds, in one column.
template <unsigned Size>
struct OwnRows {
  typedef typename ElementOf<Size>::Type Element;
  Element* first;

  VL_INLINE OwnRows(const Frame& frame, const Column& column)
      : first(reinterpret_cast<Element*>(column.rows(frame)) + position(32 * group(), Size, kFrameLanes)) {
    __builtin_assume(__isGlobal(first));
  }
  VL_INLINE Element* at(u32 address, unsigned bit) const {
    return first + u64{address} * kFrameLanes + position(bit, Size, kFrameLanes);
  }
};

template <unsigned AddressBits, unsigned Bits>
VL_OUTLINE void read(const Frame frame, const u32* slots, const Column column) {
  constexpr unsigned kSize = Words<Bits>::kSize;
  const u32 pages = column.own_pages(frame);
  const Plane enable = frame[slots[0]];
  Words<Bits> data = {};
  if (any_lane(enable)) {
    // The other lanes all read word 0, which takes fewer instructions than leaving them out.
    Words<AddressBits> addresses;
    addresses.load(frame, slots + 1, enable);
    const OwnRows<kSize> rows(frame, column);
    const auto* image = reinterpret_cast<const typename ElementOf<kSize>::Type*>(column.image(frame));
    if (pages == column.all_pages()) {
      VL_UNROLL for (unsigned bit = 0; bit < 32; ++bit)
          data.put(bit, __ldca(rows.at(addresses.get(bit), bit)));
    } else {
      VL_UNROLL for (unsigned bit = 0; bit < 32; ++bit) {
        const u32 address = addresses.get(bit);
        data.put(bit, __ldca((pages >> (address >> column.page_shift) & 1) != 0 ? rows.at(address, bit)
                                                                                : image + address));
      }
    }
  }
  data.store(frame, slots + 1 + AddressBits, enable);
}

/// MaskBits is 0, or one for each byte, or one for each bit.
template <unsigned AddressBits, unsigned Bits, unsigned MaskBits>
VL_OUTLINE void write(const Frame frame, const u32* slots, const Column column) {
  constexpr unsigned kSize = Words<Bits>::kSize;
  const u32 pages = column.own_pages(frame);
  const Plane enable = frame[slots[0]];
  if (!any_lane(enable)) return;
  Words<AddressBits> addresses;
  addresses.load(frame, slots + 1, enable);
  if (pages != column.all_pages()) {
    u32 wanted = 0;
    VL_UNROLL for (unsigned bit = 0; bit < 32; ++bit) wanted |=
        (enable >> bit & 1) << (addresses.get(bit) >> column.page_shift & 31);
    if (any_lane(wanted & ~pages)) {
      for (unsigned distance = 1; distance < 32; distance *= 2)
        wanted |= __shfl_xor_sync(~0U, wanted, distance);
      for (u32 rest = wanted & ~pages; rest != 0; rest &= rest - 1)
        take_page<kSize>(frame, column, __ffs(rest) - 1);
      if (first_of_warp()) column.own_pages(frame) = pages | wanted;
      __syncwarp();
    }
  }

  const OwnRows<kSize> rows(frame, column);
  u32 old[32];
  if constexpr (MaskBits != 0) {
    VL_UNROLL for (unsigned bit = 0; bit < 32; ++bit) old[bit] = __ldca(rows.at(addresses.get(bit), bit));
  }
  Words<Bits> data;
  data.load(frame, slots + 1 + AddressBits);
  Words<MaskBits> masks;
  if constexpr (MaskBits != 0) masks.load(frame, slots + 1 + AddressBits + Bits);
  VL_UNROLL for (unsigned bit = 0; bit < 32; ++bit) {
    u32 word = data.get(bit);
    if constexpr (MaskBits != 0)
      word = lut3<0xe4>(word, old[bit], MaskBits == Bits ? masks.get(bit) : byte_mask(masks.get(bit)));
    if ((enable >> bit & 1) != 0) *rows.at(addresses.get(bit), bit) = word;
  }
}

}  // namespace vl
