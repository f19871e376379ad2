#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/formats/csv_text.h"
#include "sim/formats/phase_readers.h"
#include "sim/stimulus/change_log.h"
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_target.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/file_blocks.h"
#include "support/text.h"

namespace verilane {
namespace {

struct CsvColumn {
  enum class Role { Input, Clock, Lane, Cycle, RowNumber, Unnamed };
  Role role = Role::Unnamed;
  size_t input = 0;
  std::string name;
};

struct CsvHeader {
  char separator = ',';
  std::vector<CsvColumn> columns;  ///< The last one has a name.
  uint64_t line = 0;               ///< From 1.
  std::string_view rest;           ///< The text after that line.
};

using Role = CsvColumn::Role;

constexpr uint64_t kLinesSearched = 100;
constexpr std::string_view kSeparators = ",;\t|";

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
  [[nodiscard]] bool is_all_known() const { return known > 0 && known == filled; }
};

Candidate best_split(std::string_view line, const StimulusTarget& target, std::string_view separators) {
  std::optional<Candidate> best;
  for (const char separator : separators) {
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

/// `numpy.savetxt` puts `# ` before its header, and by default spaces between cells.
std::optional<Candidate> numpy_header(std::string_view line, const StimulusTarget& target) {
  if (line.starts_with("# ")) line.remove_prefix(2);
  for (const std::string_view separators : {kSeparators, std::string_view(" ")})
    if (Candidate candidate = best_split(line, target, separators); candidate.is_all_known())
      return candidate;
  return std::nullopt;
}

/// Of the lines above the first row of values, the one that names most ports. If none names any, the last
/// of them, so that its names are the ones reported as unknown.
Candidate find_header(std::string_view text, const std::string& file, const StimulusTarget& target) {
  std::optional<Candidate> best;
  std::optional<Candidate> from_numpy;
  uint64_t first_data = 1;
  for (uint64_t line = 1; line <= kLinesSearched && !text.empty(); ++line) {
    const std::string_view cells = take_line(text);
    Candidate candidate = best_split(cells, target, kSeparators);
    if (candidate.is_data() || (from_numpy && best_split(cells, target, " ").is_data())) {
      first_data = line;
      break;
    }
    if (std::optional<Candidate> named = numpy_header(cells, target)) {
      from_numpy = std::move(named);
      from_numpy->header.line = line;
      from_numpy->header.rest = text;
    }
    if (candidate.filled == 0 || (best && best->known > 0 && candidate.known <= best->known)) continue;
    candidate.header.line = line;
    candidate.header.rest = text;
    best = std::move(candidate);
  }
  if (!best)
    throw input_error("bad-csv", fmt::format("{}:{}", file, first_data), "there is no header",
                      "begin with a line of input names; numpy.savetxt takes it as header=");
  return from_numpy && !best->is_all_known() && from_numpy->known >= best->known ? *from_numpy : *best;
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

/// Finds the header below any title lines, and what each of its columns stands for.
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
    const bool is_index = i == 0 && (found.cells[0].empty() || found.cells[0] == "Unnamed: 0");  // Of pandas.
    CsvColumn column =
        is_index ? CsvColumn{Role::RowNumber} : column_for(std::span(found.cells).subspan(i), target, where);
    if (column.role != Role::Unnamed && !seen.emplace(column.role, column.name).second)
      throw input_error("duplicate-port", where, fmt::format("there are two columns for '{}'", column.name));
    found.header.columns.push_back(std::move(column));
  }
  return found.header;
}

using Role = CsvColumn::Role;

/// `#` needs its space, or a row that begins with a spreadsheet's `#N/A` would vanish.
bool is_comment(std::string_view cell) { return cell.starts_with("# ") || cell.starts_with("//"); }

class CsvReader {
 public:
  CsvReader(std::string_view text, std::string file, const StimulusTarget& target)
      : target_(target),
        file_(std::move(file)),
        header_(read_csv_header(text, file_, target)),
        line_(header_.line),
        lane_column_(position_of(Role::Lane)),
        cycle_column_(position_of(Role::Cycle)),
        clock_levels_(header_.columns.size()) {
    for (const Signal& input : target.inputs) logs_.emplace_back(input.width);
  }

  Phase read(const PhaseStart& start) {
    for (std::string_view text = header_.rest; !text.empty();) {
      ++line_;
      split_cells(take_line(text), header_.separator, cells_);
      if (!std::ranges::all_of(cells_, &std::string_view::empty) && !is_comment(cells_[0])) read_row();
    }
    Phase phase{.columns = std::vector<ColumnPtr>(target_.inputs.size())};
    if (lane_ends_.empty()) return phase;
    check_numbering(start);
    phase.rows = std::ranges::max(lane_ends_);
    if (lane_column_) phase.lanes = lane_ends_.size();
    for (const auto& [role, input, name] : header_.columns)
      if (role == Role::Input)
        phase.columns[input] =
            std::move(logs_[input]).finish(lane_ends_.size(), phase.rows, start.kept[input]);
    return phase;
  }

 private:
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file_, line_); }

  [[nodiscard]] std::optional<size_t> position_of(Role role) const {
    for (size_t i = 0; i < header_.columns.size(); ++i)
      if (header_.columns[i].role == role) return i;
    return std::nullopt;
  }

