// A record is the line `verilane-shard VERSION CHECKSUM`, then its fields in the order of `list_fields`:
// numbers, quoted strings, and lists after their lengths. Unlike JSON, that keeps a path's bytes whatever
// their encoding.
#include "workflows/shards/record.h"

#include <fmt/core.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "support/digest.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr std::string_view kRecordMark = "verilane-shard";
constexpr uint64_t kRecordVersion = 2;
constexpr uint64_t kFirstVersion = 1;  // It has no messages and no scopes.
constexpr int kFinestPrecision = 15;

void list_fields(auto& io, Setting& it) { io(it.name, it.value); }
void list_fields(auto& io, ResultFile& it) { io(it.kind, it.path, it.digest); }
void list_fields(auto& io, Ending& it) { io(it.verdict, it.name, it.where); }
void list_fields(auto& io, LaneEnd& it) {
  io(it.lane, it.cycle, it.verdict, it.ending);
  if (io.version > kFirstVersion) io(it.message);
}
void list_fields(auto& io, EndGroup& it) { io(it.lanes, it.earliest); }
void list_fields(auto& io, Verdicts& it) { io(it.endings, it.counts, it.groups, it.failures); }
void list_fields(auto& io, Point& it) {
  io(it.kind, it.name, it.scope, it.module, it.where, it.column, it.lines, it.goal);
}
void list_fields(auto& io, Coverage& it) {
  io(it.is_counted, it.points, it.sums.counts, it.sums.witnesses.lanes);
}

/// As the first version has it.
struct OldPoint {
  Point::Kind kind = Point::Kind::Cover;
  std::string path;  ///< Below the top.
  std::optional<uint32_t> bit;
  std::string where;
  uint64_t count = 0;
};
void list_fields(auto& io, OldPoint& it) { io(it.kind, it.path, it.bit, it.where, it.count); }

Coverage coverage_of(const std::vector<OldPoint>& points, const std::string& top) {
  Coverage coverage{.is_counted = !points.empty()};
  for (const OldPoint& old : points) {
    const std::string path = top + '.' + old.path;
    const size_t dot = path.rfind('.');
    coverage.points.push_back({old.kind,
                               path.substr(dot + 1) + (old.bit ? fmt::format("[{}]", *old.bit) : ""),
                               path.substr(0, dot), top, old.where});
    coverage.sums.counts.push_back(old.count);
  }
  return coverage;
}

void list_fields(auto& io, NamedValue& it) {
  if (io.version > kFirstVersion) return io(it.name, it.value);
  Bits value;
  io(it.name, value);
  it.value = "0x" + value.hex();
}
void list_fields(auto& io, Counterexample& it) { io(it.lane, it.cycle, it.inputs, it.first, it.second); }
void list_fields(auto& io, Effort& it) {
  RunStats& stats = it.stats;
  io(it.backend, it.lanes, it.cycles, stats.lane_cycles, stats.compile_seconds, stats.generate_seconds,
     stats.compute_seconds, stats.pipeline_seconds);
}
void list_fields(auto& io, RunResult& it) {
  io(it.effort, it.top, it.prepare_seconds, it.assertions, it.assumptions, it.verdicts);
  if (io.version > kFirstVersion) return io(it.coverage);
  std::vector<OldPoint> points;
  io(points);
  it.coverage = coverage_of(points, it.top);
}
void list_fields(auto& io, EquivResult& it) { io(it.effort, it.vectors, it.conclusive, it.counterexample); }
void list_fields(auto& io, FaultResult& it) {
  io(it.effort, it.population, it.totals, it.by_site, it.by_module, it.first_harmful);
}
void list_fields(auto& io, SimEnd& it) {
  io(it.lane, it.verdict, it.time, it.reason, it.where, it.test, it.message);
}
void list_fields(auto& io, SimGroup& it) { io(it.lanes, it.earliest); }
void list_fields(auto& io, SimResult& it) {
  auto precision = static_cast<uint32_t>(it.precision + kFinestPrecision);
  io(it.effort, it.top, precision, it.cut_short, it.counts, it.groups, it.failures, it.coverage);
  it.precision = static_cast<int>(std::min(precision, 2U * kFinestPrecision)) - kFinestPrecision;
}
void list_fields(auto& io, ShardRecord& it) {
  io(it.shard.index, it.shard.count, it.job, it.words, it.files, it.beside, it.elaborate_seconds,
     it.program_seconds, it.outcome);
}

constexpr ResultKind last_of(ResultKind) { return ResultKind::Other; }
constexpr Verdict last_of(Verdict) { return Verdict::TimedOut; }
constexpr Point::Kind last_of(Point::Kind) { return Point::Kind::Antecedent; }
constexpr BackendKind last_of(BackendKind) { return kBackendKinds.back(); }

class FieldWriter {
 public:
  void operator()(auto&... fields) {
    (put(fields), ...);
    if (text.back() == ' ') text.back() = '\n';
  }

  const uint64_t version = kRecordVersion;
  std::string text = "\n";

