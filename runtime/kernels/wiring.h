// Moving values between the copies of arrays, and between arrays and words.
namespace vl {

VL_INLINE u64 bit_at(const u64* a, u64 index) { return a[index / 64] >> index % 64 & 1; }

/// Collects `bit(first)` and up, below `end`, into a word.
template <class Bit>
VL_INLINE u64 collect(unsigned first, unsigned end, Bit bit) {
  u64 word = 0;
  const unsigned count = end - first < 64 ? end - first : 64;
  VL_UNROLL
  for (unsigned k = 0; k < count; ++k) word |= bit(first + k) << k;
  return word;
}

/// Word i of one copy.
VL_INLINE u64 pick(const u64* a, unsigned width, unsigned copies, unsigned pitch, u64 copy, unsigned i) {
  return copy < copies ? collect(i * 64, width, [&](unsigned bit) { return bit_at(a + bit * pitch, copy); })
                       : 0;
}

/// All copies side by side, where they fit one word.
VL_INLINE u64 pack_narrow(const u64* a, unsigned width, unsigned copies, unsigned pitch) {
  return collect(0, width * copies, [&](unsigned at) { return bit_at(a + at % width * pitch, at / width); });
}

/// 64 copies of up to `Side` bits, as squares side by side. Transposing each square turns copies into planes.
template <unsigned Side>
struct Tile {
  u64 rows[Side] = {};

  VL_INLINE void put_copy(unsigned k, u64 value) {
    rows[k % Side] |= (value & ~0ULL >> (64 - Side)) << (k - k % Side);
  }
  VL_INLINE u64 copy(unsigned k) const { return rows[k % Side] >> (k - k % Side) & ~0ULL >> (64 - Side); }

