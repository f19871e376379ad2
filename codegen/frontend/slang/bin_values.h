// Sets of a coverpoint's values, which are too large to list.
#pragma once
#include <cstdint>
#include <optional>
#include <vector>

namespace verilane::lowering::bins {

/// A coverpoint's values have at most 64 bits. A sign bit is inverted, so that their order is unsigned.
struct Values {
  struct Range {
    uint64_t low = 0;
    uint64_t high = 0;
  };
  /// Those that have `bits` where `care` is 1, as it is above the coverpoint's width.
  struct Pattern {
    uint64_t care = 0;
    uint64_t bits = 0;
  };
  std::vector<Range> ranges;  ///< In the source's order.
  std::vector<Pattern> patterns;

  [[nodiscard]] bool is_empty() const { return ranges.empty() && patterns.empty(); }
};

[[nodiscard]] Values only(uint64_t value);
/// Adds a value at the end.
void append(Values& values, uint64_t value);
/// The least that is not below `from`.
[[nodiscard]] std::optional<uint64_t> next_in(const Values& values, uint64_t from);
[[nodiscard]] bool intersects(const Values& a, const Values& b);
/// If it takes too long to tell, the answer is no.
[[nodiscard]] bool covers(const Values& all, const Values& some);

}  // namespace verilane::lowering::bins
