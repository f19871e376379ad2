#pragma once
#include <string>
#include <vector>

namespace verilane {

/// Fewer copies than this run faster as ordinary words: a sliced operation costs an instruction a bit.
inline constexpr size_t kFewestCopies = 24;

/// Items whose names differ only in their numbers, such as `rows[3].cells[7].q`.
struct Family {
  std::string name;               ///< With `*` for each number that varies.
  std::vector<uint32_t> members;  ///< In numeric order.
};

struct NamedItem {
  std::string_view name;
  uint64_t shape = 0;  ///< Only items of one shape are related.
};

/// The families of at least kFewestCopies items, as indices into `items`.
[[nodiscard]] std::vector<Family> find_families(const std::vector<NamedItem>& items);

}  // namespace verilane
