#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/text.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/markup.h"

namespace verilane {
namespace {

using Kind = CoverPoint::Kind;
using Points = std::vector<const CoverPoint*>;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
  body { font: 15px/1.4 system-ui, sans-serif; margin: 2em; color: #1c1c1c; background: #fff; }
  table { border-collapse: collapse; font: 13px/1.5 ui-monospace, monospace; }
  td { padding: 0 .7em; vertical-align: top; }
  td:first-child { text-align: right; color: #666; }
  td:nth-child(2) { white-space: pre-wrap; }
  td:last-child { min-width: 24em; }
  summary { cursor: pointer; }
  .full { background: #e0f3e0; }
  .part { background: #fff2c6; }
  .none { background: #fbdcdc; }
</style>
)";

std::string bit_name(const CoverPoint& point, std::string_view name) {
  if (point.kind == Kind::Cover) return std::string(name);
  return fmt::format("{}{}:{}", name, point.bit ? fmt::format("[{}]", *point.bit) : "",
                     point.kind == Kind::Rise ? "0->1" : "1->0");
}

/// Control characters separate the fields, and a quote ends them.
std::string data_field(std::string_view key, std::string_view value) {
  std::string text = fmt::format("\x01{}\x02", key);
  for (const char c : value)
    text += static_cast<unsigned char>(c) < ' ' || c == '\'' || c == '%' ? fmt::format("%{:02X}", int{c})
                                                                         : std::string(1, c);
  return text;
}

size_t count_hit(const Points& points) {
  return std::ranges::count_if(points, [](const CoverPoint* point) { return point->count > 0; });
}

std::string source_row(const std::string& number, std::string_view text, Points points) {
  const size_t hit = count_hit(points);
  std::string row = fmt::format("<tr{}><td>{}<td>{}<td>",
                                points.empty()         ? ""
                                : hit == points.size() ? " class=full"
                                : hit > 0              ? " class=part"
                                                       : " class=none",
                                number, escape_markup(text));
  if (points.empty()) return row + '\n';
  row += fmt::format("<details><summary>{} of {} hit</summary>", hit, points.size());
  std::stable_partition(points.begin(), points.end(),
                        [](const CoverPoint* point) { return point->count == 0; });
  for (const CoverPoint* point : points)
    row += fmt::format("{} &times; {}<br>", point->count, escape_markup(bit_name(*point, point->name)));
  return row + "</details>\n";
}

/// A compiled design may have travelled without its source, in which case only the lines with points show.
std::string file_section(const std::string& file, std::map<uint64_t, Points> lines) {
  std::string html = fmt::format("<h2>{}</h2>\n<table>\n", escape_markup(file.empty() ? "Elsewhere" : file));
  if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
    const std::string source = read_file(file);
    uint64_t number = 0;
    for (const std::string_view line : split(source, '\n')) {
      const auto here = lines.extract(++number);
      html += source_row(std::to_string(number), line, here ? here.mapped() : Points());
    }
  }
  for (const auto& [number, points] : lines) html += source_row(std::to_string(number), "", points);
  return html + "</table>\n";
}

std::string coverage_data(std::span<const CoverPoint> points, const std::string& top) {
  std::string text = "# SystemC::Coverage-3\n";
  for (const CoverPoint& point : points) {
    const auto [file, line] = file_and_line(point.where);
    const std::string_view type = point.kind == Kind::Cover ? "user" : "toggle";
    const std::string path = top + "." + point.name;
    const size_t dot = top.size() + point.scope_length;
    text += "C '" + data_field("f", file) + data_field("l", std::to_string(line)) + data_field("n", "0") +
            data_field("t", type) + data_field("page", fmt::format("v_{}/{}", type, top)) +
            data_field("o", bit_name(point, path.substr(dot + 1))) + data_field("h", path.substr(0, dot)) +
            fmt::format("' {}\n", point.count);
  }
  return text;
}

std::string coverage_page(std::span<const CoverPoint> points, const std::string& top) {
  std::map<std::string, std::map<uint64_t, Points>> files;
  Points toggles;
  Points covers;
  for (const CoverPoint& point : points) {
    const auto [file, line] = file_and_line(point.where);
    files[file][line].push_back(&point);
    (point.kind == Kind::Cover ? covers : toggles).push_back(&point);
  }
  std::string html = fmt::format(
      "{0}<title>Coverage of {1}</title>\n<h1>Coverage of {1}</h1>\n"
      "<p>{2} of {3} toggles and {4} of {5} cover points were hit. A signal is shown at the line that drives "
      "it.\n",
      kHead, escape_markup(top), count_hit(toggles), toggles.size(), count_hit(covers), covers.size());
  for (const auto& [file, lines] : files) html += file_section(file, lines);
  return html;
}

}  // namespace

void write_coverage(const fs::path& path, std::span<const CoverPoint> points, const std::string& top) {
  const bool is_page = to_lower(path.extension().string()) == ".html";
  write_file(path, is_page ? coverage_page(points, top) : coverage_data(points, top));
}

}  // namespace verilane
