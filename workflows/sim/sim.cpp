#include "workflows/sim/sim.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/formats/csv_text.h"
#include "support/file_blocks.h"
#include "support/stopwatch.h"
#include "support/threads.h"
#include "workflows/run/lane_files.h"

namespace verilane {
namespace {

/// Takes the lanes' ends in order. Its files are opened at once, so that a bad path fails before the run.
class SimLedger {
 public:
  SimLedger(const SimPlan& plan, Monitor& monitor)
      : bench_(plan.bench), options_(plan.options), monitor_(monitor) {
    if (!options_.summary.empty())
      summary_.emplace(options_.summary).write("lane,verdict,time,reason,where,test,message\n");
    if (!options_.junit.empty()) {
      junit_.emplace(options_.junit);
      cases_.emplace(scratch_.emplace() / "cases");
    }
  }

  void add(const LaneResult& lane) {
    constexpr size_t kMostWarnings = 20;
    const SimEnd& end = lane.end;
    for (const Diagnostic& warning : lane.warnings)
      if (warned_.size() < kMostWarnings && warned_.insert(warning.name + warning.where).second)
        monitor_.note(warning);
    count(end);
    if (!options_.logs.empty()) keep_log(lane);
    if (summary_)
      summary_->write(fmt::format("{},{},{},{},{},{},{}\n", end.lane, verdict_name(end.verdict), end.time,
                                  name_cell(end.reason), name_cell(end.where), name_cell(end.test),
                                  name_cell(end.message.substr(0, end.message.find_first_of("\r\n")))));
    if (cases_) add_case(end);
  }

  void finish() {
    if (summary_) summary_->commit();
    if (!junit_) return;
    cases_->commit();
    junit_->write(junit_head(bench_.name(), {.counts = result.counts}));
    junit_->write(MappedFile(*scratch_ / "cases").bytes());
    junit_->write(kJunitTail);
    junit_->commit();
  }

  SimResult result;

 private:
  void count(const SimEnd& end) {
    ++result.lanes;
    ++result.counts.at(static_cast<size_t>(end.verdict));
    if (end.verdict == Verdict::Passed) return;
    if (result.failures.size() < SimResult::kMostListed) result.failures.push_back(end);
    auto group = std::ranges::find_if(result.groups, [&](const SimGroup& other) {
      return other.earliest.where == end.where && other.earliest.reason == end.reason;
    });
    if (group == result.groups.end()) group = result.groups.insert(group, {0, end});
    ++group->lanes;
    if (end.time < group->earliest.time) group->earliest = end;
  }

  void keep_log(const LaneResult& lane) const {
    const fs::path folder = options_.logs / fmt::format("lane{}", lane.end.lane);
    if (fs::exists(folder / kOutputLog) && fs::exists(folder / kErrorLog))
      fs::remove_all(folder);  // An earlier run's.
    if (!lane.log) return;
    fs::create_directory(folder);
    for (const fs::path& file : fs::directory_iterator(lane.log->path()))
      fs::rename(file, folder / file.filename());
  }

  void add_case(const SimEnd& end) {
    const std::string name = fmt::format("lane {}{}{}", end.lane, end.test.empty() ? "" : ": ", end.test);
    cases_->write(fmt::format(R"(    <testcase classname="{}" name="{}")", escape_markup(bench_.name()),
                              escape_markup(name)));
    if (end.verdict == Verdict::Passed) return cases_->write("/>\n");
    const std::string message = fmt::format("{}, at {}{}{}", end.cause(), bench_.time_text(end.time),
                                            end.message.empty() ? "" : ": ", end.message);
    cases_->write(junit_problem("failure", message, end.message));
  }

  const Testbench& bench_;
  const SimOptions& options_;
  Monitor& monitor_;
  std::set<std::string> warned_;
  std::optional<OutputFile> summary_;
  std::optional<OutputFile> junit_;
  std::optional<TempDir> scratch_;
  std::optional<OutputFile> cases_;  // The totals come first in the file, so these wait in another.
};

/// A lane's error is raised in its turn, so that which one is seen does not depend on the threads.
std::function<void()> run_in_batch(const SimPlan& plan, uint64_t lane,
                                   const std::function<void(const LaneResult&)>& take) {
  try {
    return [&take, result = std::make_shared<LaneResult>(run_lane(plan, lane, nullptr, nullptr))] {
      take(*result);
    };
  } catch (const Error& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.message = fmt::format("in lane {}, {}", lane, diagnostic.message);
    return [placed = Error(error.fault(), std::move(diagnostic))] { throw Error(placed); };
  }
}

void run_batch(const SimPlan& plan, SimLedger& ledger, Monitor& monitor) {
  struct Enough : std::exception {};
  const uint64_t lanes = plan.lanes().count;
  const Progress progress = monitor.begin_run("interp", static_cast<double>(lanes));
  const std::function take = [&](const LaneResult& result) {
    ledger.add(result);
    progress(1);
    if (ledger.result.failing() == plan.options.max_failures) throw Enough();
  };
  try {
    run_in_order(lanes, std::min<uint64_t>(lanes, plan.options.threads.value_or(available_threads())),
                 [&](uint64_t lane, unsigned /*worker*/) { return run_in_batch(plan, lane, take); });
  } catch (const Enough&) {
    ledger.result.cut_short = ledger.result.lanes < lanes;
  }
  monitor.end_run();
}

}  // namespace

SimResult sim(const Testbench& bench, const SimOptions& options, Console& console) {
  const SimPlan plan(bench, options);
  SimLedger ledger(plan, console);
  SimResult& result = ledger.result;
  std::optional<OutputFile> waveform;
  if (!options.vcd.empty()) waveform.emplace(options.vcd);
  if (plan.has_idle_seeds())
    console.note(
        {Severity::Warning, "lanes-alike", "",
         fmt::format("all lanes{} are alike, since the bench draws no number from a lane's own streams",
                     plan.test_of(0).name.empty() ? "" : " of a test"),
         "", "use $urandom, or pass a seed with a plusarg such as +seed={seed}"});

  const Stopwatch watch;
  if (const LaneRange lanes = plan.lanes(); lanes.count == 1) {
    const LaneResult lane = run_lane(plan, lanes.first, &console, waveform ? &*waveform : nullptr);
    ledger.add(lane);
    result.alone = lane.end;
  } else {
    run_batch(plan, ledger, console);
  }
  result.seconds = watch.seconds();
  result.precision = bench.precision();

  if (waveform && !result.alone) {
    const uint64_t lane = result.groups.empty() ? 0 : result.groups[0].earliest.lane;
    console.note({Severity::Note, "one-lane-shown", "--vcd", fmt::format("the waveform is of lane {}", lane),
                  "", "choose another with --lane"});
    std::ignore = run_lane(plan, lane, nullptr, &*waveform);
  }
  if (waveform) waveform->commit();
  ledger.finish();
  return std::move(result);
}

}  // namespace verilane