  void read_row() {
    const size_t columns = header_.columns.size();
    while (cells_.size() > columns && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() != columns)
      throw input_error(
          "bad-csv", where(),
          fmt::format("the header has {} columns, but this row has {}", columns, cells_.size()));
    const uint64_t lane = read_lane();
    const uint64_t cycle = read_cycle(lane);
    for (size_t i = 0; i < columns; ++i) {
      if (cells_[i].empty()) continue;
      const CsvColumn& column = header_.columns[i];
      if (column.role == Role::Input) read_value(cells_[i], column.input, lane, cycle);
      if (column.role == Role::Clock) read_clock(i);
      // Rows that were filtered or sorted keep their numbers, which may or may not be meant as cycles.
      const bool is_stray =
          column.role == Role::RowNumber && !cycle_column_ && parse_decimal(cells_[i]) != rows_read_;
      if (column.role == Role::Unnamed || is_stray)
        throw input_error("bad-csv", where(), fmt::format("column {} has a value but no name", i + 1),
                          "name or remove it; pandas adds such a column unless given index=False");
    }
    ++rows_read_;
  }

  [[nodiscard]] uint64_t read_number(size_t column, uint64_t limit) const {
    const std::string& name = header_.columns[column].name;
    std::optional<uint64_t> number = parse_decimal(cells_[column]);
    if (!number) number = parse_decimal(whole_number(cells_[column]));
    if (!number)
      throw input_error("bad-csv", where(),
                        fmt::format("the {} {} is not a decimal number", name, excerpt(cells_[column])));
    if (*number >= limit)
      throw input_error(fmt::format("too-many-{}s", name), where(),
                        fmt::format("{0} {1} is past the limit of {2} {0}s", name, *number, limit));
    return *number;
  }

  uint64_t read_lane() {
    const uint64_t lane = lane_column_ ? read_number(*lane_column_, kMaxLanes) : 0;
    if (lane >= header_.rest.size())  // Known at once, and before room is made for so many lanes.
      throw missing_lane(where(), fmt::format("the file is too short to hold every lane below {}", lane));
    if (lane >= lane_ends_.size()) lane_ends_.resize(lane + 1);
    return lane;
  }

  uint64_t read_cycle(uint64_t lane) {
    uint64_t& end = lane_ends_[lane];
    const uint64_t cycle = cycle_column_ ? read_number(*cycle_column_, kMaxCycles) : end;
    if (cycle < end)
      throw input_error("bad-csv", where(), fmt::format("cycle {} comes after cycle {}", cycle, end - 1),
                        "the cycles of a lane must increase");
    end = cycle + 1;
    first_cycle_ = std::min(first_cycle_, cycle);
    return cycle;
  }

  void read_value(std::string_view cell, size_t input, uint64_t lane, uint64_t cycle) {
    const Signal& port = target_.inputs[input];
    if (const std::optional<uint64_t> plain =
            port.is_marked ? std::nullopt : parse_plain_value(cell, port.width))
      logs_[input].set(lane, cycle, {&*plain, 1});
    else
      logs_[input].set(lane, cycle, parse_value(cell, port, where()).words());
  }

  void read_clock(size_t column) {
    std::string_view& level = clock_levels_[column];
    if (cells_[column] == level) return;
    const std::string& name = header_.columns[column].name;
    const Bits value = parse_value(cells_[column], 1, where(), name);
    if (!level.empty() && value != parse_value(level, 1, where(), name))
      throw input_error(
          "driven-clock", where(),
          fmt::format("the clock '{}' changes, so a row could be a cycle or half of one", name),
          "verilane pulses the clock once in each row: remove the column, and keep a row a cycle");
    level = cells_[column];
  }

  static Error missing_lane(std::string where, std::string message) {
    return input_error("missing-lane", std::move(where), std::move(message),
                       "lanes count from 0, and each needs at least one row");
  }

  void check_numbering(const PhaseStart& start) const {
    if (const auto gap = std::ranges::find(lane_ends_, 0); gap != lane_ends_.end())
      throw missing_lane(file_, fmt::format("lane {} has no rows", gap - lane_ends_.begin()));
    for (const KeptValue& kept : start.kept)
      if (lane_column_ && kept.column->per_lane() && kept.column->lanes() != lane_ends_.size())
        throw input_error("lane-count-mismatch", file_,
                          fmt::format("this gives a lane count of {}, but an earlier phase gives {}",
                                      lane_ends_.size(), kept.column->lanes()));
    if (start.cycle > 0 && first_cycle_ > 0)
      throw input_error(
          "bad-csv", file_,
          fmt::format("its first cycle, {}, could count from the start of the run or of this phase",
                      first_cycle_),
          "number each file's cycles from 0; to wait, begin with a row for cycle 0 that has no values");
  }

  const StimulusTarget& target_;
  std::string file_;
  CsvHeader header_;
  uint64_t line_;
  uint64_t rows_read_ = 0;
  std::optional<size_t> lane_column_;
  std::optional<size_t> cycle_column_;
  std::vector<std::string_view> clock_levels_;  ///< For each clock's column, its last cell.
  std::vector<std::string_view> cells_;
  std::vector<ChangeLog> logs_;
  std::vector<uint64_t> lane_ends_;  ///< The cycle after each lane's last row.
  uint64_t first_cycle_ = kMaxCycles;
};

}  // namespace

Phase read_csv_phase(const fs::path& path, const StimulusTarget& target, const PhaseStart& start) {
  const MappedFile file(path);
  return CsvReader(file.bytes(), path.string(), target).read(start);
}

}  // namespace verilane
