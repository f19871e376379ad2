#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace verilane {

/// Fewer copies than this run faster as ordinary words: a sliced operation costs an instruction a bit.
inline constexpr size_t kFewestCopies = 24;

/// Items whose names differ only in their numbers, such as `rows[3].cells[7].q`.
struct Family {
  struct Member {
    uint32_t item = 0;
    uint32_t copy = 0;
  };

  std::string name;  ///< With `*` for each number that varies.
  /// May exceed the members: those at an array's edge are often unread and gone, and their copies stay
  /// empty so that the array's families still line up.
  uint32_t copies = 0;
  std::vector<Member> members;  ///< In numeric order.
};

struct NamedItem {
  std::string_view name;
  uint64_t shape = 0;  ///< Only items of one shape are related.
};

/// The families of at least kFewestCopies of the items.
[[nodiscard]] std::vector<Family> find_families(const std::vector<NamedItem>& items);

}  // namespace verilane
