#include "sim/stimulus/random.h"

#include <algorithm>

#include "codegen/ir/kernel/random_shape.h"
#include "runtime/noise.h"

namespace verilane {

uint64_t random_key(uint64_t seed, std::string_view name) {
  uint64_t key = vl::mix64(seed + 1);
  for (const char c : name) key = vl::mix64(key + static_cast<unsigned char>(c));
  return key;
}

Bits raw_random(uint64_t key, uint64_t lane, uint64_t cycle, uint32_t width) {
  const vl::Noise<uint32_t> noise(key, cycle, static_cast<uint32_t>(lane / 32));
  Bits value(width);
  for (uint32_t first = 0; first < width; first += 64) {
    const uint32_t bits = std::min(width - first, 64U);
    uint64_t word = 0;
    for (uint32_t i = 0; i < bits; ++i) word |= uint64_t{noise.plane(first + i) >> lane % 32 & 1} << i;
    if (bits == width) return Bits(width, word);
    value.insert(first, Bits(bits, word));
  }
  return value;
}

Bits random_value(const Random& drive, uint64_t lane, uint64_t cycle) {
  const RandomShape& shape = drive.shape;
  return shape.apply(raw_random(drive.key, lane, cycle, shape.raw_width()));
}

Bits random_initial(uint64_t seed, std::string_view name, uint64_t lane, uint64_t index, uint32_t width) {
  return raw_random(initial_key(seed, name), lane, index, width);
}

}  // namespace verilane
