// What lets one text serve the host and every kernel. The headers in this folder include only each other,
// and allocate nothing.
#ifndef VL_PORTABLE_H
#define VL_PORTABLE_H

#ifdef __CUDACC__
#define VL_FUNCTION __device__ inline
#define VL_ALWAYS __device__ __forceinline__
#define VL_APART __device__ __noinline__ inline
#define VL_MATH(function) ::function
#else
#define VL_FUNCTION inline
#define VL_ALWAYS inline __attribute__((always_inline))
#define VL_APART __attribute__((noinline)) inline
#define VL_MATH(function) __builtin_##function
#endif

namespace vl {

#ifdef __CUDACC__
using Long = unsigned long long;

VL_FUNCTION double real_of(Long bits) { return __longlong_as_double(bits); }
VL_FUNCTION Long bits_of(double real) { return __double_as_longlong(real); }
VL_FUNCTION float float_of(unsigned bits) { return __uint_as_float(bits); }
VL_FUNCTION unsigned bits_of(float real) { return __float_as_uint(real); }
#else
using Long = __UINT64_TYPE__;

VL_FUNCTION double real_of(Long bits) { return __builtin_bit_cast(double, bits); }
VL_FUNCTION Long bits_of(double real) { return __builtin_bit_cast(Long, real); }
VL_FUNCTION float float_of(unsigned bits) { return __builtin_bit_cast(float, bits); }
VL_FUNCTION unsigned bits_of(float real) { return __builtin_bit_cast(unsigned, real); }
#endif

/// Processors disagree on which NaN an operation gives.
VL_FUNCTION Long result_bits(double real) { return real == real ? bits_of(real) : Long{0x7ff8} << 48; }
VL_FUNCTION unsigned float_bits(double real) {
  return real == real ? bits_of(static_cast<float>(real)) : 0x7fc00000;
}

}  // namespace vl

#endif
