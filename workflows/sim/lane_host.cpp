#include "workflows/sim/lane_host.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "codegen/ir/interpret/files.h"

namespace verilane {
namespace {

using program::Outcome;
using program::ReportKind;

constexpr size_t kLongestMessage = 1000;

}  // namespace

bool is_stream(const std::string& name) {
  std::error_code ignored;
  return name.starts_with("/dev/std") || fs::is_other(name, ignored);
}

Error in_lane(uint64_t lane, const Error& error) {
  Diagnostic diagnostic = error.diagnostic();
  diagnostic.message = fmt::format("in lane {}, {}", lane, diagnostic.message);
  return {error.fault(), std::move(diagnostic)};
}

void TextJudge::read(std::string_view text, uint64_t now) {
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

void TextJudge::read_part(std::string_view part, uint64_t now) {
  tail_ += part;
  if (is_in_failure_ && failure->line.size() < kLongestMessage) failure->line += part;
  const auto is_there = [&](const std::string& pattern) { return tail_.find(pattern) != std::string::npos; };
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

/// A lane's own folder, which is made only once something must be in it.
class LaneHost::Folder {
 public:
  explicit Folder(const SimPlan& plan) : plan_(plan) {}

  void log(std::string_view name, std::string_view text) {
    constexpr size_t kMostHeld = 1 << 20;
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
    if (!folder_)
      folder_ =
          plan_.scratch ? std::make_unique<TempDir>(plan_.scratch->path()) : std::make_unique<TempDir>();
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

LaneHost::LaneHost(const SimPlan& plan, uint64_t lane, Console* console)
    : plan_(plan), lane_(lane), console_(console) {}
LaneHost::~LaneHost() = default;

LaneHost::Folder& LaneHost::folder() {
  if (!folder_) folder_ = std::make_unique<Folder>(plan_);
  return *folder_;
}

void LaneHost::log(std::string_view name, std::string_view text) {
  constexpr uint64_t kMostBytes = 64 << 20;
  if (plan_.options.logs.empty() || logged_bytes_ > kMostBytes) return;
  folder().log(name, text);
  logged_bytes_ += text.size();
  if (logged_bytes_ <= kMostBytes) return;
  const Diagnostic cut{Severity::Warning,
                       "log-cut-short",
                       "",
                       fmt::format("the log of lane {} ends after 64 MiB", lane_),
                       "",
                       "replay it alone, with --lane, for all its text"};
  folder().log(kErrorLog, to_string(cut) + '\n');
  warn(cut);
}

void LaneHost::print(std::string_view text) {
  if (!outcome().failure || text_.failure) text_.read(text, now());
  log(kOutputLog, text);
  if (console_ == nullptr) return;
  console_->print(text);
  if (!since_unshown_text_) since_unshown_text_.emplace();
}

void LaneHost::print_error(std::string_view text) {
  log(kErrorLog, text);
  flush();
  if (console_ != nullptr) console_->display(text);
}

void LaneHost::flush() {
  if (std::exchange(since_unshown_text_, std::nullopt)) console_->flush();
}

void LaneHost::flush_if_stale() {
  constexpr double kLongestHeld = 0.1;
  if (since_unshown_text_ && since_unshown_text_->seconds() > kLongestHeld) flush();
}

void LaneHost::report(ReportKind kind, std::string_view message, program::ScopeId scope,
                      program::Location location) {
  constexpr auto kNames = std::to_array<std::string_view>({"info", "warning", "error", "fatal", "warning"});
  if (console_ == nullptr && plan_.options.logs.empty()) return;
  const std::string& where = program_.locations[location];
  if (message.ends_with('\n')) message.remove_suffix(1);
  print_error(fmt::format("{}{}{} at {} in {}{}{}\n", where, where.empty() ? "" : ": ",
                          kNames.at(static_cast<size_t>(kind)), plan_.bench.time_text(now()),
                          path_of(program_, scope), message.empty() ? "" : ": ", message));
}

void LaneHost::check(program::CheckKind kind, bool holds, std::string_view label, program::ScopeId scope,
                     program::Location location) {
  if (holds || (kind != program::CheckKind::Assert && kind != program::CheckKind::Assume)) return;
  report(ReportKind::Error,
         fmt::format("{}{}{} failed", kind == program::CheckKind::Assert ? "assertion" : "assumption",
                     label.empty() ? "" : " ", label),
         scope, location);
}

std::FILE* LaneHost::open(const std::string& name, const std::string& mode, const std::string& where) {
  if (name.empty() || name == "/dev/null") return Host::open(name, mode, where);
  if (const fs::path* own = folder_ ? folder_->find(name) : nullptr)
    return std::fopen(own->c_str(), mode.c_str());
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
  if (mode[0] == 'r' ? !exists : !fs::is_directory(fs::absolute(name).parent_path(), ignored)) return nullptr;
  const fs::path& own = folder().add(name);
  if (exists && mode[0] != 'w') write_file(own, read_file(name));
  return std::fopen(own.c_str(), mode.c_str());
}

/// Benches name memory files that only some of their tests have, and other simulators go on.
void LaneHost::memory_file_problem(const Diagnostic& problem) {
  Diagnostic warning = problem;
  warning.severity = Severity::Warning;
  warn(std::move(warning));
}

program::ForeignValue LaneHost::foreign(const program::Instruction& instruction,
                                        std::vector<program::ForeignValue>&& operands) {
  try {
    return foreign_call_.step(*plan_.foreign, program_.texts[instruction.n],
                              static_cast<program::ForeignStep>(instruction.m), std::move(operands), *this);
  } catch (const Error& error) {
    Diagnostic located = error.diagnostic();
    located.where = program_.locations[instruction.location];
    throw Error(error.fault(), std::move(located));
  }
}

std::FILE* LaneHost::open_input(const std::string& name, const std::string& where) {
  if (!plan_.mapped_name.empty() && fs::path(name).lexically_normal() == plan_.mapped_name) {
    has_used_map = true;
    return std::fopen(plan_.test_of(lane_).name.c_str(), "r");
  }
  if (console_ == nullptr && name == "/dev/stdin") return std::fopen("/dev/null", "r");
  std::FILE* file = Host::open(name, "r", where);
  const auto stored = plan_.bench.files.find(name);
  if (file != nullptr || stored == plan_.bench.files.end()) return file;
  return fmemopen(const_cast<char*>(stored->second.data()), stored->second.size(), "r");
}

void LaneHost::warn(Diagnostic warning) {
  const std::string text = to_string(warning) + '\n';
  if (!warned_.insert(text).second) return;
  log(kErrorLog, text);
  flush();
  if (console_ != nullptr)
    console_->note(warning);
  else
    warnings_.push_back(std::move(warning));
}

SimEnd LaneHost::judge() {
  const Outcome& outcome = this->outcome();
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
  const uint64_t now = this->now();
  if (outcome.end == Outcome::End::Stuck)
    return ended(Verdict::TimedOut, now, "no time passes", outcome.location, outcome.reason);
  if (outcome.end == Outcome::End::TimedOut) return ended(Verdict::TimedOut, now, "--timeout", 0);
  if (outcome.end == Outcome::End::OutOfEvents)
    warn({Severity::Warning, "out-of-events", "", "the bench ran out of events, with no $finish"});
  if (!text_.missing().empty())
    return ended(Verdict::Failed, now, fmt::format("--pass-text '{}'", text_.missing()[0]), 0,
                 "no line has that text");
  if (outcome.end == Outcome::End::OutOfEvents) return ended(Verdict::Passed, now, "out of events", 0);
  return ended(Verdict::Passed, now, "$finish", outcome.location);
}

LaneResult LaneHost::conclude(bool is_cut_short) {
  LaneResult result{judge()};
  if (!plan_.mapped_name.empty() && !has_used_map && !is_cut_short)
    warn({Severity::Warning, "map-unused", "--map",
          fmt::format("a lane ended without opening '{}'", plan_.mapped_name.string()), "",
          "spell the name as the bench does"});
  result.warnings = std::move(warnings_);
  if (!plan_.options.logs.empty() && (plan_.options.keep_logs || result.end.verdict != Verdict::Passed)) {
    for (const std::string& name : written_)
      if (fs::is_regular_file(name))
        fs::copy_file(name, folder().add(name), fs::copy_options::overwrite_existing);
    result.log = folder().release();
  }
  return result;
}

}  // namespace verilane
