// A test bench, the design and its wrappers often declare the same names, and a VCD file does not say which
// scope is the design. So all that match best are read, and must agree.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/formats/phase_readers.h"
#include "sim/formats/vcd_header.h"
#include "sim/stimulus/change_log.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/file_blocks.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

using Scopes = std::map<std::string, VcdScope>;

/// The scope that the user names or else those with most inputs and clocks and, among them, most outputs.
Scopes choose_scopes(const Scopes& all, std::string_view named, const StimulusTarget& target,
                     const std::string& file) {
  if (all.empty()) throw input_error("bad-vcd", file, "the file declares no signals");
  Scopes best;
  std::pair<size_t, size_t> best_score;
  std::vector<std::string> paths;
  for (const auto& [path, scope] : all) {
    paths.push_back(path);
    if (!named.empty() && path != named) continue;
    std::pair<size_t, size_t> score;
    for (const DrivenClock& clock : target.clocks) score.first += scope.has(clock.name) ? 1 : 0;
    for (const Signal& input : target.inputs) score.first += scope.has(input.name) ? 1 : 0;
    for (const Signal& output : target.outputs) score.second += scope.has(output.name) ? 1 : 0;
    if (score < best_score) continue;
    if (score > best_score) best.clear();
    best_score = score;
    best.emplace(path, scope);
  }
  if (best.empty())
    throw input_error("vcd-scope", file, fmt::format("there is no scope {}", excerpt(named)),
                      suggest(named, paths));
  return best;
}

/// A signal that we follow.
struct Wire {
  std::vector<VcdPiece> pieces;
  Bits now;     ///< Marked.
  Bits before;  ///< As the previous time step ended.
};

/// The bits of a wire that a code stands for.
struct WirePart {
  Wire* wire = nullptr;
  size_t offset = 0;
  size_t width = 0;
};

/// The wires that stand for one port, each with the path of its scope.
using Sources = std::vector<std::pair<const Wire*, std::string>>;

/// The rows that follow from taking the inputs at one moment of each edge.
struct EdgeReading {
  Bits Wire::*moment;
  SamplePoint sample;  ///< At which the design gives the outputs of that moment.
  std::vector<ChangeLog> logs;
  std::vector<std::vector<Bits>> early_inputs;  ///< Of the first rows, while the reading is in doubt.
  std::vector<std::vector<Bits>> early_outputs;
};

/// Verilog's levels, then VHDL's others, and what each is to Verilog.
constexpr std::string_view kLevels = "01xXzZuUwW-lLhH";
constexpr std::string_view kVerilogLevels = "01xxzzxxxxx0011";

class VcdReader {
 public:
  VcdReader(std::string_view text, const std::string& file, std::string_view scope,
            const StimulusTarget& target, const PhaseStart& start, const StimulusOptions& options)
      : target_(target), start_(start), warn_(options.warn), scanner_(text, file) {
    const VcdHeader header = read_vcd_header(scanner_);
    const Scopes scopes = choose_scopes(header.scopes, scope, target, file);
    if (!target.clocks.empty()) {
      clock_name_ = counting_clock().name;
      clock_ = follow(scopes, clock_name_, 1);
      if (clock_.empty()) throw missing(scopes, clock_name_, 1, "");
    }
    for (size_t i = 0; i < target.inputs.size(); ++i) {
      const Signal& input = target.inputs[i];
      inputs_.push_back(follow(scopes, input.name, input.own_width()));
      if (inputs_.back().empty() && !start.pinned[i])
        throw missing(scopes, input.name, input.own_width(), ", or give it a value with --hold");
    }
    const bool takes_new = clock_.empty() || options.vcd_inputs == VcdInputs::New;
    if (!takes_new) readings_.push_back({&Wire::before, SamplePoint::BeforeEdge});
    is_from_harness_ = is_from_harness(header);
    const bool is_open = !takes_new && options.vcd_inputs == VcdInputs::Auto;
    for (size_t i = 0; i < target.outputs.size() && is_open; ++i)
      outputs_.push_back(follow(scopes, target.outputs[i].name, target.outputs[i].own_width(), false));
    const bool has_outputs = !std::ranges::all_of(outputs_, &Sources::empty);
    if (takes_new || (is_open && (is_from_harness_ || has_outputs)))
      readings_.push_back({&Wire::now, SamplePoint::AfterEdge});
    for (EdgeReading& reading : eligible_readings())
      for (const Signal& input : target.inputs) reading.logs.emplace_back(input.width);
  }

