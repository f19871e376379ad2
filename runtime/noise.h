// The random bits behind --random. The host and every kernel compile this same text.
#ifndef VL_NOISE_H
#define VL_NOISE_H

#ifdef __CUDACC__
#define VL_NOISE_FUNCTION __device__ __forceinline__
#else
#define VL_NOISE_FUNCTION inline __attribute__((always_inline))
#endif

namespace vl {

/// The SplitMix64 finaliser.
VL_NOISE_FUNCTION unsigned long long mix64(unsigned long long x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}

/// One port's bits in one cycle. Word is a 32-bit integer, or a vector of them, that holds a group of
/// 32 lanes. It is counter-based, and uses only 32-bit multiplies, which every target has in vector form.
template <class Word>
struct Noise {
  Word base;
  unsigned salt;

  VL_NOISE_FUNCTION Noise(Word its_base, unsigned its_salt) : base(its_base), salt(its_salt) {}
  VL_NOISE_FUNCTION Noise(unsigned long long key, unsigned long long cycle, Word group) {
    const unsigned long long draw = mix64(key + cycle * 0x9e3779b97f4a7c15ULL);
    salt = static_cast<unsigned>(draw >> 32);
    base = scramble(group ^ static_cast<unsigned>(draw));
  }

  [[nodiscard]] VL_NOISE_FUNCTION Word plane(unsigned index) const {
    return scramble(base + index * 0x9e3779b9U);
  }

  /// Several planes of one group, side by side in a vector.
  template <class Vector>
  [[nodiscard]] VL_NOISE_FUNCTION Vector planes(Vector indices) const {
    return scramble(base + indices * 0x9e3779b9U);
  }

  template <class Vector>
  [[nodiscard]] VL_NOISE_FUNCTION Vector scramble(Vector x) const {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15 ^ salt) * 0x846ca68bU;
    return x ^ x >> 16;
  }
};

/// The cycles of one group of lanes for which a word kernel makes random values at once.
struct Block {
  const unsigned long long* keys;
  unsigned long long first_cycle;
  unsigned cycles;
  unsigned group;
  unsigned running;
  char* room;
};

}  // namespace vl

#endif
