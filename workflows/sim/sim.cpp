#include "workflows/sim/sim.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/formats/csv_text.h"
#include "support/file_blocks.h"
#include "support/interrupt.h"
#include "workflows/run/lane_files.h"
#include "workflows/sim/backends.h"
#include "workflows/sim/lane.h"
#include "workflows/sim/unknown_origin.h"

namespace verilane {
namespace {

/// Takes the lanes' ends in order. Its files are opened at once, so that a bad path fails before the run.
class SimLedger {
 public:
  SimLedger(const SimPlan& plan, Monitor& monitor)
      : bench_(plan.bench), options_(plan.options), monitor_(monitor), has_witnesses_(plan.has_witnesses()) {
    options_.coverage.check();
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
    sums.add_lane(end.lane, lane.counts, has_witnesses_);
    if (!options_.logs.empty()) keep_log(lane);
    if (summary_) add_row(end);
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
  Sums sums;

 private:
  void count(const SimEnd& end) {
    ++result.effort.lanes;
    ++result.counts.at(static_cast<size_t>(end.verdict));
    if (end.verdict == Verdict::Passed) return;
    if (result.failures.size() < SimResult::kMostListed) result.failures.push_back(end);
    result.add({1, end});
  }

  /// Most lanes end as the one before did.
  void add_row(const SimEnd& end) {
    const auto texts = [](const SimEnd& each) {
      return std::tie(each.reason, each.where, each.test, each.message);
    };
    if (cells_.empty() || texts(end) != texts(last_)) {
      last_ = end;
      cells_ = fmt::format("{},{},{},{}", name_cell(end.reason), name_cell(end.where), name_cell(end.test),
                           name_cell(end.message.substr(0, end.message.find_first_of("\r\n"))));
    }
    summary_->write(fmt::format("{},{},{},{}\n", end.lane, verdict_name(end.verdict), end.time, cells_));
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
  const bool has_witnesses_;
  std::set<std::string> warned_;
  std::optional<OutputFile> summary_;
  SimEnd last_;
  std::string cells_;
  std::optional<OutputFile> junit_;
  std::optional<TempDir> scratch_;
  std::optional<OutputFile> cases_;  // The totals come first in the file, so these wait in another.
};

/// A kernel sums its lanes' counts as they end, so those past a limit on failures cannot be taken out again.
Coverage counted_again(const SimPlan& plan, const Effort& effort) {
  SimOptions options = plan.options;
  options.range = {plan.lanes().first, effort.lanes};
  options.is_part = true;
  options.backend = effort.backend;
  options.max_failures.reset();
  options.summary = options.junit = options.vcd = options.fst = options.logs = "";
  options.keep_logs = false;
  Console silent;
  return sim(plan.bench, options, silent).coverage;
}

void refuse_repeated_calls(const SimPlan& plan) {
  if (plan.is_alone() || !plan.foreign->has_effects()) return;
  const SimOptions& options = plan.options;
  if (!options.vcd.empty() || !options.fst.empty())
    throw input_error("conflicting-options", options.vcd.empty() ? "--fst" : "--vcd",
                      "the waveform's replay would repeat the calls outside Verilog",
                      "choose one lane with --lane");
  if (options.max_failures && options.coverage.is_wanted())
    throw input_error(
        "conflicting-options", "--max-failures",
        "counting the coverage of a run that is cut short would repeat the calls outside Verilog",
        "leave out --max-failures");
}

}  // namespace

void SimResult::add(const SimGroup& group) {
  const SimEnd& end = group.earliest;
  const auto same = std::ranges::find_if(groups, [&](const SimGroup& other) {
    return other.earliest.where == end.where && other.earliest.reason == end.reason;
  });
  if (same == groups.end()) return groups.push_back(group);
  same->lanes += group.lanes;
  if (end.time < same->earliest.time) same->earliest = end;
}

SimResult sim(const Testbench& bench, const SimOptions& options, Console& console,
              const std::function<void(const SimEnd&)>& hear) {
  struct Stop : std::exception {};
  const SimPlan plan(bench, options);
  refuse_repeated_calls(plan);
  SimLedger ledger(plan, console);
  SimResult& result = ledger.result;
  result.top = bench.name();
  result.precision = bench.program.precision;
  const std::unique_ptr<WaveFile> waveform =
      options.vcd.empty() && options.fst.empty() ? nullptr : open_waveforms(options.vcd, options.fst);
  if (plan.has_idle_seeds())
    console.note(
        {Severity::Warning, "lanes-alike", "",
         fmt::format("all lanes{} are alike, since the bench draws no number from a lane's own streams",
                     plan.test_of(0).name.empty() ? "" : " of a test"),
         "", "use $urandom, or pass a seed with a plusarg such as +seed={seed}"});

  const auto take = [&](const LaneResult& lane) {
    ledger.add(lane);
    if (hear) hear(lane.end);
    if (plan.is_alone()) result.alone = lane.end;
    result.cut_short = result.failing() == options.max_failures && result.effort.lanes < plan.lanes().count;
    if (result.cut_short) throw Stop();
  };
  const auto look_in = [&] {
    result.is_interrupted = was_interrupted();
    if (result.is_interrupted) throw Stop();
    console.tally(result.count(Verdict::Passed), result.failing());
  };
  const auto take_error = [&](uint64_t lane, const Error& error) {
    constexpr size_t kMostErrors = 3;  // Each may have taken long to reach its bound.
    if (!is_runaway(error)) throw in_lane(lane, error);
    result.errors.push_back(in_lane(lane, error).diagnostic());
    if (result.errors.size() == kMostErrors) throw Stop();
  };
  try {
    run_bench(plan,
              {plan.is_alone() ? &console : nullptr, take, look_in, take_error,
               [&](const Sums& sums) { ledger.sums.add(sums); }},
              console, plan.is_alone() ? waveform.get() : nullptr, result.effort);
  } catch (const Stop&) {
    console.end_run();
    if (result.is_interrupted) return std::move(result);
  }

  if (waveform && !plan.is_alone() && result.effort.lanes != 0) {
    const uint64_t lane = result.groups.empty() ? plan.lanes().first : result.groups[0].earliest.lane;
    console.note({Severity::Note, "one-lane-shown", options.vcd.empty() ? "--fst" : "--vcd",
                  fmt::format("the waveform is of lane {}", lane), "", "choose another with --lane"});
    std::ignore = interpret_lane(plan, lane, {.waveform = waveform.get()});
  }
  ledger.finish();
  if (result.cut_short && options.coverage.is_wanted()) {
    result.coverage = counted_again(plan, result.effort);
  } else if (!result.cut_short && !is_reference(result.effort.backend)) {
    result.coverage = Coverage::of(bench.counters.points, ledger.sums);
    result.coverage.apply(options.coverage);
  }
  if (bench.four_state && result.alone && result.alone->verdict == Verdict::Failed &&
      !is_reference(result.effort.backend) && !plan.foreign->has_effects())
    if (const std::optional<Diagnostic> origin = find_unknown_origin(plan, result.alone->lane))
      console.note(*origin);
  return std::move(result);
}

}  // namespace verilane
