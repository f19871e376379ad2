#pragma once
#include "sim/results/trace.h"
#include "support/files.h"

namespace verilane {

/// Something to count, summed over all lanes.
struct CoverPoint {
  enum class Kind { Rise, Fall, Cover };
  Kind kind = Kind::Cover;
  std::string name;  ///< A signal's hierarchical name, or a `cover` statement's label.
  std::optional<uint32_t> bit;
  std::string where;  ///< The statement, or what drives the signal.
  uint64_t count = 0;
  size_t scope_length = 0;  ///< How much of the name is its scope's prefix.
};

/// Counts the rises and falls of each bit of every named signal but the driven clocks, from one sample to the
/// next and starting from 0, and the cycles in which each `cover` statement is hit.
class CoverCounters {
 public:
  explicit CoverCounters(const Graph& netlist) : netlist_(netlist) {}

  /// A probe for a model that counts toggles. Its counted outputs become one, with each distinct bit of
  /// those, then a bit for each `cover` statement that toggles when it is hit.
  void attach(Graph& graph);
  [[nodiscard]] std::vector<CoverPoint> points(Toggles toggles) const;

 private:
  const Graph& netlist_;
  std::vector<std::pair<Signal, std::vector<size_t>>>
      signals_;  ///< Each with its bits among the counted ones.
  size_t first_cover_ = 0;
  size_t bits_ = 0;
};

/// A name that ends in `.html` gets a page of the source, with each line's points beside it. Any other gets
/// the format that `verilator_coverage` reads.
void write_coverage(const fs::path& path, std::span<const CoverPoint> points, const std::string& top);

}  // namespace verilane
