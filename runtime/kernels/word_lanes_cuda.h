// The lanes of a word kernel on a GPU: one in each thread. A block is one warp, and runs one frame.
namespace vl {

constexpr u32 kTogether = 32;
constexpr u32 kOwnLanes = 1;  ///< Those that one thread holds.
constexpr u32 kAllTogether = ~0U;

typedef u32 Word;
/// All ones or 0. A GPU has only seven predicate registers, and logic on words takes three operands at once.
typedef u32 Mask;

VL_INLINE Word word(u32 value) { return value; }
VL_INLINE u32 element(Word value, unsigned) { return value; }
VL_INLINE void set_element(Word& to, unsigned, u32 value) { to = value; }

/// Each lane's number among those that run together.
VL_INLINE Word places() { return threadIdx.x; }

/// Row `index` of those that start at this lane's element.
VL_INLINE u32& row(const u32* rows, u64 index) { return const_cast<u32*>(rows)[index * kFrameLanes]; }
VL_INLINE u32 first_place(u32) { return places(); }

VL_INLINE Mask mask(bool is_set) { return is_set ? ~0U : 0; }
/// The compiler would otherwise turn it back into a predicate.
VL_INLINE Mask outcome(bool is_set) {
  Mask result = mask(is_set);
  asm("" : "+r"(result));
  return result;
}
VL_INLINE Mask invert(Mask a) { return ~a; }
VL_INLINE Mask mask_of(u32 bits) { return 0 - (bits >> places() & 1); }
VL_INLINE u32 bits_of(Mask mask) { return __ballot_sync(~0U, mask); }
VL_INLINE Mask below(Word a, Word b) { return outcome(a < b); }
VL_INLINE Mask overlap(Word a, Word b) { return outcome((a & b) != 0); }
VL_INLINE Word choose(Mask test, Word a, Word b) { return lut3<0xca>(test, a, b); }
VL_INLINE Word shift_up(Word a, Word amount) { return __funnelshift_lc(0, a, amount); }
VL_INLINE Word shift_down(Word a, Word amount) { return __funnelshift_rc(a, 0, amount); }
VL_INLINE Word high_product(Word a, Word b) { return __umulhi(a, b); }

VL_INLINE u32 union_of(Word value) {
  for (unsigned distance = 1; distance < 32; distance *= 2) value |= __shfl_xor_sync(~0U, value, distance);
  return value;
}

/// Replaces the value of a chosen lane.
template <class Element>
VL_INLINE Word gather(const Element* elements, Word index, Mask chosen, Word value) {
  __builtin_assume(__isGlobal(elements));
  return chosen ? elements[index] : value;
}

template <class Element>
VL_INLINE void scatter(Element* elements, Word index, Mask chosen, Word value) {
  __builtin_assume(__isGlobal(elements));
  if (chosen) elements[index] = value;
}

template <unsigned Count, class Element>
VL_INLINE Word look_up(const Element* table, Word index) {
  return __ldg(table + index);
}

template <unsigned Distance, u32 Low>
VL_INLINE Word swap_across(Word x) {
  const Word partner = __shfl_xor_sync(~0U, x, Distance);
  const bool is_upper = (places() & Distance) != 0;
  if constexpr (Distance == 16) return __byte_perm(x, partner, is_upper ? 0x3276 : 0x5410);
  if constexpr (Distance == 8) return __byte_perm(x, partner, is_upper ? 0x3715 : 0x6240);
  return lut3<0xd8>(__funnelshift_l(partner, partner, is_upper ? 32 - Distance : Distance), x,
                    is_upper ? ~Low : Low);
}

/// Transposes the warp's square of bits (Warren, "Hacker's Delight", 7-3).
VL_INLINE Word turn(Word x) {
  x = swap_across<8, 0x00ff00ff>(swap_across<16, 0x0000ffff>(x));
  return swap_across<1, 0x55555555>(swap_across<2, 0x33333333>(swap_across<4, 0x0f0f0f0f>(x)));
}

/// The lane's value, where `planes` gives the plane with the number that it is given.
template <class Planes>
VL_INLINE Word from_planes(u32 bits, u32, Planes planes) {
  if (bits == 1) return planes(0U) >> places() & 1;
  return turn(planes(places())) & ~0U >> (32 - bits);
}

/// Calls `visit` with the number of a plane of the lanes' values, and that plane. Threads share them out.
template <class Visit>
VL_INLINE void each_plane(Word value, u32 bits, u32, Visit visit) {
  const u32 plane = turn(value);
  if (places() < bits) visit(places(), plane);
}

/// Each thread starts the random values of one cycle of a block. They are finished a cycle ahead, since a
/// cycle would wait long for its own.
struct Randoms {
  u32 bases[kNoiseWords + 1];
  u32 salts[kNoiseWords + 1];
  Word next[kNoiseWords + 1];
  u32 step;

  template <unsigned Bits>
  VL_INLINE void make(const Block& wanted, u32 word_index, u32 input, u32 first_bit) {
    const Noise<u32> source(wanted.keys[input], wanted.first_cycle + places(), wanted.group);
    bases[word_index] = source.base;
    salts[word_index] = source.salt;
    next[word_index] = finished<Bits>(word_index, first_bit, 0);
  }
  VL_INLINE void begin(u32) { step = 1; }
  VL_INLINE void advance() { ++step; }
  template <unsigned Bits>
  VL_INLINE Word take(u32 word_index, u32 first_bit) {
    const Word value = next[word_index];
    next[word_index] = finished<Bits>(word_index, first_bit, step);
    return value;
  }

  template <unsigned Bits>
  VL_INLINE Word finished(u32 word_index, u32 first_bit, u32 thread) const {
    const Noise<u32> source(__shfl_sync(~0U, bases[word_index], thread),
                            __shfl_sync(~0U, salts[word_index], thread));
    return from_planes(Bits, 0, [&](Word number) { return source.plane(first_bit + number); });
  }
};

}  // namespace vl
