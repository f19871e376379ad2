#pragma once
#include "cli/arguments.h"
#include "cli/report.h"
#include "cli/terminal.h"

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

  /// A random or exhaustive run records rows only if it is asked to.
  void record_as_run_does();

  [[nodiscard]] double elaborate_seconds() const { return elaborate_seconds_; }

  template <class Result>
  void report(const Result& result) {
    if (!report_) return;
    report_->write(to_json(result, {elaborate_seconds_, since_start_.seconds()}));
    report_->commit();
  }

 private:
  Stopwatch since_start_;
  double elaborate_seconds_ = 0;
  std::optional<OutputFile> report_;
};

/// Prints what `check` found, and gives its status.
Status show_check(Invocation& call, const CheckResult& result);

Status run_command(Invocation& call);
Status check_command(Invocation& call);
Status explain_command(Invocation& call);
Status compile_command(Invocation& call);
Status bench_command(Invocation& call);
Status equiv_command(Invocation& call);
Status faults_command(Invocation& call);
Status doctor_command(Invocation& call);

}  // namespace verilane::cli
