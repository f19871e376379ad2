// The files for other programs: Verilator's format, lcov's, and the ranked lanes.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "sim/formats/csv_text.h"
#include "support/diagnostic.h"
#include "support/text.h"
#include "workflows/coverage/coverage.h"
#include "workflows/model/endings.h"

namespace verilane {
namespace {

constexpr std::string_view kDataHead = "# SystemC::Coverage-";
/// For each Point::Kind that the format has.
constexpr auto kDataTypes =
    std::to_array<std::string_view>({"toggle", "toggle", "user", "line", "branch", "covergroup"});

/// Control characters separate the fields, and a quote ends them.
std::string data_field(std::string_view key, std::string_view value) {
  std::string text = fmt::format("\x01{}\x02", key);
  for (const char c : value)
    text += static_cast<unsigned char>(c) < ' ' || c == '\'' || c == '%' ? fmt::format("%{:02X}", int{c})
                                                                         : std::string(1, c);
  return text;
}

std::string coverage_data(const Coverage& coverage) {
  std::string text = fmt::format("{}3\n", kDataHead);
  for (size_t i = 0; i < coverage.points.size(); ++i) {
    const Point& point = coverage.points[i];
    if (point.kind == Point::Kind::Antecedent) continue;
    const auto [file, line] = file_and_line(point.where);
    const std::string_view type = kDataTypes.at(program::index_of(point.kind));
    text += "C '" + data_field("f", file) + data_field("l", std::to_string(line)) +
            data_field("n", std::to_string(point.column)) + data_field("t", type) +
            data_field("page", fmt::format("v_{}/{}", type, point.module)) +
            data_field("o", full_name(point)) + (point.lines.empty() ? "" : data_field("S", point.lines)) +
            (point.goal == 1 ? "" : data_field("s", std::to_string(point.goal))) +
            data_field("h", point.scope) + fmt::format("' {}\n", coverage.sums.counts[i]);
  }
  return text;
}

/// A type that only Verilator has, such as an expression's, becomes a cover point.
Point point_in(std::string_view key) {
  std::map<std::string_view, std::string> fields;
  for (const std::string_view field : split(key, '\x01')) {
    const std::vector<std::string_view> parts = split(field, '\x02');
    std::string& value = fields[parts.front()];
    for (std::string_view rest = parts.back(); !rest.empty();) {
      const std::optional<Bits> code =
          rest.starts_with('%') && rest.size() > 2 ? Bits::from_hex(8, rest.substr(1, 2)) : std::nullopt;
      value += code ? static_cast<char>(code->low_word()) : rest[0];
      rest.remove_prefix(code ? 3 : 1);
    }
  }
  const std::string& page = fields["page"];
  const auto* type = std::ranges::find_if(
      kDataTypes, [&](std::string_view name) { return page.starts_with(fmt::format("v_{}/", name)); });
  Point point{.kind = type == kDataTypes.end() ? Point::Kind::Cover
                                               : static_cast<Point::Kind>(type - kDataTypes.begin()),
              .name = fields["o"],
              .scope = fields["h"],
              .module = page.substr(page.find('/') + 1),
              .where = fields["f"].empty() ? "" : fields["f"] + ':' + fields["l"],
              .column = static_cast<uint32_t>(parse_decimal(fields["n"]).value_or(0)),
              .lines = fields["S"],
              .goal = parse_decimal(fields["s"]).value_or(1)};
  if (point.is_toggle() && point.name.ends_with(":1->0")) point.kind = Point::Kind::Fall;
  if (point.is_toggle() && (point.kind == Point::Kind::Fall || point.name.ends_with(":0->1")))
    point.name.resize(point.name.size() - 5);
  return point;
}

/// The instances of a point add up. A line that several blocks share has the count of the busiest.
std::string lcov_text(const Coverage& coverage) {
  using Place = std::tuple<uint64_t, uint32_t, std::string>;
  struct Block {
    uint64_t count = 0;
    bool is_arm = false;
    std::vector<uint32_t> lines;
  };
  std::map<std::string, std::map<Place, Block>> files;
  for (size_t i = 0; i < coverage.points.size(); ++i) {
    const Point& point = coverage.points[i];
    if (!point.is_code()) continue;
    const auto [file, line] = file_and_line(point.where);
    Block& block = files[file][{line, point.column, point.name}];
    block.count += coverage.sums.counts[i];
    block.is_arm = point.is_arm();
    std::ranges::copy(parse_lines(point.lines), std::back_inserter(block.lines));
  }
  std::string text;
  for (const auto& [file, blocks] : files) {
    std::map<uint64_t, uint64_t> lines;
    std::map<uint64_t, uint64_t> choices;  // The counts of all the arms on a line.
    std::map<uint64_t, uint32_t> arms;
    Coverage::Total branches;
    text += fmt::format("TN:\nSF:{}\n", file);
    for (const auto& [place, block] : blocks) {
      for (const uint32_t line : block.lines) lines[line] = std::max(lines[line], block.count);
      if (!block.is_arm) continue;
      const uint64_t line = std::get<0>(place);
      choices[line] += block.count;
      text += fmt::format("BRDA:{},0,{},{}\n", line, arms[line]++, block.count);
      branches = {branches.covered + (block.count != 0 ? 1 : 0), branches.points + 1};
    }
    for (const auto& [line, count] : choices)
      if (lines[line] == 0) lines[line] = count;
    text += fmt::format("BRF:{}\nBRH:{}\n", branches.points, branches.covered);
    for (const auto& [line, count] : lines) text += fmt::format("DA:{},{}\n", line, count);
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", lines.size(),
                        std::ranges::count_if(lines, [](const auto& line) { return line.second != 0; }));
  }
  return text;
}

/// Takes the witness that adds most, again and again, and then leaves out those that later ones made
/// needless.
std::string ranking(const Coverage& coverage, const ReplayCommand& replay) {
  Bits wanted(coverage.points.size());
  for (size_t i = 0; i < wanted.width(); ++i)
    wanted.set_bit(i, coverage.sums.counts[i] != 0 && coverage.points[i].kind != Point::Kind::Antecedent);
  const std::map<uint64_t, Bits>& lanes = coverage.sums.witnesses.lanes;
  std::vector<uint64_t> chosen;
  for (Bits left = wanted; !left.is_zero(); left = left & ~lanes.at(chosen.back())) {
    const auto gain = [&](const auto& lane) { return (lane.second & left).count_ones(); };
    const auto best = std::ranges::max_element(lanes, {}, gain);
    if (best == lanes.end() || gain(*best) == 0)
      throw input_error("conflicting-options", "--rank",
                        "these results do not say which lanes reached the points",
                        "give --rank to the run itself, or merge its shards");
    chosen.push_back(best->first);
  }
  for (size_t i = chosen.size(); i-- > 0;) {
    Bits left = wanted;
    for (const uint64_t other : chosen) left = other == chosen[i] ? left : left & ~lanes.at(other);
    if (left.is_zero()) chosen.erase(chosen.begin() + static_cast<ptrdiff_t>(i));
  }
  std::string text = "lane,added,reached,command\n";
  for (Bits reached(wanted.width()); const uint64_t lane : chosen) {
    const size_t before = std::exchange(reached, reached | (lanes.at(lane) & wanted)).count_ones();
    text += fmt::format("{},{},{},{}\n", lane, reached.count_ones() - before, reached.count_ones(),
                        name_cell(replay(lane)));
  }
  return text;
}

}  // namespace