  Phase read() {
    for (std::string_view word = scanner_.next(); !word.empty(); word = scanner_.next()) {
      if (word.starts_with('#'))
        read_time(word);
      else if (word.starts_with('$'))
        read_command(word);
      else
        read_change(word);
    }
    if (step_has_changes_) end_step();  // A last time with no changes only marks the end.
    if (rows_ == 0 && !clock_.empty())
      throw input_error("bad-vcd", scanner_.file(), fmt::format("the clock '{}' never rises", clock_name_));
    Phase phase{.rows = rows_, .columns = std::vector<ColumnPtr>(inputs_.size())};
    EdgeReading& reading = first_race_ ? settle_race() : readings_[0];
    for (size_t i = 0; i < inputs_.size(); ++i)
      if (!inputs_[i].empty()) phase.columns[i] = std::move(reading.logs[i]).finish(1, rows_, start_.kept[i]);
    return phase;
  }

 private:
  [[nodiscard]] const DrivenClock& counting_clock() const {
    const auto found = std::ranges::find(target_.clocks, 1, &DrivenClock::period);
    if (found == target_.clocks.end())
      throw input_error("conflicting-options", scanner_.file(),
                        "VCD stimulus needs a clock that pulses in every cycle, to count cycles by");
    return *found;
  }

  /// Those whose rows may be taken.
  std::span<EdgeReading> eligible_readings() {
    return {readings_.data(), is_from_harness_ ? readings_.size() : 1};
  }

  Sources follow(const Scopes& scopes, const std::string& name, uint32_t width, bool is_input = true) {
    Sources sources;
    for (const auto& [path, scope] : scopes) {
      const VcdSignal signal = scope.find(name, width);
      const auto is_same = [&](const auto& source) { return source.first->pieces == signal.pieces; };
      if (signal.pieces.empty() || std::ranges::any_of(sources, is_same)) continue;
      if (is_input && signal.is_order_guessed && sources.empty())
        warn_(
            {Severity::Warning, "vcd-bit-order", scanner_.file(),
             fmt::format("the bits of '{}' come lowest index first, which is taken for the lowest bit", name),
             "", "if the port's range ascends, as [0:7] does, record it as one vector"});
      Wire& wire = wires_.emplace_back(Wire{signal.pieces, Bits(size_t{3} * width), Bits(size_t{3} * width)});
      for (size_t end = width; const VcdPiece& piece : signal.pieces) {
        std::vector<WirePart>& parts = parts_[piece.code];
        parts.push_back({&wire, end -= piece.width, piece.width});
        if (parts[0].width != piece.width)
          throw scanner_.error(fmt::format("the code {} is declared with two widths", excerpt(piece.code)));
      }
      sources.emplace_back(&wire, path);
    }
    return sources;
  }

  /// Whether C++ code may have driven the ports. It can set them before or after it evaluates an edge, and
  /// both look alike.
  [[nodiscard]] bool is_from_harness(const VcdHeader& header) const {
    return header.is_verilator && std::ranges::any_of(header.scopes, [&](const auto& scope) {
             const auto is_there = [&](const Signal& input) { return scope.second.has(input.name); };
             return scope.first.find('.') == std::string::npos &&
                    std::ranges::any_of(target_.inputs, is_there);
           });
  }

  /// Whether the design gives the outputs that were recorded, in the first rows.
  [[nodiscard]] bool explains_outputs(const EdgeReading& reading) const {
    if (!start_.start_design) return false;
    const CycleRunner run_cycle = start_.start_design(reading.sample);
    for (size_t row = 0; row < reading.early_inputs.size(); ++row) {
      const std::vector<Bits> given = run_cycle(reading.early_inputs[row]);
      for (size_t i = 0; i < outputs_.size(); ++i)
        if (const Bits& recorded = reading.early_outputs[row][i];
            given[i].resized(recorded.width()) != recorded)
          return false;
    }
    return true;
  }

