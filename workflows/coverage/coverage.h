// What a job has reached, and the files that say so.
#pragma once
#include <functional>

#include "codegen/ir/program/points.h"
#include "sim/results/witnesses.h"
#include "support/files.h"

namespace verilane {

/// An empty path asks for nothing. Any of these turns counting on.
struct CoverageOptions {
  std::vector<fs::path> files;  ///< `.html`, or else for `verilator_coverage`.
  fs::path lcov;
  fs::path rank;
  fs::path exclusions;
  std::optional<CoverKinds> kinds;

  [[nodiscard]] bool is_wanted() const {
    return !files.empty() || !lcov.empty() || !rank.empty() || !exclusions.empty() || kinds;
  }
  [[nodiscard]] static bool is_page(const fs::path& file);
  /// A shard always does, since `merge` may be asked for them.
  [[nodiscard]] bool needs_witnesses(bool is_shard) const;
  /// What is counted. Vacuity always is.
  [[nodiscard]] CoverKinds kinds_for(program::Reading reading) const;
  /// Refuses now what would otherwise fail only after the run.
  void check() const;
};

struct Coverage {
  struct Total {
    uint64_t covered = 0;
    uint64_t points = 0;
  };
  /// For each CoverKind that is a word of `--coverage-kinds`.
  using Totals = std::array<Total, program::index_of(CoverKind::Vacuity)>;

  std::vector<Point> points;                 ///< No two are equal.
  Sums sums;                                 ///< With a counter for each point.
  bool is_counted = false;                   ///< If not, its only points are antecedents.
  std::vector<std::string> idle_exclusions;  ///< The places of those that match no point.

  /// From points with the numbers of their counters. Equal points add up.
  [[nodiscard]] static Coverage of(std::span<const std::pair<Point, uint32_t>> counted, const Sums& sums);

  [[nodiscard]] bool is_hole(size_t point) const { return sums.counts[point] < points[point].goal; }
  void add_to(Totals& totals, size_t point) const;
  [[nodiscard]] Totals totals() const;
  /// The assertions whose antecedents never held.
  [[nodiscard]] std::vector<Point> vacuous() const;
  /// Takes out what an exclusion file names. In exclusions.cpp.
  void exclude(const fs::path& path);
  /// Makes it the result of a job with these options.
  void apply(const CoverageOptions& options);
};

/// What the points of each of those kinds are called.
inline constexpr std::array kPointNames = {"blocks", "branches", "toggles", "cover points", "bins"};

/// Its name, with the direction of a toggle.
[[nodiscard]] std::string full_name(const Point& point);

/// Gives the command that runs one lane again.
using ReplayCommand = std::function<std::string(uint64_t lane)>;

void write_coverage(const Coverage& coverage, const CoverageOptions& options, const std::string& top,
                    const ReplayCommand& replay);
[[nodiscard]] std::string coverage_page(const Coverage& coverage, const std::string& top,
                                        const ReplayCommand& replay);

/// Whether the file is in the format of `verilator_coverage`.
[[nodiscard]] bool is_coverage_data(const fs::path& path);
/// Adds up such files. They name no lanes.
[[nodiscard]] Coverage read_coverage_data(std::span<const std::string> paths);

}  // namespace verilane
