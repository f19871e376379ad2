// The contest's generator, PCG XSH-RR. Shared by the host and the GPU.
#pragma once
#include <cstdint>

#ifdef __CUDACC__
#define SYLLABLES_ANYWHERE __host__ __device__
#else
#define SYLLABLES_ANYWHERE
#endif

namespace verilane::syllables {

/// Some number of the generator's steps, as one: state * multiplier + increment.
struct Jump {
  uint64_t multiplier = 1;
  uint64_t increment = 0;

  /// By repeated squaring (Brown, "Random number generation with arbitrary strides", 1994).
  SYLLABLES_ANYWHERE static constexpr Jump over(uint64_t steps) {
    Jump total;
    for (Jump power{6364136223846793005, 2026081520260815}; steps != 0; steps /= 2) {
      if (steps % 2 != 0) total = total.then(power);
      power = power.then(power);
    }
    return total;
  }

  [[nodiscard]] SYLLABLES_ANYWHERE constexpr Jump then(const Jump& next) const {
    return {multiplier * next.multiplier, next(increment)};
  }
  SYLLABLES_ANYWHERE constexpr uint64_t operator()(uint64_t state) const {
    return state * multiplier + increment;
  }
};

/// Turns the generator's states into symbols.
struct Alphabet {
  uint32_t size = 1;
  uint32_t reciprocal = UINT32_MAX / size;  ///< Vector units and GPUs have no integer division.

  [[nodiscard]] SYLLABLES_ANYWHERE constexpr uint32_t symbol(uint64_t state) const {
    const auto mixed = static_cast<uint32_t>((state ^ state >> 18) >> 27);
    const auto turn = static_cast<uint32_t>(state >> 59);
    const uint32_t value = mixed >> turn | mixed << (-turn & 31);
    // The quotient is right or one too small.
    const uint32_t rest = value - static_cast<uint32_t>(uint64_t{value} * reciprocal >> 32) * size;
    return rest < rest - size ? rest : rest - size;
  }
};

}  // namespace verilane::syllables