  EdgeReading& settle_race() {
    const bool fits_new = explains_outputs(readings_[1]);
    if (!fits_new && !is_from_harness_) return readings_[0];
    const bool fits_old = explains_outputs(readings_[0]);
    const std::string race =
        fmt::format("'{}' changes at time {}, as the clock rises", first_race_->input, first_race_->time);
    if (!is_from_harness_) {
      // A design that has lost a stage since the recording looks the same, so the user decides.
      if (!fits_old)
        warn_({Severity::Warning, "vcd-same-edge", scanner_.file(),
               race + "; such edges take the old values, though only the new give the recorded outputs", "",
               "if the bench set them with blocking assignments, add --vcd-inputs new"});
      return readings_[0];
    }
    if (fits_old == fits_new)
      warn_({Severity::Warning, "vcd-same-edge", scanner_.file(),
             race + "; such edges take the old values, though the harness may have given them the new", "",
             "if it sets the inputs before it evaluates the edge, add --vcd-inputs new; if after, "
             "--vcd-inputs old"});
    else if (fits_new)
      warn_({Severity::Note, "vcd-same-edge", scanner_.file(),
             race + "; such edges take the new values, since those give the recorded outputs"});
    return readings_[fits_new && !fits_old ? 1 : 0];
  }

  [[nodiscard]] Error missing(const Scopes& scopes, const std::string& name, uint32_t width,
                              std::string_view other_way) const {
    return input_error(
        "vcd-scope", scanner_.file(),
        fmt::format("the scope {} has no {}-bit '{}'", excerpt(scopes.begin()->first), width, name),
        fmt::format("record it, name the right scope as FILE.vcd:SCOPE{}", other_way));
  }

  void read_time(std::string_view word) {
    const std::optional<uint64_t> time = parse_decimal(word.substr(1));
    if (!time) throw scanner_.error(fmt::format("{} is not a time", excerpt(word)));
    if (time < time_) throw scanner_.error(fmt::format("time goes back from {} to {}", *time_, *time));
    if (time == time_) return;
    if (time_ || (step_has_changes_ && *time > 0)) end_step();
    time_ = time;
  }

  void read_command(std::string_view word) {
    if (word == "$dumpon") {
      if (rows_ > 0)
        throw scanner_.error("recording was switched off, so cycles before this line are missing");
      has_past_ = false;
    } else if (word != "$dumpvars" && word != "$dumpall" && word != "$end") {
      scanner_.until_end();  // A comment, or the x values of a $dumpoff.
    }
  }

  void read_change(std::string_view word) {
    const bool is_scalar = kLevels.find(word[0]) != std::string_view::npos;
    if (!is_scalar && word.find_first_of("bBrRsS") != 0)
      throw scanner_.error(fmt::format("{} is not a value change", excerpt(word)));
    const std::string_view digits = is_scalar ? word.substr(0, 1) : word.substr(1);
    const std::string_view code = is_scalar ? word.substr(1) : scanner_.next();
    if (code.empty()) throw scanner_.error(fmt::format("the value {} belongs to no signal", excerpt(word)));
    step_has_changes_ = true;
    const auto found = parts_.find(code);
    if (found == parts_.end()) return;

    const size_t width = found->second[0].width;
    if (digits.empty() || digits.size() > width ||
        digits.find_first_not_of(kLevels) != std::string_view::npos)
      throw scanner_.error(fmt::format("{} is not a {}-bit value", excerpt(word), width));
    levels_ = digits;
    for (char& level : levels_)
      if (level != '0' && level != '1') level = kVerilogLevels[kLevels.find(level)];
    Bits ones(width);
    for (size_t i = 0; i < levels_.size(); ++i) ones.set_bit(i, levels_[levels_.size() - 1 - i] == '1');
    for (const WirePart& part : found->second) {
      Bits& value = part.wire->now;
      value.insert(part.offset, ones);
      for (size_t third = 1; third < 3 && has_marked_input_; ++third)
        value.insert(third * value.width() / 3 + part.offset, unknown_digits(levels_, 1, width, third == 2));
      changed_.push_back(part.wire);
    }
  }