  template <unsigned Step = Side / 2>
  VL_INLINE void transpose() {
    constexpr u64 kLow = ~0ULL / ((1ULL << Step) + 1);
    VL_UNROLL
    for (unsigned pair = 0; pair < Side / 2; ++pair) {
      const unsigned i = pair / Step * 2 * Step + pair % Step;
      const u64 swapped = (rows[i] >> Step ^ rows[i + Step]) & kLow;
      rows[i] ^= swapped << Step;
      rows[i + Step] ^= swapped;
    }
    if constexpr (Step > 1) transpose<Step / 2>();
  }
};

template <unsigned Width>
using TileFor = Tile<Width <= 2    ? 2
                     : Width <= 4  ? 4
                     : Width <= 8  ? 8
                     : Width <= 16 ? 16
                     : Width <= 32 ? 32
                                   : 64>;

/// Spreads copies `64 * block` and up. Side by side, they take exactly `Width` words.
template <unsigned Width, unsigned Copies, unsigned Pitch>
VL_INLINE void spread(u64* VL_RESTRICT planes, const u64* VL_RESTRICT word, unsigned block) {
  for (unsigned low = 0; low < Width; low += 64) {
    TileFor<Width> tile;
    VL_UNROLL
    for (unsigned k = 0; k < (Copies < 64 ? Copies : 64); ++k)
      tile.put_copy(k,
                    field(word + block * Width, (Width * Copies + 63) / 64 - block * Width, k * Width + low));
    tile.transpose();
    for (unsigned bit = 0; bit < 64 && low + bit < Width; ++bit)
      planes[(low + bit) * Pitch + block] = tile.rows[bit];
  }
}

template <unsigned Width, unsigned Copies, unsigned Pitch>
VL_INLINE void pack(u64* VL_RESTRICT word, const u64* VL_RESTRICT planes, unsigned block) {
  const unsigned present = Copies - 64 * block < 64 ? Copies - 64 * block : 64;
  clear(word + block * Width, (present * Width + 63) / 64);
  for (unsigned low = 0; low < Width; low += 64) {
    const unsigned bits = Width - low < 64 ? Width - low : 64;
    TileFor<Width> tile;
    VL_UNROLL
    for (unsigned bit = 0; bit < bits; ++bit) tile.rows[bit] = planes[(low + bit) * Pitch + block];
    tile.transpose();
    VL_UNROLL
    for (unsigned k = 0; k < (Copies < 64 ? Copies : 64); ++k) {
      if (k >= present) break;
      const unsigned at = k * Width + low;
      word[block * Width + at / 64] |= tile.copy(k) << at % 64;
      if (at % 64 + bits > 64) word[block * Width + at / 64 + 1] |= tile.copy(k) >> 1 >> (63 - at % 64);
    }
  }
}

VL_INLINE u32 bit_of_byte(const u64* a, unsigned index) {
  return reinterpret_cast<const u8*>(a)[index / 8] >> index % 8 & 1;
}

template <unsigned Width, unsigned Copies, unsigned Pitch>
VL_INLINE void spread_byte(u64* planes, const u64* word, unsigned item) {
  const unsigned bit = item % Width, first = item / Width * 8;
  u32 byte = 0;
  VL_UNROLL
  for (unsigned k = 0; k < 8; ++k)
    if (first + k < Copies) byte |= bit_of_byte(word, (first + k) * Width + bit) << k;
  reinterpret_cast<u8*>(planes + bit * Pitch)[item / Width] = byte;
}

template <unsigned Width, unsigned Copies, unsigned Pitch>
VL_INLINE void pack_byte(u64* word, const u64* planes, unsigned item) {
  u32 byte = 0;
  VL_UNROLL
  for (unsigned k = 0; k < 8; ++k)
    if (const unsigned at = 8 * item + k; at < Width * Copies)
      byte |= bit_of_byte(planes + at % Width * Pitch, at / Width) << k;
  reinterpret_cast<u8*>(word)[item] = byte;
}

/// Vector `at` of a plane in which copy k is copy k + Shift of `plane`. It may read a little past either end.
template <int Shift>
VL_INLINE Plane shifted(const u64* plane, unsigned at) {
  const char* bytes = reinterpret_cast<const char*>(plane) + at * sizeof(Plane) + (Shift >> 5) * 4;
  if constexpr (Shift % 32 == 0) {
    return load_window<Plane>(bytes);
  } else {
    return load_window<Plane>(bytes) >> (Shift & 31) | load_window<Plane>(bytes + 4) << (32 - (Shift & 31));
  }
}

/// The same where that could lie far outside a plane of `Vectors` vectors, for copies that do not want it.
template <int Shift, unsigned Vectors>
VL_INLINE Plane shifted_within(const u64* plane, unsigned at) {
  const unsigned after = at + (Shift >> 5) + 1;
  return shifted<(Shift & 31) - 32>(plane, after <= Vectors ? after : 0);
}

/// Word `at` of each plane of a gather. Its moves lie from `starts[at]` on, three words each: the first copy
/// to read, a mask of copies from there, and a factor with a 1 for each place where they go.
template <unsigned Width, unsigned Pitch, unsigned SourcePitch>
VL_INLINE void gather(u64* planes, const u64* source, const u32* starts, const u64* moves, unsigned at) {
  u64 words[Width] = {};
  for (const u64* move = moves + starts[at]; move != moves + starts[at + 1]; move += 3) {
    VL_UNROLL
    for (unsigned bit = 0; bit < Width; ++bit)
      words[bit] |= (source[bit * SourcePitch + move[0] / 64] >> move[0] % 64 & move[1]) * move[2];
  }
  VL_UNROLL
  for (unsigned bit = 0; bit < Width; ++bit) planes[bit * Pitch + at] = words[bit];
}

/// The same for one word of one plane. Unless `Moves` is 0, all words have that many.
template <unsigned Moves, unsigned Width, unsigned Pitch, unsigned SourcePitch>
VL_INLINE void gather_word(u64* planes, const u64* source, const u32* starts, const u64* moves,
                           unsigned item) {
  const unsigned bit = item % Width, at = item / Width;
  const u32 fixed_starts[] = {0, 3 * Moves};
  gather<1, 0, 0>(planes + bit * Pitch + at, source + bit * SourcePitch,
                  Moves != 0 ? fixed_starts : starts + at, moves + 3 * Moves * at, 0);
}

}  // namespace vl
