// What `run`, `sim` and `merge` say and write about coverage.
#include <fmt/format.h>

#include "cli/command_line.h"
#include "cli/commands.h"

namespace verilane::cli {

std::string coverage_summary(const Coverage& coverage, bool is_whole_job) {
  constexpr size_t kMostNamed = 20;
  const Coverage::Totals totals = coverage.totals();
  const auto has = [&](size_t kind) { return totals.at(kind).points != 0; };
  std::vector<std::string> shares;
  for (size_t kind = 0; kind < totals.size(); ++kind)
    if (has(kind) ||
        (kind == program::index_of(CoverKind::Cover) && has(program::index_of(CoverKind::Toggle))))
      shares.push_back(
          fmt::format("{} of {} {}", totals.at(kind).covered, totals.at(kind).points, kPointNames.at(kind)));
  if (shares.empty()) shares.emplace_back("no points");
  std::string text = coverage.is_counted ? fmt::format("coverage: {}\n", fmt::join(shares, ", ")) : "";
  for (const std::string& where : coverage.idle_exclusions)
    text += fmt::format("  the exclusion at {} matches no point\n", where);

  const std::vector<Point> vacuous = coverage.vacuous();
  if (vacuous.empty() || !is_whole_job) return text;
  text += fmt::format("vacuous: {} whose antecedent never held\n", counted(vacuous.size(), "assertion"));
  for (const Point& point : std::span(vacuous).first(std::min(vacuous.size(), kMostNamed)))
    text += fmt::format("  {}.{} at {}\n", point.scope, point.name, point.where);
  return text + (vacuous.size() > kMostNamed
                     ? fmt::format("  and {} more, which --report lists\n", vacuous.size() - kMostNamed)
                     : "");
}

void save_coverage(const Coverage& coverage, const CoverageOptions& options, const std::string& top,
                   std::span<const std::string> words) {
  write_coverage(coverage, options, top, [&](uint64_t lane) {
    std::vector<std::string> more = {"--lane", std::to_string(lane), "--vcd",
                                     fmt::format("lane{}.vcd", lane)};
    if (words[0] == "run") more.emplace_back("--no-rows");
    return replay_command(words, more);
  });
}

}  // namespace verilane::cli
