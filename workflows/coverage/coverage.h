#pragma once
#include "workflows/model/rerun.h"

namespace verilane {

/// Something to count, summed over all lanes.
struct CoverPoint {
  enum class Kind { Rise, Fall, Cover };
  Kind kind = Kind::Cover;
  std::string name;  ///< A signal's hierarchical name, or a `cover` statement's label.
  std::optional<uint32_t> bit;
  std::string where;  ///< The statement, or what drives the signal.
  uint64_t count = 0;
};

/// Counts the rises and falls of each bit of every named signal but the driven clocks, from one sample to the
/// next and starting from 0, and the cycles in which each `cover` statement is hit.
[[nodiscard]] std::vector<CoverPoint> measure_coverage(const Rerun& job);

/// A name that ends in `.html` gets a page of the source, with each line's points beside it. Any other gets
/// the format that `verilator_coverage` reads.
void write_coverage(const fs::path& path, std::span<const CoverPoint> points, const std::string& top);

}  // namespace verilane