void write_coverage(const Coverage& coverage, const CoverageOptions& options, const std::string& top,
                    const ReplayCommand& replay) {
  if (!options.rank.empty()) write_file(options.rank, ranking(coverage, replay));
  if (!options.lcov.empty()) write_file(options.lcov, lcov_text(coverage));
  for (const fs::path& path : options.files)
    write_file(path, CoverageOptions::is_page(path) ? coverage_page(coverage, top, replay)
                                                    : coverage_data(coverage));
}

bool is_coverage_data(const fs::path& path) {
  std::string head(kDataHead.size() + 3, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return without_byte_order_mark(head).starts_with(kDataHead);
}

Coverage read_coverage_data(std::span<const std::string> paths) {
  std::vector<std::pair<Point, uint32_t>> points;
  Sums sums;
  for (const std::string& path : paths) {
    const std::string text = read_file(path);
    std::string_view rest = without_byte_order_mark(text);
    for (size_t number = 1; !rest.empty(); ++number) {
      const std::string_view line = trim(take_line(rest));
      if (line.empty() || line.starts_with('#')) continue;
      const size_t end = line.rfind('\'');
      const std::optional<uint64_t> count =
          line.starts_with("C '") && end > 2 ? parse_decimal(trim(line.substr(end + 1))) : std::nullopt;
      if (!count)
        throw input_error("bad-coverage", fmt::format("{}:{}", path, number),
                          "this is no point with its count");
      points.emplace_back(point_in(line.substr(3, end - 3)), sums.counts.size());
      sums.counts.push_back(*count);
    }
  }
  Coverage coverage = Coverage::of(points, sums);
  coverage.is_counted = true;
  return coverage;
}

}  // namespace verilane
