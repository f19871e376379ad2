#include "workflows/bench/bench.h"

#include <fmt/core.h>

#include <cmath>

#include "sim/stimulus/build_stimulus.h"
#include "workflows/tune/tune.h"

namespace verilane {
namespace {

Timing timing_of(const std::vector<TimedRun>& runs, Scope scope) {
  std::vector<double> warm;
  for (const TimedRun& run : std::span(runs).subspan(1)) warm.push_back(run.seconds.at(scope));
  std::ranges::sort(warm);
  const double median = (warm[(warm.size() - 1) / 2] + warm[warm.size() / 2]) / 2;
  return {runs[0].seconds.at(scope), warm.front(), median, warm.back()};
}

/// As `run` has it, with lanes that end at assertions.
ModelOptions judged(ModelOptions options) {
  options.verdicts = true;
  return options;
}

class Bench {
 public:
  Bench(const Design& design, const Setup& setup, const BenchOptions& options, const RunProgram& run_program,
        Monitor& monitor)
      : setup_(setup),
        options_(options),
        run_program_(run_program),
        monitor_(monitor),
        model_(design, judged(setup.model)),
        stimulus_(build_stimulus(setup.stimulus, model_.stimulus_target())) {}

  BenchTimes time_all() {
    const bool named = !options_.backends.empty();
    std::vector<BackendKind> kinds;
    for (const BackendKind kind : kBackendKinds)
      if (named ? std::ranges::count(options_.backends, kind) != 0 : !why_unusable(kind, setup_.engine))
        kinds.push_back(kind);
    // Those that run the whole job go first: they show how far its lanes get.
    std::stable_partition(kinds.begin(), kinds.end(),
                          [](BackendKind kind) { return isa_of(kind).has_value(); });

    BenchTimes times{stimulus_.lanes, stimulus_.cycles()};
    for (const BackendKind kind : kinds) {
      try {
        times.backends.push_back(time(kind));
      } catch (const Error& error) {
        if (named || !is_reference(kind)) throw;
        monitor_.note({Severity::Note, "backend-skipped", "",
                       fmt::format("{} is left out: {}", backend_name(kind), error.diagnostic().message)});
      }
    }
    return times;
  }

 private:
  BackendTimes time(BackendKind kind) {
    // A refusal comes from here, by name. The GPU is left asleep, though: waking it is part of a first run.
    if (kind != BackendKind::Cuda) std::ignore = make_backend(kind, model_, setup_.engine);
    if (options_.tune && isa_of(kind)) tune(kind, model_, stimulus_, setup_.engine, monitor_);
    const Sample sample =
        choose_sample(kind, model_.design().netlist(), stimulus_,
                      options_.full ? INFINITY : static_cast<double>(options_.budget_seconds));
    BackendTimes times{kind, sample.lanes(), sample.cycles};
    times.projected = times.lanes < stimulus_.lanes || times.cycles < stimulus_.cycles();

    std::vector<TimedRun> runs;
    const Progress progress =
        monitor_.begin_run(backend_name(kind), static_cast<double>(options_.repeats + 1));
    while (runs.size() <= options_.repeats) {
      runs.push_back(times.projected ? project(kind, sample) : run_program_(kind));
      progress(1);
    }
    monitor_.end_run();
    if (!times.projected) job_lane_cycles_ = runs[0].lane_cycles;
    for (const auto& [scope, seconds] : runs[0].seconds) times.seconds[scope] = timing_of(runs, scope);
    return times;
  }

  /// On one thread, since a sample may have too few lanes for more.
  TimedRun project(BackendKind kind, const Sample& sample) {
    EngineOptions engine = setup_.engine;
    engine.threads = 1;
    const Stimulus part = restrict_stimulus(stimulus_, stimulus_.first_lane, sample.lanes(), sample.cycles);
    NoRows rows;
    const RunStats stats = make_backend(kind, model_, engine)->run(part, rows, [](uint64_t) {});
    const auto size_of = [](const Stimulus& stimulus) {
      return static_cast<double>(stimulus.lanes) * static_cast<double>(stimulus.cycles());
    };
    const double scale = job_lane_cycles_
                             ? static_cast<double>(*job_lane_cycles_) / static_cast<double>(stats.lane_cycles)
                             : size_of(stimulus_) / size_of(part);
    return {{{Scope::Compile, stats.compile_seconds},
             {Scope::Compute, stats.compute_seconds * scale},
             {Scope::Pipeline, stats.pipeline_seconds * scale}}};
  }

  const Setup& setup_;
  const BenchOptions& options_;
  const RunProgram& run_program_;
  Monitor& monitor_;
  Model model_;
  Stimulus stimulus_;
  std::optional<uint64_t> job_lane_cycles_;
};

}  // namespace

std::string_view scope_name(Scope scope) {
  constexpr std::array kNames = {"prepare", "compile", "compute", "pipeline", "program", "process"};
  return kNames.at(static_cast<size_t>(scope));
}

BenchResult bench(const Design& design, const Setup& setup, const BenchOptions& options,
                  const RunProgram& run_program, Monitor& monitor) {
  BenchResult result{Bench(design, setup, options, run_program, monitor).time_all(), options.repeats};

  // Rows that the job does not record would take far longer to compare than it takes to run.
  CheckOptions comparison{{}, options.budget_seconds, options.full, !setup.stimulus.record};
  for (const BackendTimes& times : result.backends) comparison.backends.push_back(times.kind);
  if (comparison.backends.size() == 1) comparison.backends.push_back(BackendKind::Interp);
  try {
    result.check = check(design, setup, comparison, monitor);
  } catch (const Error& error) {
    if (error.diagnostic().name != "nothing-compared") throw;
    Diagnostic warning = error.diagnostic();
    warning.severity = Severity::Warning;
    monitor.note(warning);
  }
  return result;
}

}  // namespace verilane
