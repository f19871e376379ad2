#include "sim/formats/csv_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/formats/csv_text.h"
#include "sim/stimulus/value_text.h"
#include "support/byte_order_mark.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace verilane {
namespace {

using Role = CsvColumn::Role;

constexpr uint64_t kLinesSearched = 100;

std::optional<Role> index_role(std::string_view name) {
  const std::string lower = to_lower(name);
  if (lower == "lane") return Role::Lane;
  if (lower == "cycle") return Role::Cycle;
  return std::nullopt;
}

/// One line, split at one separator, as it would do for a header.
struct Candidate {
  CsvHeader header;
  std::vector<std::string_view> cells;
  size_t known = 0;   ///< The cells that name a port, the lane or the cycle.
  size_t values = 0;  ///< Those that hold a value.
  size_t filled = 0;

  [[nodiscard]] bool is_data() const { return known == 0 && values > 0 && values == filled; }
};

Candidate best_split(std::string_view line, const StimulusTarget& target) {
  std::optional<Candidate> best;
  for (const char separator : {',', ';', '\t', '|'}) {
    Candidate candidate{.header = {.separator = separator}};
    split_cells(line, separator, candidate.cells);
    for (const std::string_view cell : candidate.cells) {
      if (cell.empty()) continue;
      ++candidate.filled;
      if (is_value(cell)) ++candidate.values;
      if (index_role(cell) || find_port(target, cell_text(cell))) ++candidate.known;
    }
    if (!best ||
        std::pair(candidate.known, candidate.cells.size()) > std::pair(best->known, best->cells.size()))
      best = std::move(candidate);
  }
  return *best;
}

/// Of the lines above the first row of values, the one that names most ports. If none names any, the last
/// of them, so that its names are the ones reported as unknown.
Candidate find_header(std::string_view text, const std::string& file, const StimulusTarget& target) {
  std::optional<Candidate> best;
  uint64_t first_data = 1;
  for (uint64_t line = 1; line <= kLinesSearched && !text.empty(); ++line) {
    Candidate candidate = best_split(take_line(text), target);
    if (candidate.is_data()) {
      first_data = line;
      break;
    }
    if (candidate.filled == 0 || (best && best->known > 0 && candidate.known <= best->known)) continue;
    candidate.header.line = line;
    candidate.header.rest = text;
    best = std::move(candidate);
  }
  if (!best)
    throw input_error("bad-csv", fmt::format("{}:{}", file, first_data), "there is no header",
                      "begin with a line of input names");
  return *best;
}

/// An input called `lane` or `cycle` takes the column of that name, or the second one if there are two.
CsvColumn column_for(std::span<const std::string_view> cells, const StimulusTarget& target,
                     const std::string& where) {
  const std::string name = cell_text(cells.front());
  if (name.empty()) return {};
  const std::optional<Port> port = find_port(target, name);
  if (port && port->kind == Port::Kind::Clock) return {Role::Clock, 0, target.clocks[port->index].name};
  if (const std::optional<Role> role = index_role(name)) {
    const bool names_input = port && port->kind == Port::Kind::Input &&
                             (target.inputs[port->index].name == name || name != to_lower(name));
    if (!names_input || std::ranges::count(cells, name) > 1) return {*role, 0, to_lower(name)};
  }
  const size_t input = require_input(target, name, where);
  return {Role::Input, input, target.inputs[input].name};
}

}  // namespace

CsvHeader read_csv_header(std::string_view text, const std::string& file, const StimulusTarget& target) {
  constexpr size_t kBytesChecked = 256;
  text = without_byte_order_mark(text);
  if (text.substr(0, kBytesChecked).find('\0') != std::string_view::npos)
    throw input_error("bad-csv", file + ":1", "this is not UTF-8 text",
                      "save it as 'CSV UTF-8'; other formats are known by the endings .npy, .npz and .vcd");

  Candidate found = find_header(text, file, target);
  while (found.cells.back().empty()) found.cells.pop_back();
  const std::string where = fmt::format("{}:{}", file, found.header.line);
  std::set<std::pair<Role, std::string>> seen;
  for (size_t i = 0; i < found.cells.size(); ++i) {
    CsvColumn column = column_for(std::span(found.cells).subspan(i), target, where);
    if (column.role != Role::Unnamed && !seen.emplace(column.role, column.name).second)
      throw input_error("duplicate-port", where, fmt::format("there are two columns for '{}'", column.name));
    found.header.columns.push_back(std::move(column));
  }
  return found.header;
}

}  // namespace verilane
