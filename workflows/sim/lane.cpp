#include "workflows/sim/lane.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>
#include <utility>

#include "codegen/ir/interpret/files.h"
#include "support/stopwatch.h"
#include "workflows/sim/waves.h"

namespace verilane {
namespace {

using program::Outcome;
using program::ReportKind;

constexpr size_t kLongestMessage = 1000;

/// A lane's own folder, which is made only once something must be in it.
class LaneFolder {
 public:
  explicit LaneFolder(const SimPlan& plan) : plan_(plan) {}

  void log(std::string_view name, std::string_view text) {
    constexpr size_t kMostHeld = 1 << 20;
    if (plan_.options.logs.empty()) return;
    held_[name] += text;
    if (held_[name].size() > kMostHeld) write_log(name);
  }

  /// Where the lane's own version of a file lies, if it has written one.
  [[nodiscard]] const fs::path* find(const std::string& name) const {
    if (files_.empty()) return nullptr;
    const auto found = files_.find(fs::absolute(name).lexically_normal());
    return found == files_.end() ? nullptr : &found->second;
  }

  /// Gives the lane a version of its own. One that lies outside the working directory stays inside the
  /// folder.
  const fs::path& add(const std::string& name) {
    const fs::path whole = fs::absolute(name).lexically_normal();
    fs::path inside = whole.lexically_relative(fs::current_path());
    if (*inside.begin() == "..") inside = "_outside" / whole.relative_path();
    if (inside == kOutputLog || inside == kErrorLog) inside = "_inside" / inside;
    fs::create_directories((folder() / inside).parent_path());
    return files_[whole] = folder() / inside;
  }

  [[nodiscard]] std::unique_ptr<TempDir> release() {
    for (const std::string_view name : {kOutputLog, kErrorLog}) write_log(name);
    return std::move(folder_);
  }

 private:
  const TempDir& folder() {
    if (!folder_) folder_ = std::make_unique<TempDir>(plan_.scratch->path());
    return *folder_;
  }

  void write_log(std::string_view name) {
    program::Host host;
    program::Files files(host);
    const std::string path = folder() / name;
    const uint32_t file = files.open(path, "a", "");
    if (file == 0)
      throw environment_error("unwritable-file",
                              fmt::format("cannot write '{}': {}", path, files.error_text(0)));
    files.print(file, std::exchange(held_[name], {}));
    files.act(program::FileAction::Close, file);
  }

  const SimPlan& plan_;
  std::unique_ptr<TempDir> folder_;
  std::map<std::string_view, std::string> held_;
  std::map<fs::path, fs::path> files_;
};

/// Looks for `--fail-text` and `--pass-text` in the lines of standard output.
class TextJudge {
 public:
  explicit TextJudge(const SimOptions& options)
      : fail_texts_(options.fail_texts), missing_(options.pass_texts) {}

  struct Match {
    std::string pattern;
    std::string line;
    uint64_t time = 0;
  };
  std::optional<Match> failure;

  void read(std::string_view text, uint64_t now) {
    if (fail_texts_.empty() && missing_.empty()) return;
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size());
      read_part(text.substr(0, end), now);
      if (end == text.size()) break;
      text.remove_prefix(end + 1);
      is_in_failure_ = false;
      tail_.clear();
    }
  }
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }

 private:
  void read_part(std::string_view part, uint64_t now) {
    tail_ += part;
    if (is_in_failure_ && failure->line.size() < kLongestMessage) failure->line += part;
    const auto is_there = [&](const std::string& pattern) {
      return tail_.find(pattern) != std::string::npos;
    };
    if (const auto found = std::ranges::find_if(fail_texts_, is_there);
        found != fail_texts_.end() && !failure) {
      failure = {*found, tail_, now};
      is_in_failure_ = true;
    }
    std::erase_if(missing_, is_there);
    size_t kept = kLongestMessage;
    for (const auto* patterns : {&fail_texts_, &std::as_const(missing_)})
      for (const std::string& pattern : *patterns) kept = std::max(kept, pattern.size());
    if (tail_.size() > kept) tail_.erase(0, tail_.size() - kept);
  }

  const std::vector<std::string>& fail_texts_;
  std::vector<std::string> missing_;
  std::string tail_;  // Of the line so far. A line may never end.
  bool is_in_failure_ = false;
};

class Lane final : public program::Host {
 public:
  Lane(const SimPlan& plan, uint64_t lane, Console* console, OutputFile* waveform)
      : plan_(plan), lane_(lane), console_(console), simulation_(program_, plan.simulation_of(lane), *this) {
    if (waveform == nullptr) return;
    waves_.emplace(plan.bench, simulation_, [waveform](std::string_view text) { waveform->write(text); });
    waves_->add_scope(program::ScopeId::None, 0, true);
  }

