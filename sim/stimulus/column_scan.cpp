#include "sim/stimulus/column_scan.h"

#include <algorithm>
#include <set>

namespace verilane {
namespace {

constexpr uint32_t kNarrowBits = 16;
constexpr uint64_t kLongRest = 4096;
constexpr size_t kMaxRestsPerInput = 16;
constexpr size_t kMaxCuts = 64;

/// The first row after `row` in which any lane changes, or `end`.
uint64_t rest_end(const PhaseColumn& column, uint64_t row, uint64_t end) {
  for (uint64_t lane = 0; lane < column.lanes() && end > row + 1; ++lane)
    end = column.next_change(lane, row, end);
  return end;
}

/// The first row, not before `earliest`, from which no lane changes up to and including `row`.
uint64_t rest_start(const PhaseColumn& column, uint64_t earliest, uint64_t row) {
  uint64_t start = row;
  while (earliest < start) {
    const uint64_t middle = earliest + (start - earliest) / 2;
    if (rest_end(column, middle, start + 1) == start + 1)
      start = middle;
    else
      earliest = middle + 1;
  }
  return start;
}

/// The first row and the end of each long rest; nothing for an input that has too many.
std::vector<uint64_t> rest_bounds(const PhaseColumn& column, uint64_t rows) {
  // A long rest has a probe in its first half, so a busy column costs only a few comparisons a probe.
  constexpr uint64_t kStep = kLongRest / 2;
  std::vector<uint64_t> bounds;
  for (uint64_t probe = 0; probe < rows;) {
    const uint64_t end = rest_end(column, probe, rows);
    if (end - probe > kStep) {
      const uint64_t start = rest_start(column, probe - std::min(probe, kStep), probe);
      if (end - start >= kLongRest) bounds.insert(bounds.end(), {start, end});
      if (bounds.size() > 2 * kMaxRestsPerInput) return {};
    }
    probe = std::max(end, probe + kStep);
  }
  return bounds;
}

}  // namespace

Drive simplest_drive(const ColumnPtr& column, uint64_t first_row, uint64_t count) {
  if (rest_end(*column, first_row, first_row + count) < first_row + count) return Rows{column, first_row};
  Bits value = column->value(0, first_row);
  for (uint64_t lane = 1; lane < column->lanes(); ++lane)
    if (column->value(lane, first_row) != value) return Rows{column, first_row, true};
  return Held{std::move(value)};
}

std::vector<uint64_t> cuts_around_rests(std::span<const ColumnPtr> columns, uint64_t rows) {
  if (rows <= kLongRest) return {};
  std::vector<std::vector<uint64_t>> wishes;
  for (const ColumnPtr& column : columns)
    if (column && column->width() <= kNarrowBits) wishes.push_back(rest_bounds(*column, rows));
  std::ranges::stable_sort(wishes, {}, &std::vector<uint64_t>::size);
  std::set<uint64_t> cuts;
  for (const std::vector<uint64_t>& bounds : wishes) {
    std::set<uint64_t> more = cuts;
    more.insert(bounds.begin(), bounds.end());
    if (more.size() <= kMaxCuts) cuts = std::move(more);
  }
  return {cuts.begin(), cuts.end()};
}

}  // namespace verilane