 private:
  template <class T>
  void put(T& field) {
    if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
      number(static_cast<uint64_t>(field));
    } else if constexpr (std::is_floating_point_v<T>) {
      text += fmt::format("{} ", field);
    } else {
      list_fields(*this, field);
    }
  }
  void put(std::string& field) { text += (std::ostringstream() << std::quoted(field) << ' ').str(); }
  void put(Bits& field) {
    number(field.width());
    for (const uint64_t word : field.words()) number(word);
  }
  template <size_t Size>
  void put(std::array<uint64_t, Size>& field) {
    for (const uint64_t count : field) number(count);
  }
  template <class T>
  void put(std::optional<T>& field) {
    number(field ? 1 : 0);
    if (field) put(*field);
  }
  template <class T>
  void put(std::vector<T>& field) {
    number(field.size());
    for (T& item : field) put(item);
  }
  template <class Key, class T>
  void put(std::map<Key, T>& field) {
    number(field.size());
    for (std::pair<Key, T> entry : field) (*this)(entry.first, entry.second);
  }
  void put(JobOutcome& field) {
    number(field.index());
    std::visit([this](auto& outcome) { put(outcome); }, field);
  }
  void number(uint64_t value) { text += std::to_string(value) + ' '; }
};

/// After a failure it reads only zeros, so lists end, and no length is trusted beyond the text.
class FieldReader {
 public:
  FieldReader(std::string_view text, uint64_t format) : version(format), in_(std::string(text)) {}

  void operator()(auto&... fields) { (get(fields), ...); }
  [[nodiscard]] bool read_all() { return in_ && (in_ >> std::ws).eof(); }

  const uint64_t version;

 private:
  template <class T>
  void get(T& field) {
    if constexpr (std::is_enum_v<T>) {
      field = static_cast<T>(number(static_cast<uint64_t>(last_of(T{}))));
    } else if constexpr (std::is_arithmetic_v<T>) {
      in_ >> field;
    } else {
      list_fields(*this, field);
    }
  }
  void get(std::string& field) { in_ >> std::quoted(field); }
  void get(Bits& field) {
    const uint64_t width = number(UINT32_MAX);
    std::vector<uint64_t> words;
    while (in_ && words.size() < words_for(width)) words.push_back(number());
    if (in_) field = Bits::from_words(width, words);
  }
  template <size_t Size>
  void get(std::array<uint64_t, Size>& field) {
    for (uint64_t& count : field) count = number();
  }
  template <class T>
  void get(std::optional<T>& field) {
    if (number(1) == 1) get(*(field = T{}));
  }
  template <class T>
  void get(std::vector<T>& field) {
    for (uint64_t left = number(); in_ && left > 0; --left) get(field.emplace_back());
  }
  template <class Key, class T>
  void get(std::map<Key, T>& field) {
    Key key{};
    for (uint64_t left = number(); in_ && left > 0; --left) {
      get(key);
      get(field[key]);
    }
  }
  void get(JobOutcome& field) {
    field = std::to_array<JobOutcome>({RunResult{}, EquivResult{}, FaultResult{}, SimResult{}}).at(number(3));
    std::visit([this](auto& outcome) { get(outcome); }, field);
  }
  uint64_t number(uint64_t most = UINT64_MAX) {
    uint64_t value = 0;
    if (in_ >> value && value <= most) return value;
    in_.setstate(std::ios::failbit);
    return 0;
  }

  std::istringstream in_;
};

bool is_sound(const Coverage& coverage) {
  const size_t points = coverage.points.size();
  return coverage.sums.counts.size() == points &&
         std::ranges::all_of(coverage.sums.witnesses.lanes,
                             [&](const auto& lane) { return lane.second.width() == points; });
}

bool is_sound(const ShardRecord& record) {
  if (record.shard.count > Shard::kMost || record.shard.index >= record.shard.count ||
      record.beside >= record.files.size() || record.words.empty())
    return false;
  if (const auto* equiv = std::get_if<EquivResult>(&record.outcome))
    return !equiv->counterexample ||
           equiv->counterexample->first.size() == equiv->counterexample->second.size();
  if (const auto* sim = std::get_if<SimResult>(&record.outcome)) return is_sound(sim->coverage);
  const auto* run = std::get_if<RunResult>(&record.outcome);
  const auto is_known = [&](const LaneEnd& end) {
    return !end.ending || *end.ending < run->verdicts.endings.size();
  };
  return run == nullptr ||
         (is_sound(run->coverage) && std::ranges::all_of(run->verdicts.failures, is_known) &&
          std::ranges::all_of(run->verdicts.groups, is_known, &EndGroup::earliest));
}

}  // namespace

std::string record_text(ShardRecord record) {
  FieldWriter writer;
  writer(record);
  return fmt::format("{} {} {}{}", kRecordMark, kRecordVersion, checksum_of(writer.text), writer.text);
}

ShardRecord parse_record(std::string_view text, const std::string& where) {
  if (text.empty()) throw input_error("bad-shard", where, "the shard has not finished");
  const size_t line_end = std::min(text.find('\n'), text.size());
  const std::vector<std::string_view> header = split(text.substr(0, line_end), ' ');
  const bool has_header = header.size() == 3 && header[0] == kRecordMark && parse_decimal(header[1]);
  const uint64_t version = has_header ? parse_decimal(header[1]).value_or(0) : 0;
  if (has_header && (version == 0 || version > kRecordVersion))
    throw input_error(
        "bad-shard", where,
        fmt::format("the record has format {}, and this verilane reads up to {}", header[1], kRecordVersion));
  if (has_header && checksum_of(text.substr(line_end)) == header[2]) {
    ShardRecord record;
    FieldReader reader(text.substr(line_end), version);
    reader(record);
    if (reader.read_all() && is_sound(record)) return record;
  }
  throw input_error("bad-shard", where, "the record is damaged or cut short");
}

}  // namespace verilane
