// Random stimulus. A value depends on the seed, the port's name, the lane and the cycle alone, so every
// back end can make any part of a run by itself. It is defined a plane at a time, as kernels need it.
#pragma once
#include "sim/stimulus/stimulus.h"

namespace verilane {

[[nodiscard]] uint64_t random_key(uint64_t seed, std::string_view name);

/// `width` uniform bits. Bit i of lane l is bit l % 32 of the word that noise.h makes for plane i.
[[nodiscard]] Bits raw_random(uint64_t key, uint64_t lane, uint64_t cycle, uint32_t width);

/// A bounded or weighted value, shaped from raw bits as codegen/ir/kernel/random_shape.h lays down.
[[nodiscard]] Bits random_value(const Random& drive, uint64_t lane, uint64_t cycle);

[[nodiscard]] inline uint64_t initial_key(uint64_t seed, std::string_view name) {
  return random_key(~seed, name);
}

/// The starting value of a register, or of word `index` of a memory, under `--init random`.
[[nodiscard]] Bits random_initial(uint64_t seed, std::string_view name, uint64_t lane, uint64_t index,
                                  uint32_t width);

}  // namespace verilane
