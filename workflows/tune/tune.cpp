#include "workflows/tune/tune.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "engine/tuning.h"
#include "support/process.h"
#include "support/tools.h"
#include "workflows/tune/trial.h"

namespace verilane {
namespace {

constexpr int kRounds = 5;
constexpr double kLeastGain = 1.03;  ///< A smaller one is as likely to be noise.

std::vector<fs::path> other_compilers() {
  std::vector<fs::path> compilers;
  for (const char* name : {"g++", "clang++"})
    if (const std::optional<fs::path> path = find_program(name);
        path && !fs::equivalent(*path, require_tool(Tool::Cxx)))
      compilers.push_back(*path);
  return compilers;
}

class Search {
 public:
  Search(const Trial& trial, Monitor& monitor)
      : trial_(trial), monitor_(monitor), expected_(trial.run({}).results), seen_{trial.identity({})} {}

  [[nodiscard]] double default_seconds() const { return least_seconds({Tuning()})[0]; }

  /// Tries the best tuning so far with each of the values in one place.
  template <class Value>
  void vary(Value Tuning::*choice, const std::vector<Value>& values) {
    std::vector<Tuning> candidates;
    for (const Value& value : values) {
      Tuning candidate = best_;
      candidate.*choice = value;
      if (seen_.insert(trial_.identity(candidate)).second) candidates.push_back(candidate);
    }
    candidates = sound_ones(candidates);
    if (candidates.empty()) return;
    timed_ += candidates.size();
    candidates.push_back(best_);
    const std::vector<double> seconds = least_seconds(candidates);
    const auto fastest = std::ranges::min_element(seconds);
    if (*fastest * kLeastGain < seconds.back()) best_ = candidates[fastest - seconds.begin()];
  }

  /// A winner was picked partly for its luck, so it must beat the defaults again.
  Tuning conclude(BackendKind backend) {
    std::string gain;
    if (to_string(best_) != to_string(Tuning())) {
      const std::vector<double> seconds = least_seconds({best_, {}});
      if (seconds[0] * kLeastGain < seconds[1]) {
        gain = fmt::format(", {:.2f} times as fast as the defaults", seconds[1] / seconds[0]);
      } else {
        best_ = {};
      }
    }
    monitor_.note({Severity::Note, "tuned", "",
                   fmt::format("of {} tunings timed on {}, kept {}{}", timed_, backend_name(backend),
                               to_string(best_), gain)});
    return best_;
  }

 private:
  /// Compiles them side by side, and drops those that fail or give other results.
  std::vector<Tuning> sound_ones(const std::vector<Tuning>& candidates) {
    std::vector<std::string> faults(candidates.size());
    parallel_for(candidates.size(), available_threads(), [&](size_t i) {
      try {
        if (trial_.run(candidates[i]).results != expected_)
          faults[i] = "its results differ from the defaults'";
      } catch (const Error& error) {
        faults[i] = error.diagnostic().message;
      }
    });
    std::vector<Tuning> sound;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (faults[i].empty()) {
        sound.push_back(candidates[i]);
      } else {
        monitor_.note({Severity::Warning, "tuning-rejected", "",
                       fmt::format("'{}' is not used: {}", to_string(candidates[i]), faults[i])});
      }
    }
    return sound;
  }

  /// They take turns, so that a busy spell slows all alike.
  [[nodiscard]] std::vector<double> least_seconds(const std::vector<Tuning>& tunings) const {
    std::vector<double> least(tunings.size(), INFINITY);
    for (int round = 0; round < kRounds; ++round)
      for (size_t i = 0; i < tunings.size(); ++i)
        least[i] = std::min(least[i], trial_.run(tunings[i]).seconds);
    return least;
  }

  const Trial& trial_;
  Monitor& monitor_;
  std::string expected_;
  std::set<std::string> seen_;
  Tuning best_;
  size_t timed_ = 1;
};

}  // namespace

void tune(BackendKind backend, const Model& model, const Stimulus& stimulus, const EngineOptions& options,
          Monitor& monitor) {
  const std::optional<Isa> isa = isa_of(backend);
  if (!isa) {
    monitor.note(
        {Severity::Note, "tuned", "", fmt::format("{} has no kernels to tune", backend_name(backend))});
    return;
  }
  if (const std::optional<Diagnostic> why = why_unavailable(backend)) throw Error(Fault::Environment, *why);
  const Trial trial(*isa, model, stimulus, options);
  Search search(trial, monitor);
  // A shorter job would time the loading of a kernel, and later runs would be stuck with the outcome.
  if (search.default_seconds() < (isa == Isa::Cuda ? 0.1e-3 : 2e-3)) {
    monitor.note({Severity::Note, "tuned", "",
                  fmt::format("the job is too short to tune on {}", backend_name(backend)), "",
                  "give it more cycles or lanes"});
    return;
  }
  if (isa != Isa::Cuda) {
    search.vary(&Tuning::compiler, other_compilers());
    search.vary(&Tuning::optimisation, {3U});
  } else if (trial.form() == KernelForm::Batch) {
    search.vary(&Tuning::warps, {1U, 2U, 4U, 8U, 16U});
  }
  if (trial.has_stream()) {
    search.vary(&Tuning::unroll, {32U, 64U, 256U});
    search.vary(&Tuning::tally_planes, {11U, 14U});  // With fewer, a chunk could be shorter than its warm-up.
    if (isa == Isa::Cuda) search.vary(&Tuning::block_threads, {256U, 384U, 768U, 1024U});
  }
  keep_tuning(options.cache, {model.design().netlist(), *isa, trial.form()}, search.conclude(backend));
}

}  // namespace verilane