  LaneResult run() {
    try {
      simulation_.run();
    } catch (const Decided&) {
      is_cut_short_ = true;
    } catch (const Error&) {
      if (dump_) dump_->finish();  // It may show what led to the error.
      flush();
      throw;
    }
    for (std::optional<Waves>* waves : {&waves_, &dump_}) {
      if (!*waves) continue;
      (*waves)->finish();
      if (const std::vector<program::VariableId>& large = (*waves)->left_out(); !large.empty())
        warn({Severity::Warning, "waves-incomplete", program_.locations[program_[large[0]].location],
              fmt::format("the waveform lacks memories of over {} words, such as '{}'", Waves::kMostWords,
                          path_of(program_, large[0]))});
    }
    dump_files_.act(program::FileAction::Flush, 0);
    LaneResult result{judge()};
    if (!plan_.mapped_name.empty() && !has_used_map_ && !is_cut_short_)
      warn({Severity::Warning, "map-unused", "--map",
            fmt::format("a lane ended without opening '{}'", plan_.mapped_name.string()), "",
            "spell the name as the bench does"});
    result.warnings = std::move(warnings_);
    if (!plan_.options.logs.empty() && (plan_.options.keep_logs || result.end.verdict != Verdict::Passed)) {
      for (const std::string& name : written_)
        if (fs::is_regular_file(name))
          fs::copy_file(name, folder_.add(name), fs::copy_options::overwrite_existing);
      result.log = folder_.release();
    }
    return result;
  }

  void print(std::string_view text) override {
    if (!simulation_.outcome().failure || text_.failure) text_.read(text, simulation_.now());
    folder_.log(kOutputLog, text);
    if (console_ == nullptr) return;
    console_->print(text);
    has_unshown_text_ = true;
  }

  void print_error(std::string_view text) override {
    folder_.log(kErrorLog, text);
    flush();
    if (console_ != nullptr) console_->display(text);
  }

  void flush() override {
    if (!std::exchange(has_unshown_text_, false)) return;
    console_->flush();
    since_flush_ = {};
  }

  void report(ReportKind kind, std::string_view message, program::ScopeId scope,
              program::Location location) override {
    constexpr auto kNames = std::to_array<std::string_view>({"info", "warning", "error", "fatal", "warning"});
    if (console_ == nullptr && plan_.options.logs.empty()) return;
    const std::string& where = program_.locations[location];
    if (message.ends_with('\n')) message.remove_suffix(1);
    print_error(fmt::format("{}{}{} at {} in {}{}{}\n", where, where.empty() ? "" : ": ",
                            kNames.at(static_cast<size_t>(kind)), plan_.bench.time_text(simulation_.now()),
                            path_of(program_, scope), message.empty() ? "" : ": ", message));
  }

  void check(program::CheckKind kind, bool holds, std::string_view label, program::ScopeId scope,
             program::Location location) override {
    if (holds || (kind != program::CheckKind::Assert && kind != program::CheckKind::Assume)) return;
    report(ReportKind::Error,
           fmt::format("{}{}{} failed", kind == program::CheckKind::Assert ? "assertion" : "assumption",
                       label.empty() ? "" : " ", label),
           scope, location);
  }

  std::FILE* open(const std::string& name, const std::string& mode, const std::string& where) override {
    if (name.empty() || name == "/dev/null") return Host::open(name, mode, where);
    if (const fs::path* own = folder_.find(name)) return std::fopen(own->c_str(), mode.c_str());
    if (program::is_only_read(mode)) return open_input(name, where);
    if (console_ != nullptr) {
      flush();  // It may be a name of standard output.
      written_.insert(name);
      return Host::open(name, mode, where);
    }
    // It must fail where it would for a lane that runs alone.
    std::error_code ignored;
    const bool exists = fs::is_regular_file(name, ignored);
    errno = fs::is_directory(name, ignored) ? EISDIR : ENOENT;
    if (errno == EISDIR) return nullptr;
    if (mode[0] == 'r' ? !exists : !fs::is_directory(fs::absolute(name).parent_path(), ignored))
      return nullptr;
    const fs::path& own = folder_.add(name);
    if (exists && mode[0] != 'w') write_file(own, read_file(name));
    return std::fopen(own.c_str(), mode.c_str());
  }

  /// Benches name memory files that only some of their tests have, and other simulators go on.
  void memory_file_problem(const Diagnostic& problem) override {
    Diagnostic warning = problem;
    warning.severity = Severity::Warning;
    warn(std::move(warning));
  }

  void name_dump_file(const std::string& name) override {
    if (!dump_) dump_name_ = name;
  }

