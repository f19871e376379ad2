#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "support/process.h"

namespace verilane::cli {
namespace {

TimedRun run_child(const Arguments& arguments, BackendKind backend) {
  const TempDir folder;
  Command command{benched_run(arguments.words)};
  std::vector<std::string> more = {"--backend", std::string(backend_name(backend)), "--report",
                                   folder / "report.json"};
  if (arguments.setup.stimulus.record) more.insert(more.end(), {"--out", "/dev/null"});
  command.arguments.insert(command.arguments.begin() + 1, more.begin(), more.end());
  command.arguments.insert(command.arguments.begin(), fs::read_symlink("/proc/self/exe"));

  const Stopwatch watch;
  const ProcessResult result = run_process(command);
  const double seconds = watch.seconds();
  if (result.status > static_cast<int>(Status::DesignFailed))
    throw environment_error(
        "bench-run-failed",
        fmt::format("the run on {} ended with status {}", backend_name(backend), result.status), "",
        result.output.substr(0, 4000));
  TimedRun run = read_run_report(folder / "report.json");
  run.seconds[Scope::Process] = seconds;
  return run;
}

std::string duration(double seconds) {
  constexpr double kLongestInMilliseconds = 10;
  return seconds < kLongestInMilliseconds ? fmt::format("{:.3f} ms", seconds * 1e3)
                                          : fmt::format("{:.1f} s ", seconds);
}

std::string change(const Timing& before, const Timing& after) {
  if (after.minimum <= before.maximum && before.minimum <= after.maximum) return "within the spread";
  return after.median < before.median ? fmt::format("{:.2f}x faster", before.median / after.median)
                                      : fmt::format("{:.2f}x slower", after.median / before.median);
}

std::string times_table(const BackendTimes& times, const BackendTimes* earlier) {
  std::string text = fmt::format("\n{:10}{:>13}{:>13}{:>13}{:>13}", backend_name(times.kind), "first",
                                 "minimum", "median", "maximum");
  text += earlier != nullptr ? "   old median\n" : "\n";
  for (const auto& [scope, timing] : times.seconds) {
    text += fmt::format("  {:8}", scope_name(scope));
    for (const double seconds : {timing.first, timing.minimum, timing.median, timing.maximum})
      text += fmt::format(" {:>12}", duration(seconds));
    if (earlier != nullptr && earlier->seconds.contains(scope)) {
      const Timing& before = earlier->seconds.at(scope);
      text += fmt::format(" {:>12}  {}", duration(before.median), change(before, timing));
    }
    text += '\n';
  }
  if (times.projected)
    text += fmt::format("  compute and pipeline are projected from {} for {}, on one thread\n",
                        counted(times.lanes, "lane"), counted(times.cycles, "cycle"));
  return text;
}

}  // namespace

Status bench_command(Invocation& call) {
  call.record_as_run_does();
  const Arguments& arguments = call.arguments;
  const BenchTimes earlier =
      arguments.earlier_bench.empty() ? BenchTimes() : read_bench_report(arguments.earlier_bench);
  const BenchResult result = bench(
      call.open_design(), arguments.setup, arguments.bench,
      [&](BackendKind backend) { return run_child(arguments, backend); }, call.terminal);
  call.report(result);

  if (!earlier.backends.empty() && (earlier.lanes != result.lanes || earlier.cycles != result.cycles))
    call.terminal.note({Severity::Warning, "other-job", arguments.earlier_bench.string(),
                        fmt::format("the old times are of {} for {}", counted(earlier.lanes, "lane"),
                                    counted(earlier.cycles, "cycle"))});
  std::string text = fmt::format("{} for {}: a first run, then {}\n", counted(result.lanes, "lane"),
                                 counted(result.cycles, "cycle"), counted(result.repeats, "warm run"));
  for (const BackendTimes& times : result.backends) {
    const auto before = std::ranges::find(earlier.backends, times.kind, &BackendTimes::kind);
    text += times_table(times, before != earlier.backends.end() ? &*before : nullptr);
  }
  print(text + "\n");
  if (result.check) return show_check(call, *result.check);
  print("the results were not checked\n");
  return Status::Success;
}

}  // namespace verilane::cli
