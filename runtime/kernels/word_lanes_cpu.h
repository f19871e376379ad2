// The lanes of a word kernel on a CPU: one in each element of a vector. A frame's vectors run one after
// another.
#include "runtime/kernels/vector_words.h"

namespace vl {

/// Row `index` of those that start at these lanes' elements.
VL_INLINE UnalignedPlane& row(const u32* rows, u64 index) {
  return *reinterpret_cast<UnalignedPlane*>(const_cast<u32*>(rows) + index * kFrameLanes);
}
VL_INLINE u32 first_place(u32 offset) { return offset; }

template <unsigned Distance, u32 Low>
VL_INLINE Word swap_across(Word x) {
#ifdef __clang__
  Word partner;
  VL_UNROLL for (unsigned i = 0; i < kTogether; ++i) partner[i] = x[i ^ Distance];
#else
  const Word partner = __builtin_shuffle(x, places() ^ Distance);
#endif
  const Word is_upper = 0 - (places() / Distance & 1);
#if VL_VECTOR_BITS == 512
  Word moved;
  asm("vprolvd %2, %1, %0" : "=v"(moved) : "v"(partner), "v"((word(Distance) ^ is_upper) - is_upper));
  return lut3<0xd8>(moved, x, is_upper ^ Low);
#else
  return (x & (is_upper ^ Low)) | (partner >> Distance & (is_upper & Low)) |
         (partner << Distance & ~(is_upper | Low));
#endif
}

/// Transposes each square of bits that lies across the vector (Warren, "Hacker's Delight", 7-3).
VL_INLINE Word turn(Word x) {
#if VL_VECTOR_BITS > 256
  x = swap_across<8, 0x00ff00ff>(x);
#endif
#if VL_VECTOR_BITS > 128
  x = swap_across<4, 0x0f0f0f0f>(x);
#endif
  return swap_across<1, 0x55555555>(swap_across<2, 0x33333333>(x));
}

/// The lanes' values, where `planes` gives the planes with the numbers that it is given.
template <class Planes>
VL_INLINE Word from_planes(u32 bits, u32 offset, Planes planes) {
  Word x{};
  VL_UNROLL for (u32 first = 0; first < 32; first += kTogether) if (first < bits) x |=
      (planes(places() + first) >> offset & kAllTogether) << first;
  return turn(x) & ~0U >> (32 - bits);
}

/// Calls `visit` with the number of each plane of the lanes' values, and their part of that plane.
template <class Visit>
VL_INLINE void each_plane(Word value, u32 bits, u32 offset, Visit visit) {
  const Word x = turn(value);
  for (u32 i = 0; i < bits; ++i)
    visit(i, (x[i % kTogether] >> i / kTogether * kTogether & kAllTogether) << offset);
}

template <unsigned Bits>
static VL_OUTLINE void fill_noise(const Block& block, u32 word_index, u32 input, u32 first_bit) {
  Word* rows = reinterpret_cast<Word*>(block.room) + word_index * (kFrameLanes / kTogether);
  for (u32 i = 0; i < block.cycles; ++i, rows += kNoiseWords * (kFrameLanes / kTogether)) {
    const Noise<u32> source(block.keys[input], block.first_cycle + i, block.group);
    Word planes[32 / kTogether] = {};
    VL_UNROLL for (u32 first = 0; first < Bits && Bits > 1; first += kTogether) planes[first / kTogether] =
        source.planes(places() + first_bit + first);
    VL_UNROLL for (u32 offset = 0; offset < kFrameLanes; offset += kTogether) {
      if ((block.running >> offset & kAllTogether) == 0) continue;
      rows[offset / kTogether] =
          Bits == 1 ? word(source.plane(first_bit) >> offset) >> places() & 1
                    : from_planes(Bits, offset, [&](Word numbers) { return planes[numbers[0] / kTogether]; });
    }
  }
}

/// Random values are made a block ahead, since a cycle would wait long for its own.
struct Randoms {
  const Word* block;
  const Word* rows;

  template <unsigned Bits>
  VL_INLINE void make(const Block& wanted, u32 word_index, u32 input, u32 first_bit) {
    block = reinterpret_cast<const Word*>(wanted.room);
    fill_noise<Bits>(wanted, word_index, input, first_bit);
  }
  VL_INLINE void begin(u32 offset) { rows = block + offset / kTogether; }
  VL_INLINE void advance() { rows += kNoiseWords * (kFrameLanes / kTogether); }
  template <unsigned Bits>
  VL_INLINE Word take(u32 word_index, u32 /*first_bit*/) const {
    return rows[word_index * (kFrameLanes / kTogether)];
  }
};

}  // namespace vl
