#pragma once
#include "cli/arguments.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "workflows/shards/claim.h"

namespace verilane::cli {

/// Errors have statuses of their own, in Fault.
enum class Status { Success = 0, DesignFailed = 1 };

/// What each command is given, and the steps that they share.
class Invocation {
 public:
  Arguments arguments;
  Terminal terminal;

  /// Opens the report first, so that a bad path fails before any work. Shows the design's warnings.
  [[nodiscard]] Design open_design();
  [[nodiscard]] Testbench open_testbench();
  /// Empty if there is a stimulus, or the design needs one.
  [[nodiscard]] std::optional<Testbench> open_any_testbench();

  /// If this is a shard, claims its results' names for the job that `facts` describes.
  void claim_results(const std::function<std::vector<Setting>()>& facts, bool prints_rows = false);

  /// A random or exhaustive run records rows only if it is asked to.
  void record_as_run_does();

  [[nodiscard]] double elaborate_seconds() const { return elaborate_seconds_; }

  /// Comes after all other results.
  template <class Result>
  void report(const Result& result) {
    const ProgramTimes times{elaborate_seconds_, since_start_.seconds(), arguments.setup.shard};
    if (report_) {
      report_->write(to_json(result, times));
      report_->commit();
    }
    if constexpr (std::is_convertible_v<Result, JobOutcome>)
      if (claim_) claim_->seal(result, times.elaborate, times.program);
  }

 private:
  void begin_opening();
  void adopt(Testbench& bench);
  void become_shard();

  Stopwatch since_start_;
  double elaborate_seconds_ = 0;
  std::optional<Placement> placement_;
  std::optional<ShardClaim> claim_;
  std::optional<OutputFile> report_;
};

/// The totals and, if all lanes of the job ran, the assertions that were never put to the test.
[[nodiscard]] std::string coverage_summary(const Coverage& coverage, bool is_whole_job);
/// `words` are those of the command that counted it.
void save_coverage(const Coverage& coverage, const CoverageOptions& options, const std::string& top,
                   std::span<const std::string> words);

// Each prints what a command found, and gives its status.
Status show_run(Invocation& call, const RunResult& result);
Status show_sim(Invocation& call, const SimResult& result);
Status show_equiv(Invocation& call, const EquivResult& result);
Status show_faults(Invocation& call, const FaultResult& result);
Status show_check(Invocation& call, const CheckResult& result);

Status run_command(Invocation& call);
Status sim_command(Invocation& call);
Status check_command(Invocation& call);
Status explain_command(Invocation& call);
Status compile_command(Invocation& call);
Status emit_command(Invocation& call);
Status bench_command(Invocation& call);
Status equiv_command(Invocation& call);
Status faults_command(Invocation& call);
Status merge_command(Invocation& call);
Status doctor_command(Invocation& call);

}  // namespace verilane::cli
