#include "workflows/coverage/coverage.h"

#include <algorithm>

#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {

bool CoverageOptions::is_page(const fs::path& file) { return to_lower(file.extension().string()) == ".html"; }

bool CoverageOptions::needs_witnesses(bool is_shard) const {
  return (is_shard && is_wanted()) || !rank.empty() || std::ranges::any_of(files, is_page);
}

CoverKinds CoverageOptions::kinds_for(program::Reading reading) const {
  using enum CoverKind;
  CoverKinds chosen =
      kinds.value_or(!is_wanted()                       ? CoverKinds()
                     : reading == program::Reading::Sim ? CoverKinds{Line, Branch, Toggle, Cover, Group}
                     : lcov.empty()                     ? CoverKinds{Toggle, Cover}
                                                        : CoverKinds{Line, Branch, Toggle, Cover});
  chosen.add(Vacuity);
  return chosen;
}

void CoverageOptions::check() const {
  if (!lcov.empty() && kinds && !kinds->has_code())
    throw input_error("conflicting-options", "--lcov", "--coverage-kinds has neither line nor branch");
  if (!exclusions.empty()) Coverage().exclude(exclusions);
  std::vector<fs::path> results = files;
  results.insert(results.end(), {lcov, rank});
  for (const fs::path& path : results)
    if (!path.empty() && !fs::is_other(path)) const OutputFile trial(path);
}

Coverage Coverage::of(std::span<const std::pair<Point, uint32_t>> counted, const Sums& sums) {
  Coverage coverage;
  std::map<Point, size_t> numbers;
  std::vector<size_t> places;
  for (const auto& [point, counter] : counted) {
    const auto [known, is_new] = numbers.try_emplace(point, coverage.points.size());
    if (is_new) coverage.points.push_back(point);
    coverage.sums.counts.resize(coverage.points.size());
    coverage.sums.counts[places.emplace_back(known->second)] +=
        counter < sums.counts.size() ? sums.counts[counter] : 0;
  }
  Witnesses witnesses;
  for (const auto& [lane, counters] : sums.witnesses.lanes) {
    Bits& reached = witnesses.lanes[lane] = Bits(coverage.points.size());
    for (size_t i = 0; i < counted.size(); ++i)
      if (counters.bit(counted[i].second)) reached.set_bit(places[i], true);
  }
  coverage.sums.witnesses.add(witnesses);
  return coverage;
}

void Coverage::apply(const CoverageOptions& options) {
  is_counted = options.is_wanted();
  if (!options.exclusions.empty()) exclude(options.exclusions);
}

void Coverage::add_to(Totals& totals, size_t point) const {
  if (points[point].goal == 0 || points[point].kind == Point::Kind::Antecedent) return;
  Total& total = totals.at(program::index_of(kind_of(points[point])));
  ++total.points;
  total.covered += is_hole(point) ? 0 : 1;
}

Coverage::Totals Coverage::totals() const {
  Totals all{};
  for (size_t point = 0; point < points.size(); ++point) add_to(all, point);
  return all;
}

std::vector<Point> Coverage::vacuous() const {
  std::vector<Point> found;
  for (size_t i = 0; i < points.size(); ++i)
    if (points[i].kind == Point::Kind::Antecedent && is_hole(i)) found.push_back(points[i]);
  return found;
}

std::string full_name(const Point& point) {
  return point.name + (point.kind == Point::Kind::Rise   ? ":0->1"
                       : point.kind == Point::Kind::Fall ? ":1->0"
                                                         : "");
}

}  // namespace verilane
