// A frame of a batch kernel on a CPU: a plane is one vector.

// Rows of words stay in the cache, so their loops and transposes need not be spelled out for each port.
#define VL_EACH_VECTOR _Pragma("GCC unroll 2")
#define VL_WORDS_FUNCTION VL_OUTLINE
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace vl {

struct Frame {
  const Launch* launch;
  Plane* slots;
  u32 index;
  u32 step;  ///< The cycle, counted from the launch's first.

  VL_INLINE Plane& operator[](u32 slot) const { return slots[slot]; }
  VL_INLINE Plane& state(u32 entry) const { return slots[entry]; }
};

/// A copy would load a `step` that was just stored, and so wait for all of the logic's stores.
typedef const Frame& FrameArgument;

typedef u64 Chunks __attribute__((vector_size(VL_VECTOR_BITS / 8), may_alias));

/// Plane or row-vector `index` of an array in memory.
VL_INLINE Plane& plane_at(const void* array, u64 index) {
  return static_cast<Plane*>(const_cast<void*>(array))[index];
}

/// Each 32 lanes take `value(their number within the frame)`.
template <class Value>
VL_INLINE Plane by_group(Value value) {
  Plane plane{};
  VL_UNROLL for (unsigned group = 0; group < kFrameLanes / 32; ++group) plane[group] = value(group);
  return plane;
}

VL_INLINE bool any_lane(Plane plane) {
#if VL_VECTOR_BITS == 512
  u16 groups;
  asm("vptestmd %1, %1, %0" : "=k"(groups) : "v"(plane));
  return groups != 0;
#elif VL_VECTOR_BITS == 256
  typedef long long Signed __attribute__((vector_size(32)));
  return !__builtin_ia32_ptestz256(Signed(plane), Signed(plane));
#else
  return (Chunks(plane)[0] | Chunks(plane)[1]) != 0;
#endif
}

#if VL_VECTOR_BITS > 128
/// The last lane of each group.
VL_INLINE u32 top_bits(Plane plane) {
#if VL_VECTOR_BITS == 512
  u16 groups;
  asm("vpmovd2m %1, %0" : "=k"(groups) : "v"(plane));
  return groups;
#else
  typedef float Floats __attribute__((vector_size(32)));
  return __builtin_ia32_movmskps256(Floats(plane));
#endif
}
#endif

/// The ones in each 64 lanes.
VL_INLINE Chunks count_by_chunk(Plane plane) {
#if VL_VECTOR_BITS > 128
  // Look each nibble up, then add the bytes.
  const Plane table =
      by_group([](unsigned group) { return 0x02010100U + 0x01010101U * __builtin_popcount(group % 4); });
  Plane low = plane & 0x0f0f0f0f;
  Plane high = plane >> 4 & 0x0f0f0f0f;
  asm("vpshufb %0, %2, %0\n vpshufb %1, %2, %1\n vpaddb %1, %0, %0\n vpsadbw %3, %0, %0"
      : "+&v"(low), "+&v"(high)
      : "v"(table), "v"(Plane{}));
  return Chunks(low);
#else
  plane -= plane >> 1 & 0x55555555;
  plane = (plane & 0x33333333) + (plane >> 2 & 0x33333333);
  const Chunks halves = Chunks(((plane + (plane >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
  return (halves + (halves >> 32)) & 0xff;
#endif
}

template <unsigned Bytes, class Vector>
VL_INLINE u64 sum_of(Vector chunks) {
  if constexpr (Bytes == 16) {
    return chunks[0] + chunks[1];
  } else {
    typedef u64 Half __attribute__((vector_size(Bytes / 2)));
    Half halves[2];
    __builtin_memcpy(halves, &chunks, Bytes);
    return sum_of<Bytes / 2>(halves[0] + halves[1]);
  }
}

/// One word for a whole plane keeps the counts out of the way of the state, in the caches.
constexpr u32 kCountWords = 1;
VL_INLINE void clear_count(u32* counts, u32 index) { counts[index] = 0; }

/// The four counts are summed across the vector together, in 16 bits each.
VL_INLINE void add_counts(u32* counts, const Plane (&planes)[4]) {
  Chunks each[4];
#if VL_VECTOR_BITS == 512
  if (__builtin_cpu_supports("avx512vpopcntdq")) {
    VL_UNROLL for (u32 i = 0; i < 4; ++i) asm volatile("vpopcntq %1, %0" : "=v"(each[i]) : "v"(planes[i]));
  } else
#endif
  {
    VL_UNROLL for (u32 i = 0; i < 4; ++i) each[i] = count_by_chunk(planes[i]);
  }
  typedef u16 Narrow __attribute__((vector_size(8)));
  typedef u32 Wide __attribute__((vector_size(16), may_alias));
  const u64 sums = sum_of<sizeof(Chunks)>(each[0] | each[1] << 16 | each[2] << 32 | each[3] << 48);
  *reinterpret_cast<Wide*>(counts) += __builtin_convertvector(Narrow(sums), Wide);
}

VL_INLINE u32 count_lanes(Plane plane) {
  u32 count = 0;
  for (unsigned i = 0; i < kFrameLanes / 64; ++i) count += __builtin_popcountll(Chunks(plane)[i]);
  return count;
}

VL_INLINE bool first_of_warp() { return true; }

/// Swaps the bits of `low` that `Mask << Shift` selects with those of `high` that `Mask` does.
template <unsigned Shift, u32 Mask>
VL_INLINE void swap_bits(Plane& low, Plane& high) {
#if VL_VECTOR_BITS == 512
  const Plane down = low >> Shift;
  low = lut3<0xd8>(high << Shift, low, fill<Plane>(Mask));
  high = lut3<0xe4>(down, high, fill<Plane>(Mask));
#else
  const Plane change = (low >> Shift ^ high) & Mask;
  high ^= change;
  low ^= change << Shift;
#endif
}

/// Calls `visit` with the index of each lane that one thread holds, among as many 32-bit words.
template <class Visit>
VL_INLINE void each_element(Visit visit) {
  for (unsigned i = 0; i < kFrameLanes; ++i) visit(i);
}

}  // namespace vl
