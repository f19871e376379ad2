// What kernels need of a CPU. VL_VECTOR_BITS is defined above. No system header is included: that keeps
// compiles short, and kernels free of the C++ library.

// All kernels have the same signatures, whatever each uses of them.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-parameter"

#define VL_INLINE inline __attribute__((always_inline))
#define VL_INLINE_LAMBDA __attribute__((always_inline))
#define VL_MAY_ALIAS __attribute__((may_alias))
#define VL_RESTRICT __restrict
#define VL_OUTLINE __attribute__((noinline))
#define VL_TABLE alignas(64) static const
#define VL_UNROLL _Pragma("GCC unroll 32")
#ifndef VL_EXPORT
#define VL_EXPORT extern "C" __attribute__((visibility("default")))
#endif
/// A loop that the threads running one stimulus share. On a CPU there is one.
#define VL_EACH(i, count) for (unsigned i = 0; i < (count); ++i)

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

namespace vl {

typedef u32 Plane __attribute__((vector_size(VL_VECTOR_BITS / 8), may_alias));
typedef u32 UnalignedPlane __attribute__((vector_size(VL_VECTOR_BITS / 8), may_alias, aligned(1)));

VL_INLINE void sync() {}
VL_INLINE bool leader() { return true; }
VL_INLINE u32 count_ones(u32 word) { return __builtin_popcount(word); }
VL_INLINE u64 parity(u64 word) { return __builtin_parityll(word); }
VL_INLINE u64 multiply_high(u64 a, u64 b) { return static_cast<u64>(static_cast<__uint128_t>(a) * b >> 64); }

/// Every 32 lanes take `mask`.
template <class P>
VL_INLINE P fill(u32 mask) {
  return P{} + mask;
}

/// A plane as vectors of lanes. Not `P*`: a template argument loses `may_alias`, and planes are read as
/// words.
template <class P>
VL_INLINE Plane* vectors(const u64* plane) {
  return reinterpret_cast<Plane*>(const_cast<u64*>(plane));
}

template <class P>
VL_INLINE P load_window(const char* bytes) {
  return *reinterpret_cast<const UnalignedPlane*>(bytes);
}

#if VL_VECTOR_BITS == 512
template <int Table>
VL_INLINE Plane lut3(Plane a, Plane b, Plane c) {
  typedef int Signed __attribute__((vector_size(64)));
  return Plane(__builtin_ia32_pternlogd512_mask(Signed(a), Signed(b), Signed(c), Table, 0xffff));
}
#endif

/// One cycle's inputs: element `cycle` of each column.
struct Inputs {
  const void* const* columns;
  u64 cycle;

  template <class T>
  VL_INLINE const T* wide(unsigned column, unsigned /*bytes_before*/, unsigned elements) const {
    return static_cast<const T*>(columns[column]) + cycle * elements;
  }
  template <class T>
  VL_INLINE u64 get(unsigned column, unsigned bytes_before) const {
    return *wide<T>(column, bytes_before, 1);
  }
};

}  // namespace vl
