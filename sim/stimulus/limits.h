#pragma once
#include <cstdint>

namespace verilane {

constexpr uint32_t kMaxLaneBits = 36;
constexpr uint64_t kMaxLanes = uint64_t{1} << kMaxLaneBits;
constexpr uint64_t kMaxCycles = uint64_t{1} << 48;

}  // namespace verilane
