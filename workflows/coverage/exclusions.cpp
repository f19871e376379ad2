// An exclusion file has the `coverage_off` and `coverage_on` lines of Verilator's control files, with a few
// more options. The last line that matches a point decides.
#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "sim/formats/csv_text.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/text.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/endings.h"

namespace verilane {
namespace {

struct Exclusion {
  std::string where;
  bool is_off = true;
  std::map<std::string, std::string> patterns;  ///< By option.
  uint64_t first_line = 0;
  uint64_t last_line = UINT64_MAX;

  [[nodiscard]] bool matches(const Point& point) const {
    if (point.kind == Point::Kind::Antecedent) return false;
    const auto [file, line] = file_and_line(point.where);
    const auto fits = [&](const char* option, std::string_view text) {
      return !patterns.contains(option) || matches_pattern(patterns.at(option), text);
    };
    return line >= first_line && line <= last_line &&
           (fits("-file", file) || fits("-file", fs::path(file).filename().string()) ||
            fits("-file", "./" + std::string(file))) &&
           fits("-module", point.module) && fits("-scope", point.scope) &&
           (fits("-name", point.name) ||
            (point.is_toggle() && fits("-name", point.name.substr(0, point.name.find('['))))) &&
           fits("-kind", split(kCoverKindNames, ',').at(program::index_of(kind_of(point))));
  }
};

Error exclusion_error(const std::string& where, const std::string& message) {
  return input_error("bad-exclusion", where, message,
                     R"(write lines such as: coverage_off -file "fifo.sv" -lines 10-20)"
                     "; or use -module, -scope, -name and -kind");
}

/// Verilator's manual writes `-lines 3 - 5`.
std::string with_ranges_joined(std::string_view line) {
  std::string text(line);
  for (size_t at = 0; (at = text.find(" - ", at)) != std::string::npos; ++at)
    if (std::ranges::count(std::string_view(text).substr(0, at), '"') % 2 == 0) text.replace(at, 3, "-");
  return text;
}

Exclusion parse_exclusion(std::istringstream& words, const std::string& where) {
  Exclusion exclusion{where};
  for (std::string option, value; words >> option;) {
    option = to_lower(option.substr(option.starts_with("--") ? 1 : 0));
    if (!(words >> std::quoted(value)))
      throw exclusion_error(where, fmt::format("{} lacks its value", excerpt(option)));
    if (option == "-kind") value = to_lower(value);
    if (option == "-lines") {
      const std::vector<std::string_view> ends = split(value, '-');
      exclusion.first_line = parse_decimal(ends.front()).value_or(1);
      exclusion.last_line = parse_decimal(ends.back()).value_or(0);
      if (ends.size() > 2 || !parse_decimal(ends.front()) || exclusion.last_line < exclusion.first_line)
        throw exclusion_error(where, fmt::format("{} is no range of lines", excerpt(value)));
    } else if (option == "-kind" && std::ranges::count(split(kCoverKindNames, ','), value) == 0) {
      throw exclusion_error(where, fmt::format("{} is none of {}", excerpt(value), kCoverKindNames));
    } else if (std::ranges::count(
                   std::array<std::string_view, 5>{"-file", "-module", "-scope", "-name", "-kind"}, option) !=
               0) {
      exclusion.patterns[option] = value;
    } else {
      throw exclusion_error(where, fmt::format("{} is no option here", excerpt(option)));
    }
  }
  return exclusion;
}

/// Its lines stay where they were.
std::string without_comments(std::string text) {
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    is_quoted = text[at] == '"' ? !is_quoted : is_quoted && text[at] != '\n';
    const bool is_block =
        text.compare(at, 2, "/*") == 0 && (at == 0 || std::isalnum(text[at - 1] & 255) == 0);
    if (is_quoted || (!is_block && text[at] != '#' && text.compare(at, 2, "//") != 0)) continue;
    size_t end = std::min(is_block ? text.find("*/", at + 2) : text.find_first_of("\r\n", at), text.size());
    for (end = std::min(end + (is_block ? 2 : 0), text.size()); at < end; ++at)
      if (text[at] != '\n' && text[at] != '\r') text[at] = ' ';
    --at;
  }
  return text;
}

std::vector<Exclusion> read_exclusions(const fs::path& path) {
  const std::string text = without_comments(read_file(path));
  if (text.find('\0') != std::string::npos)
    throw input_error("bad-exclusion", path, "this file is binary, or text in UTF-16", "save it as UTF-8");
  std::vector<std::pair<size_t, std::string>> commands;  // The options of one may go on in the next lines.
  std::string_view rest = without_byte_order_mark(text);
  for (size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.empty()) continue;
    if (commands.empty() || (line[0] != '-' && line[0] != '"')) commands.emplace_back(number, "");
    commands.back().second += fmt::format("{} ", line);
  }
  std::vector<Exclusion> exclusions;
  bool is_verilators = false;  // Then the other commands are for Verilator alone.
  for (const auto& [line, whole] : commands) {
    const std::string where = fmt::format("{}:{}", path.string(), line);
    std::istringstream words(with_ranges_joined(whole));
    std::string command;
    words >> command;
    command = to_lower(command);
    if (command == "`verilator_config") {
      is_verilators = true;
    } else if (command == "coverage_off" || command == "coverage_on") {
      exclusions.push_back(parse_exclusion(words, where));
      exclusions.back().is_off = command == "coverage_off";
    } else if (!is_verilators || command.starts_with("coverage") || command.starts_with('`')) {
      throw exclusion_error(where,
                            fmt::format("{} is neither coverage_off nor coverage_on", excerpt(command)));
    }
  }
  return exclusions;
}

}  // namespace

void Coverage::exclude(const fs::path& path) {
  const std::vector<Exclusion> exclusions = read_exclusions(path);
  std::vector<std::pair<Point, uint32_t>> kept;
  for (const Exclusion& exclusion : exclusions)
    if (std::ranges::none_of(points, [&](const Point& point) { return exclusion.matches(point); }))
      idle_exclusions.push_back(exclusion.where);
  for (uint32_t i = 0; i < points.size(); ++i) {
    bool is_off = false;
    for (const Exclusion& exclusion : exclusions)
      if (exclusion.matches(points[i])) is_off = exclusion.is_off;
    if (!is_off) kept.emplace_back(std::move(points[i]), i);
  }
  Coverage rest = of(kept, sums);
  points = std::move(rest.points);
  sums = std::move(rest.sums);
}

}  // namespace verilane
