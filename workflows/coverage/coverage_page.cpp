// The HTML page: totals, the holes, and then the source with each line's points beside it. It needs no
// script.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/text.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/endings.h"
#include "workflows/model/markup.h"

namespace verilane {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
  body { font: 15px/1.4 system-ui, sans-serif; margin: 2em; color: #1c1c1c; background: #fff; }
  nav a { margin-right: 1.2em; }
  table { border-collapse: collapse; font: 13px/1.5 ui-monospace, monospace; }
  td, th { padding: 0 .7em; vertical-align: top; text-align: left; }
  .totals td + td, .totals th + th { text-align: right; white-space: nowrap; }
  .source td:first-child { text-align: right; color: #555; }
  .source td:nth-child(2) { white-space: pre-wrap; }
  .source td:last-child { min-width: 24em; }
  summary { cursor: pointer; }
  code { user-select: all; overflow-wrap: anywhere; }
  .full { background: #e0f3e0; }
  .part { background: #fff2c6; }
  .none { background: #fbdcdc; }
  :target { outline: 2px solid #1c1c1c; }
</style>
)";

const char* shade(Coverage::Total total) {
  return total.points == 0               ? ""
         : total.covered == total.points ? " class=full"
         : total.covered > 0             ? " class=part"
                                         : " class=none";
}

class Page {
 public:
  Page(const Coverage& coverage, const ReplayCommand& replay) : coverage_(coverage), replay_(replay) {
    for (size_t i = 0; i < points_.size(); ++i) {
      const Point& point = points_[i];
      if (point.kind == Point::Kind::Antecedent) continue;
      const auto [file, line] = file_and_line(point.where);
      File& own = files_.try_emplace(file, File{files_.size()}).first->second;
      own.points[line].push_back(i);
      for (const uint32_t inner : parse_lines(point.lines)) own.blocks[inner].push_back(i);
      coverage.add_to(modules_[point.module], i);
      coverage.add_to(instances_[point.scope], i);
      if (point.kind == Point::Kind::Bin)
        coverage.add_to(items_[point.scope + '.' + point.name.substr(0, point.name.rfind('.'))], i);
    }
  }

  std::string write(const std::string& top) {
    html_ = fmt::format("{0}<title>Coverage of {1}</title>\n<h1>Coverage of {1}</h1>\n", kHead,
                        escape_markup(top));
    html_ +=
        "<nav><a href=#holes>Holes</a><a href=#modules>Modules</a><a href=#instances>Instances</a><a "
        "href=#source>Source</a></nav>\n<p>\n";
    add_totals("", {{"All", all_}});
    add_holes();
    html_ += "<h2 id=modules>By module</h2>\n";
    add_totals("Module", modules_);
    html_ +=
        "<h2 id=instances>By instance</h2>\n<p>Each has its own points, without those of the instances "
        "inside it.\n";
    add_totals("Instance", instances_);
    if (!items_.empty()) {
      html_ += "<h2>Coverpoints and crosses</h2>\n";
      add_totals("Name", items_);
    }
    html_ += "<h2 id=source>Source</h2>\n";
    for (const auto& [name, file] : files_) add_source(name, file);
    if (!lanes_.empty()) html_ += "<h2>Replays</h2>\n<table>\n";
    for (const uint64_t lane : lanes_)
      html_ += fmt::format("<tr id=lane{0}><td>lane&nbsp;{0}<td><code>{1}</code>\n", lane,
                           escape_markup(replay_(lane)));
    return html_ + (lanes_.empty() ? "" : "</table>\n");
  }

 private:
  using Points = std::vector<size_t>;
  using Rows = std::map<std::string, Coverage::Totals>;
  struct File {
    size_t number = 0;
    std::map<uint64_t, Points> points;  ///< By line.
    std::map<uint64_t, Points> blocks;  ///< Those that each line's statements are in.
  };

  [[nodiscard]] Coverage::Total total_of(const Points& points) const {
    const auto counts = [&](size_t i) { return points_[i].goal != 0; };
    const uint64_t all = std::ranges::count_if(points, counts);
    return {all - std::ranges::count_if(points, [&](size_t i) { return coverage_.is_hole(i); }), all};
  }

  /// Those with the most holes come first.
  void add_totals(std::string_view title, const Rows& rows) {
    std::multimap<uint64_t, std::string, std::greater<>> sorted;
    std::array<bool, kPointNames.size()> is_shown{};
    for (const auto& [name, totals] : rows)
      for (size_t kind = 0; kind < totals.size(); ++kind) is_shown.at(kind) |= totals.at(kind).points != 0;
    for (const auto& [name, totals] : rows) {
      std::string row = "<tr><td>" + escape_markup(name);
      uint64_t holes = 0;
      for (size_t kind = 0; kind < totals.size(); ++kind) {
        const auto [covered, points] = totals.at(kind);
        holes += points - covered;
        if (is_shown.at(kind))
          row += points == 0 ? "<td>"
                             : fmt::format("<td{}>{} of {} ({}%)", shade(totals.at(kind)), covered, points,
                                           100 * covered / points);
      }
      sorted.emplace(holes, row + '\n');
    }
    html_ += fmt::format("<table class=totals>\n<tr><th>{}", title);
    for (size_t kind = 0; kind < is_shown.size(); ++kind)
      html_ += is_shown.at(kind) ? fmt::format("<th>{}", kPointNames.at(kind)) : "";
    html_ += '\n';
    for (const auto& [holes, row] : sorted) html_ += row;
    html_ += "</table>\n";
  }

  /// A row for each line that has any, with what the source asks for before what it merely does.
  void add_holes() {
    constexpr size_t kMostNamed = 6;
    html_ += "<h2 id=holes>Holes</h2>\n";
    using enum CoverKind;
    bool has_any = false;
    for (const CoverKind kind : {Group, Cover, Line, Branch, Toggle}) {
      const auto [covered, points] = all_.at(program::index_of(kind));
      if (covered == points) continue;
      html_ += fmt::format("<details{}><summary>{} of the {}</summary><table>\n",
                           std::exchange(has_any, true) ? "" : " open", points - covered,
                           kPointNames.at(program::index_of(kind)));
      for (const auto& [name, file] : files_)
        for (auto [line, holes] : file.points) {
          std::erase_if(holes,
                        [&](size_t i) { return kind_of(points_[i]) != kind || !coverage_.is_hole(i); });
          if (holes.empty()) continue;
          html_ += fmt::format("<tr><td><a href=#f{}l{}>{}:{}</a><td>", file.number, line,
                               escape_markup(name), line);
          for (const size_t i : std::span(holes).first(std::min(holes.size(), kMostNamed)))
            html_ += name_of(i) + "<br>";
          html_ += holes.size() > kMostNamed ? fmt::format("and {} more\n", holes.size() - kMostNamed) : "\n";
        }
      html_ += "</table></details>\n";
    }
    if (!has_any) html_ += "<p>Every point is covered.\n";
  }

  [[nodiscard]] std::string name_of(size_t i) const {
    const Point& point = points_[i];
    return escape_markup(point.is_code() ? fmt::format("{} in {}", point.name, point.scope)
                                         : point.scope + '.' + full_name(point));
  }

  void add_line(const File& file, uint64_t number, std::string_view text) {
    const auto on_line = [&](const std::map<uint64_t, Points>& all) {
      return all.contains(number) ? all.at(number) : Points();
    };
    Points points = on_line(file.points);
    const Coverage::Total total = total_of(points);
    html_ += fmt::format(
        "<tr{}{}><td>{}<td>{}<td>", points.empty() ? "" : fmt::format(" id=f{}l{}", file.number, number),
        shade(points.empty() ? total_of(on_line(file.blocks)) : total), number, escape_markup(text));
    if (!points.empty())
      html_ += fmt::format("<details><summary>{} of {} hit</summary>", total.covered, total.points);
    std::stable_partition(points.begin(), points.end(), [&](size_t i) { return coverage_.is_hole(i); });
    for (const size_t i : points) {
      html_ += fmt::format("{} &times; {}", coverage_.sums.counts[i], name_of(i));
      if (points_[i].goal > 1) html_ += fmt::format(" (needs {})", points_[i].goal);
      if (const std::optional<uint64_t> lane = coverage_.sums.witnesses.first_to_reach(i))
        html_ += fmt::format(" <a href=#lane{0}>lane&nbsp;{0}</a>", *lanes_.insert(*lane).first);
      html_ += "<br>";
    }
    html_ += points.empty() ? "\n" : "</details>\n";
  }

  /// A compiled design may have travelled without its source, in which case only the lines with points show.
  void add_source(const std::string& name, const File& file) {
    html_ +=
        fmt::format("<h3>{}</h3>\n<table class=source>\n", escape_markup(name.empty() ? "Elsewhere" : name));
    uint64_t lines = 0;
    if (std::error_code ignored; fs::is_regular_file(name, ignored)) {
      const std::string source = read_file(name);
      for (const std::string_view line : split(source, '\n')) add_line(file, ++lines, line);
    }
    for (const auto& [number, points] : file.points)
      if (number == 0 || number > lines) add_line(file, number, "");
    html_ += "</table>\n";
  }

  const Coverage& coverage_;
  const std::vector<Point>& points_ = coverage_.points;
  const Coverage::Totals all_ = coverage_.totals();
  const ReplayCommand& replay_;
  std::map<std::string, File> files_;
  Rows modules_;
  Rows instances_;
  Rows items_;
  std::set<uint64_t> lanes_;
  std::string html_;
};

}  // namespace

std::string coverage_page(const Coverage& coverage, const std::string& top, const ReplayCommand& replay) {
  return Page(coverage, replay).write(top);
}

}  // namespace verilane
