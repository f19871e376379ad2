#include "codegen/frontend/slang/bin_values.h"

#include <algorithm>
#include <bit>

namespace verilane::lowering::bins {
namespace {

std::optional<uint64_t> next_match(const Values::Pattern& pattern, uint64_t from) {
  const uint64_t wrong = (from ^ pattern.bits) & pattern.care;
  if (wrong == 0) return from;
  // The value grows at the highest wrong bit, if that is to be 1, or else at the next free 0 above it.
  uint64_t grown = std::bit_floor(wrong);
  if ((pattern.bits & grown) == 0) {
    const uint64_t free = ~from & ~pattern.care & ~(grown - 1);
    if (free == 0) return std::nullopt;
    grown = free & -free;
  }
  return (from & ~(grown - 1)) | grown | (pattern.bits & (grown - 1));
}

}  // namespace

std::optional<uint64_t> next_in(const Values& values, uint64_t from) {
  std::optional<uint64_t> least;
  const auto offer = [&](std::optional<uint64_t> value) {
    least = value && (!least || value < least) ? value : least;
  };
  for (const auto& [low, high] : values.ranges)
    if (high >= from) offer(std::max(low, from));
  for (const Values::Pattern& pattern : values.patterns) offer(next_match(pattern, from));
  return least;
}

bool intersects(const Values& a, const Values& b) {
  for (const auto& [one, other] : {std::pair(&a, &b), {&b, &a}})
    for (const auto& [low, high] : one->ranges)
      if (const std::optional<uint64_t> value = next_in(*other, low); value && *value <= high) return true;
  for (const Values::Pattern& one : a.patterns)
    for (const Values::Pattern& other : b.patterns)
      if (((one.bits ^ other.bits) & one.care & other.care) == 0) return true;
  return false;
}

bool covers(const Values& all, const Values& some) {
  constexpr uint64_t kMostSteps = 1 << 16;
  std::optional<uint64_t> value = next_in(some, 0);
  for (uint64_t steps = 0; value && steps < kMostSteps; ++steps) {
    std::optional<uint64_t> end;
    for (const auto& [low, high] : all.ranges)
      if (low <= *value && *value <= high) end = std::max(end.value_or(0), high);
    for (const auto& [care, bits] : all.patterns)
      if ((*value & care) == bits) end = std::max(end.value_or(0), *value | ((care & -care) - 1));
    if (!end) return false;
    value = *end == UINT64_MAX ? std::nullopt : next_in(some, *end + 1);
  }
  return !value;
}

Values only(uint64_t value) { return {{{value, value}}}; }

void append(Values& values, uint64_t value) {
  if (values.ranges.empty() || value == 0 || values.ranges.back().high != value - 1)
    return values.ranges.push_back({value, value});
  values.ranges.back().high = value;
}

}  // namespace verilane::lowering::bins
