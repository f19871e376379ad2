#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "codegen/ir/graph/graph.h"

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

/// The families of at least kFewestCopies of the graph's registers that are no arrays yet, and of its
/// memories. Instances of one module in one scope count as numbered, whatever their names.
[[nodiscard]] std::vector<Family> register_families(const Graph& graph);
[[nodiscard]] std::vector<Family> memory_families(const Graph& graph);

}  // namespace verilane
