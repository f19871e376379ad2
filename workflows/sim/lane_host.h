// The world as one lane of a bench sees it, whichever back end runs the lane: its text, files and verdict.
#pragma once
#include <memory>
#include <set>

#include "support/stopwatch.h"
#include "workflows/model/endings.h"
#include "workflows/model/monitor.h"
#include "workflows/sim/plan.h"

namespace verilane {

/// How one lane ended.
struct SimEnd {
  uint64_t lane = 0;
  Verdict verdict = Verdict::Passed;
  uint64_t time = 0;   ///< In ticks: of its first failure, or else of its end.
  std::string reason;  ///< Such as `$fatal`, `assert` or `$finish`.
  std::string where;   ///< "file:line"; empty if no statement is to blame.
  std::string test;
  std::string message;

  /// The reason and its place.
  [[nodiscard]] std::string cause() const { return where.empty() ? reason : reason + " at " + where; }
};

/// Where a lane that runs alone prints. `display` gets its standard error.
class Console : public Monitor {
 public:
  virtual void print(std::string_view /*text*/) {}
  virtual void flush() {}
};

struct LaneResult {
  SimEnd end;
  std::vector<Diagnostic> warnings;  ///< Those that no console has shown.
  std::unique_ptr<TempDir> log;      ///< If the lane is to have a folder in `--logs`.
  std::vector<uint64_t> counts;  ///< Its counters, unless a kernel has summed them with those of other lanes.
};

/// Whether it says that a lane passed a bound on its memory or its calls, which concerns no other lane.
[[nodiscard]] inline bool is_runaway(const Error& error) {
  return error.diagnostic().name == "lane-memory" || error.diagnostic().name == "call-depth";
}

/// The same error, with the lane in its message.
[[nodiscard]] Error in_lane(uint64_t lane, const Error& error);

/// Whether it is a pipe or a device, which cannot be read twice.
[[nodiscard]] bool is_stream(const std::string& name);

inline constexpr std::string_view kOutputLog = "stdout.txt";
inline constexpr std::string_view kErrorLog = "stderr.txt";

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

  void read(std::string_view text, uint64_t now);
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }

 private:
  void read_part(std::string_view part, uint64_t now);

  const std::vector<std::string>& fail_texts_;
  std::vector<std::string> missing_;
  std::string tail_;  // Of the line so far. A line may never end.
  bool is_in_failure_ = false;
};

/// With a console, the lane writes its files where it says. With none, it sees its files but nothing else
/// does.
class LaneHost : public program::Host {
 public:
  LaneHost(const SimPlan& plan, uint64_t lane, Console* console);
  ~LaneHost() override;

  void print(std::string_view text) override;
  void print_error(std::string_view text) override;
  void flush() override;
  void report(program::ReportKind kind, std::string_view message, program::ScopeId scope,
              program::Location location) override;
  void check(program::CheckKind kind, bool holds, std::string_view label, program::ScopeId scope,
             program::Location location) override;
  std::FILE* open(const std::string& name, const std::string& mode, const std::string& where) override;
  void memory_file_problem(const Diagnostic& problem) override;
  program::ForeignValue foreign(const program::Instruction& instruction,
                                std::vector<program::ForeignValue>&& operands) override;

  /// Shows the text that has waited for long. A bench that hangs and is killed has then shown it.
  void flush_if_stale();
  [[nodiscard]] bool has_failed() const { return text_.failure || outcome().failure; }
  /// `is_cut_short` says that it was stopped for having failed.
  [[nodiscard]] LaneResult conclude(bool is_cut_short);

  bool has_used_map = false;

 protected:
  [[nodiscard]] virtual uint64_t now() const = 0;
  [[nodiscard]] virtual const program::Outcome& outcome() const = 0;
  void warn(Diagnostic warning);

  const SimPlan& plan_;
  const program::Program& program_ = plan_.bench.program;
  const uint64_t lane_;
  Console* const console_;

 private:
  class Folder;

  Folder& folder();
  void log(std::string_view name, std::string_view text);
  std::FILE* open_input(const std::string& name, const std::string& where);
  SimEnd judge();

  std::unique_ptr<Folder> folder_;
  ForeignCall foreign_call_;
  TextJudge text_{plan_.options};
  std::set<std::string> written_;  // Outside the folder.
  std::set<std::string> warned_;
  std::vector<Diagnostic> warnings_;
  uint64_t logged_bytes_ = 0;
  std::optional<Stopwatch> since_unshown_text_;
};

}  // namespace verilane
