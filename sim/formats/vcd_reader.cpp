// A test bench, the design and its wrappers often declare the same names, and a VCD file does not say which
// scope is the design. So all that match best are read, and must agree.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/formats/phase_readers.h"
#include "sim/stimulus/change_log.h"
#include "sim/stimulus/value_text.h"
#include "support/diagnostic.h"
#include "support/file_blocks.h"
#include "support/marked_bits.h"
#include "support/text.h"

namespace verilane {
namespace {

// The words of a VCD file, and the declarations at its top.

class VcdScanner {
 public:
  VcdScanner(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {}

  /// Empty at the end of the file.
  std::string_view next();
  /// The words up to the next `$end`, which is taken too.
  std::vector<std::string_view> until_end();

  [[nodiscard]] const std::string& file() const { return file_; }
  /// The file and line of the last word taken.
  [[nodiscard]] std::string where() const;
  [[nodiscard]] Error error(std::string message, std::string help = {}) const;

 private:
  std::string_view text_;
  std::string file_;
  size_t word_start_ = 0;
  size_t at_ = 0;
};

struct VcdVariable {
  std::string_view code;  ///< What value changes call it. Connected variables may share one.
  uint64_t width = 1;
};

/// Variables by name, without an escaping backslash or a range.
using VcdScope = std::map<std::string_view, VcdVariable>;

/// Takes the words of `$var TYPE WIDTH CODE NAME [RANGE] $end`.
void declare(VcdScanner& scanner, VcdScope& scope) {
  const std::vector<std::string_view> words = scanner.until_end();
  const std::optional<uint64_t> width = words.size() >= 4 ? parse_decimal(words[1]) : std::nullopt;
  if (!width) throw scanner.error("a $var needs a type, a width, a code and a name");
  if (words[0].starts_with("real") || words[0] == "string") return;
  std::string_view name = words[3];
  const size_t bracket = name.rfind('[');
  if (name.starts_with('\\'))
    name.remove_prefix(1);
  else if (words.size() == 4 && name.find(':', bracket) != std::string_view::npos)
    name = name.substr(0, bracket);
  scope.emplace(name, VcdVariable{words[2], *width});
}

std::string_view VcdScanner::next() {
  const auto in_word = [&] { return static_cast<unsigned char>(text_[at_]) > ' '; };
  while (at_ < text_.size() && !in_word()) ++at_;
  if (at_ == text_.size()) return {};
  word_start_ = at_;
  while (at_ < text_.size() && in_word()) ++at_;
  return text_.substr(word_start_, at_ - word_start_);
}

std::vector<std::string_view> VcdScanner::until_end() {
  std::vector<std::string_view> words;
  for (std::string_view word = next(); word != "$end"; word = next()) {
    if (word.empty()) throw error("the file ends where $end is expected");
    words.push_back(word);
  }
  return words;
}

std::string VcdScanner::where() const {
  return fmt::format("{}:{}", file_, std::ranges::count(text_.substr(0, word_start_), '\n') + 1);
}

Error VcdScanner::error(std::string message, std::string help) const {
  return input_error("bad-vcd", where(), std::move(message), std::move(help));
}

/// Reads up to the end of the definitions. Returns the scopes by their dotted paths.
std::map<std::string, VcdScope> read_vcd_header(VcdScanner& scanner) {
  std::map<std::string, VcdScope> scopes;
  std::string path;
  std::vector<size_t> outer_lengths;
  for (std::string_view word = scanner.next(); word != "$enddefinitions"; word = scanner.next()) {
    if (word.empty()) throw scanner.error("the file ends before $enddefinitions");
    if (!word.starts_with('$'))
      throw scanner.error(fmt::format("{} is not a VCD declaration", excerpt(word)));
    if (word == "$var") {
      declare(scanner, scopes[path]);
      continue;
    }
    const std::vector<std::string_view> words = scanner.until_end();
    if (word == "$scope") {
      outer_lengths.push_back(path.size());
      if (words.size() > 1) path.append(path.empty() ? "" : ".").append(words[1]);
    } else if (word == "$upscope") {
      if (outer_lengths.empty()) throw scanner.error("$upscope has no scope to close");
      path.resize(outer_lengths.back());
      outer_lengths.pop_back();
    }
  }
  scanner.until_end();
  return scopes;
}

using Scopes = std::map<std::string, VcdScope>;

const VcdVariable* find_variable(const VcdScope& scope, const std::string& name, uint32_t width) {
  const auto found = scope.find(name);
  return found != scope.end() && found->second.width == width ? &found->second : nullptr;
}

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
    for (const DrivenClock& clock : target.clocks) score.first += scope.count(clock.name);
    for (const Signal& input : target.inputs) score.first += scope.count(input.name);
    for (const Signal& output : target.outputs) score.second += scope.count(output.name);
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

/// A variable that we follow.
struct Wire {
  Bits now;     ///< Marked.
  Bits before;  ///< As the previous time step ended.
};

/// The wires that stand for one port, each with the path of its scope.
using Sources = std::vector<std::pair<const Wire*, std::string>>;

class VcdReader {
 public:
  VcdReader(std::string_view text, const std::string& file, std::string_view scope,
            const StimulusTarget& target, const PhaseStart& start)
      : target_(target), start_(start), scanner_(text, file) {
    const Scopes scopes = choose_scopes(read_vcd_header(scanner_), scope, target, file);
    if (!target.clocks.empty()) {
      clock_name_ = counting_clock().name;
      clock_ = follow(scopes, clock_name_, 1);
      if (clock_.empty()) throw missing(scopes, clock_name_, 1, "");
    }
    for (size_t i = 0; i < target.inputs.size(); ++i) {
      const Signal& input = target.inputs[i];
      inputs_.push_back(follow(scopes, input.name, input.own_width()));
      logs_.emplace_back(input.width);
      if (inputs_.back().empty() && !start.pinned[i])
        throw missing(scopes, input.name, input.own_width(), ", or give it a value with --hold");
    }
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
    for (size_t i = 0; i < inputs_.size(); ++i)
      if (!inputs_[i].empty()) phase.columns[i] = std::move(logs_[i]).finish(1, rows_, start_.kept[i]);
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

  Sources follow(const Scopes& scopes, const std::string& name, uint32_t width) {
    Sources sources;
    for (const auto& [path, scope] : scopes) {
      const VcdVariable* variable = find_variable(scope, name, width);
      if (variable == nullptr) continue;
      const Bits zeros(size_t{3} * width);
      const Wire& wire = wires_.try_emplace(variable->code, Wire{zeros, zeros}).first->second;
      if (wire.now.width() != zeros.width())
        throw scanner_.error(fmt::format("the code {} is declared with two widths", excerpt(variable->code)));
      if (std::ranges::count(sources, &wire, &Sources::value_type::first) == 0)
        sources.emplace_back(&wire, path);
    }
    return sources;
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
    constexpr std::string_view kLevels = "01xXzZ";
    const bool is_scalar = kLevels.find(word[0]) != std::string_view::npos;
    if (!is_scalar && word.find_first_of("bBrRsS") != 0)
      throw scanner_.error(fmt::format("{} is not a value change", excerpt(word)));
    const std::string_view digits = is_scalar ? word.substr(0, 1) : word.substr(1);
    const std::string_view code = is_scalar ? word.substr(1) : scanner_.next();
    if (code.empty()) throw scanner_.error(fmt::format("the value {} belongs to no signal", excerpt(word)));
    step_has_changes_ = true;
    const auto found = wires_.find(code);
    if (found == wires_.end()) return;

    Bits& value = found->second.now;
    const size_t width = value.width() / 3;
    if (digits.empty() || digits.size() > width ||
        digits.find_first_not_of(kLevels) != std::string_view::npos)
      throw scanner_.error(fmt::format("{} is not a {}-bit value", excerpt(word), width));
    value = Bits(value.width());
    for (size_t i = 0; i < digits.size(); ++i) value.set_bit(i, digits[digits.size() - 1 - i] == '1');
    if (has_marked_input_ && std::ranges::any_of(digits, is_unknown_digit))
      value = marked(value.resized(width), unknown_digits(digits, 1, width, false),
                     unknown_digits(digits, 1, width, true));
    changed_.push_back(&found->second);
  }

  void end_step() {
    if (clock_.empty()) {
      if (has_past_ || step_has_changes_) add_row(&Wire::now);
    } else if (agreed(clock_, &Wire::now, clock_name_).bit(0) && !clock_[0].first->before.bit(0) &&
               has_past_) {
      add_row(&Wire::before);
    }
    for (Wire* wire : changed_) wire->before = wire->now;
    changed_.clear();
    has_past_ = has_past_ || step_has_changes_;
    step_has_changes_ = false;
  }

  void add_row(Bits Wire::*moment) {
    for (size_t i = 0; i < inputs_.size(); ++i)
      if (!inputs_[i].empty())
        logs_[i].set(
            0, rows_,
            agreed(inputs_[i], moment, target_.inputs[i].name).resized(target_.inputs[i].width).words());
    ++rows_;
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

  const StimulusTarget& target_;
  const PhaseStart& start_;
  const bool has_marked_input_ = std::ranges::any_of(target_.inputs, &Signal::is_marked);
  VcdScanner scanner_;
  std::unordered_map<std::string_view, Wire> wires_;  ///< By code.
  std::string clock_name_;
  Sources clock_;  ///< Empty for a design with no clock, which takes a row a time step.
  std::vector<Sources> inputs_;
  std::vector<ChangeLog> logs_;

  std::optional<uint64_t> time_;
  std::vector<Wire*> changed_;
  bool step_has_changes_ = false;
  bool has_past_ = false;  ///< A clock that is already high in the first step did not rise.
  uint64_t rows_ = 0;
};

}  // namespace

Phase read_vcd_phase(const fs::path& path, std::string_view scope, const StimulusTarget& target,
                     const PhaseStart& start) {
  const MappedFile file(path);
  return VcdReader(without_byte_order_mark(file.bytes()), path.string(), scope, target, start).read();
}

}  // namespace verilane
