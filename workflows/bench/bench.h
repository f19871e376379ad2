#pragma once
#include "workflows/check/check.h"

namespace verilane {

/// The parts of a run that are timed apart.
enum class Scope { Prepare, Compile, Compute, Pipeline, Program, Process };
inline constexpr std::array kScopes = {Scope::Prepare,  Scope::Compile, Scope::Compute,
                                       Scope::Pipeline, Scope::Program, Scope::Process};

[[nodiscard]] std::string_view scope_name(Scope scope);

struct TimedRun {
  std::map<Scope, double> seconds;
  uint64_t lane_cycles = 0;
};

struct Timing {
  double first = 0;
  double minimum = 0;  ///< This and the next two are of the runs after the first.
  double median = 0;
  double maximum = 0;
};

struct BackendTimes {
  BackendKind kind = BackendKind::Interp;
  uint64_t lanes = 0;  ///< Those that it ran.
  uint64_t cycles = 0;
  bool projected = false;  ///< It ran a sample, and its compute and pipeline are scaled up to the job.
  std::map<Scope, Timing> seconds;
};

struct BenchTimes {
  uint64_t lanes = 0;
  uint64_t cycles = 0;
  std::vector<BackendTimes> backends;
};

struct BenchResult : BenchTimes {
  uint64_t repeats = 0;
  std::optional<CheckResult> check;  ///< Empty if nothing could be compared.
};

struct BenchOptions {
  std::vector<BackendKind> backends;  ///< Empty for all that are available.
  uint64_t repeats = 5;               ///< Runs after the first.
  uint64_t budget_seconds = 1;        ///< About how long a slow back end may simulate in each.
  bool full = false;
  bool tune = false;
};

/// Runs the whole job in a new process.
using RunProgram = std::function<TimedRun(BackendKind)>;

/// Times the back ends one after another, and then compares their results.
[[nodiscard]] BenchResult bench(const Design& design, const Setup& setup, const BenchOptions& options,
                                const RunProgram& run_program, Monitor& monitor);

}  // namespace verilane
