// What kernels need of a GPU. No header is included, so NVRTC needs no toolkit beside it.
#define VL_INLINE __device__ __forceinline__
#define VL_INLINE_LAMBDA
#define VL_MAY_ALIAS
#define VL_OUTLINE __device__ __noinline__
#define VL_TABLE __device__ __align__(64) const
#define VL_UNROLL _Pragma("unroll")
/// Threads share arrays, so no pointer is the only way to one. Told otherwise, the compiler moves a load
/// above the barrier that it waits for.
#define VL_RESTRICT
#ifndef VL_EXPORT
#define VL_EXPORT extern "C" __global__
#endif
/// A loop that the threads running one stimulus share: those of a block. Words of up to 64 bits are
/// instead computed by every thread for itself.
#define VL_EACH(i, count) for (unsigned i = threadIdx.x; i < (count); i += blockDim.x)
/// The same for threads `kFrom` up to `kTo` of `kThreads`, where thread `first` takes the first item.
#define VL_SHARE(i, count, first)                                                             \
  if constexpr ((first) + (count) > kThreads || ((first) < kTo && (first) + (count) > kFrom)) \
    for (unsigned i = vl::first_item<kThreads, kFrom, kTo, count, first>(); i < (count);      \
         i = (count) <= kThreads ? (count) : i + kThreads)

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

namespace vl {

typedef u32 Plane;

VL_INLINE void sync() { __syncthreads(); }
/// The same for warps that may be at different places in the code.
VL_INLINE void meet() { asm volatile("barrier.sync 0;" ::: "memory"); }
VL_INLINE bool leader() { return threadIdx.x == 0; }

template <unsigned Threads, unsigned From, unsigned To, unsigned Count, unsigned First>
VL_INLINE unsigned first_item() {
  if constexpr (First + Count > Threads) return (threadIdx.x + Threads - First) % Threads;
  const unsigned item = threadIdx.x - First;
  if constexpr (First <= From && First + Count >= To) __builtin_assume(item < Count);
  return item;
}

/// This thread's, of `count` vectors that are given out from thread `first` on.
VL_INLINE u32 own_vector(const u64* vectors, unsigned count, unsigned first) {
  return threadIdx.x - first < count ? reinterpret_cast<const u32*>(vectors)[threadIdx.x - first] : 0;
}

VL_INLINE u32 count_ones(u32 word) { return __popc(word); }
VL_INLINE u64 parity(u64 word) { return __popcll(word) & 1; }
VL_INLINE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }

template <int Table>
VL_INLINE u32 lut3(u32 a, u32 b, u32 c) {
  u32 result;
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(Table));
  return result;
}

/// 128 lanes a thread: one 16-byte load serves four words of logic.
template <int Table>
VL_INLINE uint4 lut3(uint4 a, uint4 b, uint4 c) {
  return {lut3<Table>(a.x, b.x, c.x), lut3<Table>(a.y, b.y, c.y), lut3<Table>(a.z, b.z, c.z),
          lut3<Table>(a.w, b.w, c.w)};
}

/// Every 32 lanes take `mask`.
template <class P>
VL_INLINE P fill(u32 mask) {
  if constexpr (sizeof(P) == sizeof(u32)) {
    return mask;
  } else {
    return {mask, mask, mask, mask};
  }
}

/// A plane as vectors of lanes. A barrier always lies between writing them and reading it as words.
template <class P>
VL_INLINE P* vectors(const u64* plane) {
  return reinterpret_cast<P*>(const_cast<u64*>(plane));
}

template <class P>
VL_INLINE P load_window(const char* bytes) {
  return *reinterpret_cast<const P*>(bytes);
}

/// The window from bit `position`, where 128 banks lie in shared memory. Doubled, a position is a byte of
/// bank and a byte of step, so one dot product finds it, and leaves the logic units to the lanes.
template <class P, u32 BankWords>
VL_INLINE P load_on_chip(const char* banks, u32 position) {
  const u32 first = __cvta_generic_to_shared(banks);
  return *static_cast<const P*>(
      __cvta_shared_to_generic(__dp2a_lo(16 << 16 | BankWords * 4, 2 * position, first)));
}

/// One cycle's inputs. The columns lie one after another, each with room for `rows` elements.
struct Inputs {
  const char* columns;
  u32 rows;
  u32 cycle;
  bool fetches_ahead = false;  ///< For a block that would have nothing to do while it waited.

  template <class T>
  VL_INLINE const T* wide(unsigned /*column*/, unsigned bytes_before, unsigned elements) const {
    return reinterpret_cast<const T*>(columns + u64{bytes_before} * rows) + u64{cycle} * elements;
  }
  template <class T>
  VL_INLINE u64 get(unsigned column, unsigned bytes_before) const {
    const T* const element = wide<T>(column, bytes_before, 1);
    if (fetches_ahead) asm volatile("prefetch.global.L1 [%0 + 64];" ::"l"(__cvta_generic_to_global(element)));
    return *element;
  }
};

}  // namespace vl
