// The lanes of a scalar word kernel: they run one after another, in a CPU's integer registers.
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wignored-attributes"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace vl {

constexpr u32 kTogether = 1;
constexpr u32 kOwnLanes = 1;  ///< Those that one thread holds.
constexpr u32 kAllTogether = 1;

typedef u32 Word;
typedef bool Mask;

VL_INLINE Word word(u32 value) { return value; }
VL_INLINE u32 element(Word value, unsigned) { return value; }
VL_INLINE void set_element(Word& to, unsigned, u32 value) { to = value; }
VL_INLINE Word places() { return 0; }

/// Row `index` of those that start at this lane's element.
VL_INLINE u32& row(const u32* rows, u64 index) { return const_cast<u32*>(rows)[index * kFrameLanes]; }
VL_INLINE u32 first_place(u32 offset) { return offset; }

VL_INLINE Mask mask(bool is_set) { return is_set; }
VL_INLINE Mask invert(Mask a) { return !a; }
VL_INLINE Mask mask_of(u32 bits) { return (bits & 1) != 0; }
VL_INLINE u32 bits_of(Mask mask) { return mask; }
VL_INLINE Mask same(Word a, Word b) { return a == b; }
VL_INLINE Mask below(Word a, Word b) { return a < b; }
VL_INLINE Mask overlap(Word a, Word b) { return (a & b) != 0; }
VL_INLINE Word choose(Mask test, Word a, Word b) { return test ? a : b; }
VL_INLINE Word shift_up(Word a, Word amount) { return amount < 32 ? a << amount : 0; }
VL_INLINE Word shift_down(Word a, Word amount) { return amount < 32 ? a >> amount : 0; }
VL_INLINE Word high_product(Word a, Word b) { return u64{a} * b >> 32; }
VL_INLINE u32 union_of(Word value) { return value; }

/// Replaces the value of a chosen lane.
template <class Element>
VL_INLINE Word gather(const Element* elements, Word index, Mask chosen, Word value) {
  return chosen ? elements[index] : value;
}

template <class Element>
VL_INLINE void scatter(Element* elements, Word index, Mask chosen, Word value) {
  if (chosen) elements[index] = value;
}

template <unsigned Count>
VL_INLINE Word look_up(const u32* table, Word index) {
  return table[index];
}

/// The lane's value, where `planes` gives the plane with the number that it is given.
template <class Planes>
VL_INLINE Word from_planes(u32 bits, u32 offset, Planes planes) {
  Word value = 0;
  for (u32 i = 0; i < bits; ++i) value |= (planes(i) >> offset & 1) << i;
  return value;
}

/// Calls `visit` with the number of each plane of the lane's value, and its part of that plane.
template <class Visit>
VL_INLINE void each_plane(Word value, u32 bits, u32 offset, Visit visit) {
  for (u32 i = 0; i < bits; ++i) visit(i, (value >> i & 1) << offset);
}

/// Random values are made when they are taken, since a branch may spare them.
struct Randoms {
  u64 keys[kNoiseWords + 1];
  u64 first_cycle;
  u64 cycle;
  u32 group;
  u32 offset;

  template <unsigned Bits>
  VL_INLINE void make(const Block& wanted, u32 word_index, u32 input, u32 /*first_bit*/) {
    keys[word_index] = wanted.keys[input];
    first_cycle = wanted.first_cycle;
    group = wanted.group;
  }
  VL_INLINE void begin(u32 lane) {
    cycle = first_cycle;
    offset = lane;
  }
  VL_INLINE void advance() { ++cycle; }
  template <unsigned Bits>
  VL_INLINE Word take(u32 word_index, u32 first_bit) const {
    const Noise<u32> source(keys[word_index], cycle, group);
    if constexpr (Bits == 1) return source.plane(first_bit) >> offset & 1;
    constexpr u32 kElements = VL_VECTOR_BITS / 32;
    Plane numbers, bits{};
    VL_UNROLL for (u32 i = 0; i < kElements; ++i) numbers[i] = i;
    VL_UNROLL for (u32 first = 0; first < Bits; first += kElements) bits |=
        (source.planes(numbers + first + first_bit) >> offset & 1) << (numbers + first);
    Word value = 0;
    for (u32 i = 0; i < kElements; ++i) value |= bits[i];
    return value & ~0U >> (32 - Bits);
  }
};

}  // namespace vl