  void dump(const program::Instruction& instruction, uint64_t depth) override {
    if (console_ == nullptr) return;
    if (instruction.code == program::Code::DumpSwitch) {
      const auto action = static_cast<program::DumpAction>(instruction.n);
      if (dump_) dump_->act(action);
      if (action == program::DumpAction::Flush) dump_files_.act(program::FileAction::Flush, 0);
      return;
    }
    const std::string& where = program_.locations[instruction.location];
    if (!dump_) {
      const uint32_t file = dump_files_.open(dump_name_, "w", where);
      if (file == 0)
        return warn(
            {Severity::Warning, "unwritable-file", where,
             fmt::format("cannot write the waveform '{}': {}", dump_name_, dump_files_.error_text(0))});
      dump_.emplace(plan_.bench, simulation_,
                    [this, file](std::string_view text) { dump_files_.print(file, text); });
    }
    if (dump_->has_begun())
      warn({Severity::Warning, "waves-incomplete", where,
            "this $dumpvars comes after the waveform has begun"});
    else if (instruction.code == program::Code::DumpVariable)
      dump_->add_variable(static_cast<program::VariableId>(instruction.n));
    else
      dump_->add_scope(static_cast<program::ScopeId>(instruction.n), depth, false);
  }

  void end_step(std::span<const program::Extent> changed) override {
    constexpr double kLongestHeld =
        0.1;  // Seconds. A bench that hangs and is killed has then shown its text.
    if (waves_) waves_->end_step(changed);
    if (dump_) dump_->end_step(changed);
    if (has_unshown_text_ && since_flush_.seconds() > kLongestHeld) flush();
    if (console_ == nullptr && (text_.failure || simulation_.outcome().failure)) throw Decided();
  }

 private:
  struct Decided : std::exception {};

  std::FILE* open_input(const std::string& name, const std::string& where) {
    if (!plan_.mapped_name.empty() && fs::path(name).lexically_normal() == plan_.mapped_name) {
      has_used_map_ = true;
      return std::fopen(plan_.test_of(lane_).name.c_str(), "r");
    }
    if (console_ == nullptr && name == "/dev/stdin") return std::fopen("/dev/null", "r");
    std::FILE* file = Host::open(name, "r", where);
    const auto stored = plan_.bench.files.find(name);
    if (file != nullptr || stored == plan_.bench.files.end()) return file;
    return fmemopen(const_cast<char*>(stored->second.data()), stored->second.size(), "r");
  }

  void warn(Diagnostic warning) {
    const std::string text = to_string(warning) + '\n';
    if (!warned_.insert(text).second) return;
    folder_.log(kErrorLog, text);
    flush();
    if (console_ != nullptr)
      console_->note(warning);
    else
      warnings_.push_back(std::move(warning));
  }

  SimEnd judge() {
    const Outcome& outcome = simulation_.outcome();
    const auto ended = [&](Verdict verdict, uint64_t time, std::string reason, program::Location location,
                           std::string_view message = {}) {
      while (message.ends_with('\n')) message.remove_suffix(1);
      return SimEnd{lane_,
                    verdict,
                    time,
                    std::move(reason),
                    program_.locations[location],
                    plan_.test_of(lane_).name,
                    std::string(message.substr(0, kLongestMessage))};
    };
    if (const auto& match = text_.failure)
      return ended(Verdict::Failed, match->time, fmt::format("--fail-text '{}'", match->pattern), 0,
                   match->line);
    if (const auto& failure = outcome.failure)
      return ended(Verdict::Failed, failure->time,
                   (failure->kind.starts_with("ass") ? "" : "$") + failure->kind, failure->location,
                   failure->message);
    const uint64_t now = simulation_.now();
    if (outcome.end == Outcome::End::Stuck)
      return ended(Verdict::TimedOut, now, "no time passes", outcome.location, outcome.reason);
    if (outcome.end == Outcome::End::TimedOut)
      return ended(Verdict::TimedOut, *plan_.simulation_of(lane_).timeout, "--timeout", 0);
    if (outcome.end == Outcome::End::OutOfEvents)
      warn({Severity::Warning, "out-of-events", "", "the bench ran out of events, with no $finish"});
    if (!text_.missing().empty())
      return ended(Verdict::Failed, now, fmt::format("--pass-text '{}'", text_.missing()[0]), 0,
                   "no line has that text");
    if (outcome.end == Outcome::End::OutOfEvents) return ended(Verdict::Passed, now, "out of events", 0);
    return ended(Verdict::Passed, now, "$finish", outcome.location);
  }

  const SimPlan& plan_;
  const program::Program& program_ = plan_.bench.program;
  uint64_t lane_;
  Console* console_;
  LaneFolder folder_{plan_};
  TextJudge text_{plan_.options};
  std::set<std::string> written_;  // Outside the folder.
  std::set<std::string> warned_;
  std::vector<Diagnostic> warnings_;
  bool has_used_map_ = false;
  bool is_cut_short_ = false;
  bool has_unshown_text_ = false;
  Stopwatch since_flush_;

  program::Simulation simulation_;
  std::optional<Waves> waves_;  // Of `--vcd`.
  std::optional<Waves> dump_;   // Of $dumpvars.
  std::string dump_name_ = "dump.vcd";
  program::Files dump_files_{*this};
};

}  // namespace

LaneResult run_lane(const SimPlan& plan, uint64_t lane, Console* console, OutputFile* waveform) {
  return Lane(plan, lane, console, waveform).run();
}

}  // namespace verilane
