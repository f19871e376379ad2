// A frame of a batch kernel on a GPU: a plane is one word in each thread of a warp. A block's warps share
// the frame, whose first kSharedSlots slots are on the chip and the rest in device memory.
extern __shared__ u32 vl_on_chip[];

// Rows of words stay in registers, which takes constant indices.
#define VL_EACH_VECTOR VL_UNROLL
#define VL_WORDS_FUNCTION VL_INLINE

namespace vl {

VL_INLINE unsigned group() { return threadIdx.x % 32; }

struct Frame {
  const Launch* launch;
  u32 step;  ///< The cycle, counted from the launch's first.
  u32 index;

  VL_INLINE u32 on_chip() const { return static_cast<u32>(__cvta_generic_to_shared(vl_on_chip)); }
  VL_INLINE u32* off_chip() const { return launch->slots + u64{index} * (kSlots - kSharedSlots) * 32; }

  /// A slot in a group of `size`, whose words lie side by side for each thread.
  VL_INLINE Plane& grouped(u32 slot, u32 size) const {
    const u32 word = (slot & ~(size - 1)) * 32 + group() * size + (slot & (size - 1));
    if constexpr (kSlots > kSharedSlots)
      if (slot >= kSharedSlots) return off_chip()[word - kSharedSlots * 32];
    return vl_on_chip[word];
  }
  VL_INLINE Plane& operator[](u32 slot) const { return grouped(slot, 1); }
  VL_INLINE Plane& state(u32 entry) const { return grouped(entry & 0x0fffffff, entry >> 28); }
};

/// A copy stays in registers.
typedef const Frame FrameArgument;

/// Plane or row-vector `index` of an array in memory.
VL_INLINE Plane& plane_at(const void* array, u64 index) {
  return static_cast<Plane*>(const_cast<void*>(array))[index * 32 + group()];
}

/// Each 32 lanes take `value(their number within the frame)`.
template <class Value>
VL_INLINE Plane by_group(Value value) {
  return value(group());
}

VL_INLINE bool any_lane(Plane plane) { return __any_sync(~0U, plane != 0); }

/// Each thread has its own part of a count.
constexpr u32 kCountWords = 32;
VL_INLINE void clear_count(u32* counts, u32 index) { plane_at(counts, index) = 0; }
VL_INLINE void add_counts(u32* counts, const Plane (&planes)[4]) {
  VL_UNROLL for (u32 i = 0; i < 4; ++i) plane_at(counts, i) += __popc(planes[i]);
}

VL_INLINE u32 count_lanes(Plane plane) {
  u32 count = __popc(plane);
  for (unsigned distance = 1; distance < 32; distance *= 2) count += __shfl_xor_sync(~0U, count, distance);
  return count;
}

VL_INLINE bool first_of_warp() { return group() == 0; }

/// Warps reach it from different places in the code, which __syncthreads does not allow.
VL_INLINE void barrier() {
  if constexpr (kWarps > 1) {
    asm volatile("barrier.sync 0;" ::: "memory");
  } else {
    __syncwarp();
  }
}

/// Swaps the bits of `low` that `Mask << Shift` selects with those of `high` that `Mask` does.
template <unsigned Shift, u32 Mask>
VL_INLINE void swap_bits(Plane& low, Plane& high) {
  const Plane before = low;
  if constexpr (Shift >= 8) {
    low = __byte_perm(before, high, Shift == 8 ? 0x6240 : 0x5410);
    high = __byte_perm(before, high, Shift == 8 ? 0x7351 : 0x7632);
  } else {
    low = lut3<0xd8>(high << Shift, before, Mask);
    high = lut3<0xe4>(before >> Shift, high, Mask);
  }
}

/// Calls `visit` with the index of each lane that one thread holds, among as many 32-bit words.
template <class Visit>
VL_INLINE void each_element(Visit visit) {
#pragma unroll 4
  for (unsigned i = 0; i < 32; ++i) visit(i);
}

}  // namespace vl
