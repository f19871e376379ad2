// What a lockstep kernel needs of vectors, beyond what a word kernel does.
#include "runtime/kernels/vector_words.h"

namespace vl {

VL_INLINE bool any(Mask lanes) { return bits_of(lanes) != 0; }
VL_INLINE Mask vote(Mask lanes) { return mask(any(lanes)); }
VL_INLINE u32 count_lanes(Mask lanes) { return count_ones(bits_of(lanes)); }

VL_INLINE Word read(const u32* words, Word index, Mask lanes) {
  return any(lanes) ? gather(words, index, lanes, word(0)) : word(0);
}
VL_INLINE void write(u32* words, Mask lanes, Word index, Word value) {
  if (any(lanes)) scatter(words, index, lanes, value);
}
VL_INLINE Word read_row(const u32* rows, u32 row) { return reinterpret_cast<const Plane*>(rows)[row]; }
VL_INLINE void write_row(u32* rows, Mask lanes, u32 row, Word value) {
  reinterpret_cast<Plane*>(rows)[row] = choose(lanes, value, read_row(rows, row));
}

/// One lane's part, in memory. A compiler would otherwise store and load the whole vector for each.
VL_INLINE u32& part(const Word& value, u32 lane) {
  auto* parts = reinterpret_cast<u32*>(const_cast<Word*>(&value));
  asm("" : "+r"(parts));
  return parts[lane];
}
VL_INLINE u32 part(u32 constant, u32) { return constant; }

/// Calls `visit` with each lane's number. Returns those for which it is true.
template <class Visit>
VL_INLINE Mask each_lane(Mask lanes, Visit visit) {
  u32 chosen = 0;
  for (u32 rest = bits_of(lanes); rest != 0; rest &= rest - 1)
    if (__builtin_expect(visit(__builtin_ctz(rest)), 0)) chosen |= rest & -rest;
  return mask_of(chosen);
}

}  // namespace vl
