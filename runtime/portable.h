// What lets one text serve the host and every kernel. The headers in this folder include only each other,
// and allocate nothing.
#ifndef VL_PORTABLE_H
#define VL_PORTABLE_H

#ifdef __CUDACC__
#define VL_FUNCTION __device__ inline
#else
#define VL_FUNCTION inline
#endif

namespace vl {

using Word = __UINT64_TYPE__;

VL_FUNCTION double real_of(Word bits) { return __builtin_bit_cast(double, bits); }
VL_FUNCTION Word bits_of(double real) { return __builtin_bit_cast(Word, real); }

}  // namespace vl

#endif