  void end_step() {
    if (clock_.empty()
            ? has_past_ || step_has_changes_
            : agreed(clock_, &Wire::now, clock_name_).bit(0) && !clock_[0].first->before.bit(0) && has_past_)
      add_row();
    for (Wire* wire : changed_) wire->before = wire->now;
    changed_.clear();
    has_past_ = has_past_ || step_has_changes_;
    step_has_changes_ = false;
  }

  [[nodiscard]] Bits input_at(size_t i, Bits Wire::*moment) const {
    const Signal& input = target_.inputs[i];
    return inputs_[i].empty() ? Bits(input.width)
                              : agreed(inputs_[i], moment, input.name).resized(input.width);
  }

  void add_row() {
    for (EdgeReading& reading : eligible_readings())
      for (size_t i = 0; i < inputs_.size(); ++i)
        if (!inputs_[i].empty()) reading.logs[i].set(0, rows_, input_at(i, reading.moment).words());
    if (readings_.size() > 1) keep_evidence();
    ++rows_;
  }

  void keep_evidence() {
    constexpr uint64_t kEarlyRows = 2000;  // The interpreter runs them twice.
    for (size_t i = 0; i < inputs_.size() && !first_race_; ++i)
      if (input_at(i, &Wire::now) != input_at(i, &Wire::before))
        first_race_ = {target_.inputs[i].name, time_.value_or(0)};
    if (rows_ >= kEarlyRows) return;
    for (EdgeReading& reading : readings_) {
      std::vector<Bits>& inputs = reading.early_inputs.emplace_back();
      for (size_t i = 0; i < inputs_.size(); ++i) inputs.push_back(input_at(i, reading.moment));
      std::vector<Bits>& outputs = reading.early_outputs.emplace_back();
      for (size_t i = 0; i < outputs_.size(); ++i)
        outputs.push_back(
            outputs_[i].empty()
                ? Bits()
                : (outputs_[i][0].first->*reading.moment).resized(target_.outputs[i].own_width()));
    }
  }

  [[nodiscard]] const Bits& agreed(const Sources& sources, Bits Wire::*moment,
                                   const std::string& name) const {
    const auto& [first, first_path] = sources.front();
    for (const auto& [wire, path] : sources)
      if (wire->*moment != first->*moment)
        throw input_error("vcd-scope", scanner_.where(),
                          fmt::format("{} and {} both have the design's ports, but differ in '{}' at time {}",
                                      excerpt(first_path), excerpt(path), name, time_.value_or(0)),
                          "name the design's scope as FILE.vcd:SCOPE");
    return first->*moment;
  }

  struct Race {
    std::string input;
    uint64_t time;
  };

  const StimulusTarget& target_;
  const PhaseStart& start_;
  const Warn& warn_;
  const bool has_marked_input_ = std::ranges::any_of(target_.inputs, &Signal::is_marked);
  VcdScanner scanner_;
  std::deque<Wire> wires_;
  std::unordered_map<std::string_view, std::vector<WirePart>> parts_;  ///< By code.
  bool is_from_harness_ = false;
  std::string clock_name_;
  Sources clock_;  ///< Empty for a design with no clock, which takes a row a time step.
  std::vector<Sources> inputs_;
  std::vector<Sources> outputs_;
  std::vector<EdgeReading>
      readings_;  ///< Two if the file leaves it open: of the old inputs, then of the new.
  std::optional<Race> first_race_;
  std::string levels_;

  std::optional<uint64_t> time_;
  std::vector<Wire*> changed_;
  bool step_has_changes_ = false;
  bool has_past_ = false;  ///< A clock that is already high in the first step did not rise.
  uint64_t rows_ = 0;
};

}  // namespace

Phase read_vcd_phase(const fs::path& path, std::string_view scope, const StimulusTarget& target,
                     const PhaseStart& start, const StimulusOptions& options) {
  const MappedFile file(path);
  return VcdReader(without_byte_order_mark(file.bytes()), path.string(), scope, target, start, options)
      .read();
}

}  // namespace verilane
