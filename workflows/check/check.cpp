#include "workflows/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/record_window.h"
#include "workflows/check/undefined_reads.h"

namespace verilane {
namespace {

Error nothing_compared(const std::string& why, const std::string& help) {
  return input_error("nothing-compared", "", "nothing was compared: " + why, help);
}

Diagnostic skip_note(BackendKind kind, const Diagnostic& cause) {
  return {Severity::Note, "backend-skipped", "",
          fmt::format("{} is left out: {}", backend_name(kind), cause.message),
          cause.detail.substr(0, cause.detail.find('\n'))};
}

std::vector<Contender> enlist(const Model& model, const Stimulus& stimulus, const Setup& setup,
                              const CheckOptions& options) {
  const bool named = !options.backends.empty();
  const double seconds = options.full ? INFINITY : static_cast<double>(options.budget_seconds);
  std::vector<Contender> contenders;
  for (const BackendKind kind : kBackendKinds) {
    if (named ? std::ranges::count(options.backends, kind) == 0 : why_unavailable(kind).has_value()) continue;
    Contender& contender = contenders.emplace_back(
        Contender{.kind = kind,
                  .sample = choose_sample(kind, model.design().netlist(), stimulus, seconds),
                  .optional = !named && is_reference(kind)});
    try {
      contender.backend = make_backend(kind, model, setup.engine);
    } catch (const Error& error) {
      if (!contender.optional) throw;
      contender.dropped = error.diagnostic();
    }
  }
  if (contenders.size() < 2) throw nothing_compared("there is only one back end", "name two with --backends");
  return contenders;
}

class Checker {
 public:
  Checker(const Model& model, const Stimulus& stimulus, Monitor& monitor)
      : model_(model), stimulus_(stimulus), monitor_(monitor) {}

  /// A sample that ends before recording starts would have no rows, so those are compared first, apart and
  /// from cycle 0. The others then run the job just as it was given.
  std::optional<Mismatch> run(std::vector<Contender>& contenders) {
    std::vector<Contender*> early;
    std::vector<Contender*> late;
    for (Contender& contender : contenders)
      if (!contender.dropped)
        (contender.sample.cycles <= first_recorded_cycle(stimulus_) ? early : late).push_back(&contender);
    if (auto mismatch = early.empty() ? std::nullopt : run_early(early, late)) return mismatch;
    return run_group(late, stimulus_);
  }

 private:
  /// The fastest of the others joins them, on the least sample that holds all of theirs.
  std::optional<Mismatch> run_early(std::vector<Contender*> early, const std::vector<Contender*>& late) {
    Sample widest;
    for (const Contender* contender : early) {
      widest.cycles = std::max(widest.cycles, contender->sample.cycles);
      if (contender->sample.lanes() > widest.lanes()) widest.ranges = contender->sample.ranges;
    }
    if (late.empty()) return run_group(early, recorded_from(stimulus_, 0));
    const auto fast = std::find_if(late.rbegin(), late.rend(),
                                   [](const Contender* c) { return isa_of(c->kind).has_value(); });
    Contender& guest = *(fast != late.rend() ? *fast : late.front());
    early.push_back(&guest);
    std::swap(guest.sample, widest);
    std::optional<Mismatch> mismatch = run_group(early, recorded_from(stimulus_, 0));
    if (late.size() > 1) std::swap(guest.sample, widest);
    return mismatch;
  }

  std::optional<Mismatch> run_group(const std::vector<Contender*>& group, const Stimulus& stimulus) {
    if (group.size() < 2) return std::nullopt;
    double lane_cycles = 0;
    for (const Contender* contender : group)
      lane_cycles +=
          static_cast<double>(contender->sample.lanes()) * static_cast<double>(contender->sample.cycles);
    std::optional<Mismatch> mismatch =
        compare(group, model_.results(), stimulus, monitor_.begin_run("check", lane_cycles));
    monitor_.end_run();
    return mismatch;
  }

  const Model& model_;
  const Stimulus& stimulus_;
  Monitor& monitor_;
};

}  // namespace

CheckResult check(const Design& design, const Setup& setup, const CheckOptions& options, Monitor& monitor) {
  const Model model(design, setup.model);
  Stimulus stimulus = build_stimulus(setup.stimulus, model.stimulus_target());
  if (options.last_rows_only) {
    stimulus = recorded_from(stimulus, stimulus.cycles() - 1);
    stimulus.last_rows = LastRows::Stopped;
  }
  if (model.results().empty())
    throw nothing_compared("the design has no outputs", "name signals with --watch");

  CheckResult result{.contenders = enlist(model, stimulus, setup, options)};
  result.mismatch = Checker(model, stimulus, monitor).run(result.contenders);
  result.effort = {result.contenders[0].kind, stimulus.lanes, stimulus.cycles(), result.contenders[0].stats};
  for (const Contender& contender : result.contenders)
    if (contender.dropped) monitor.note(skip_note(contender.kind, *contender.dropped));

  if (!result.mismatch) {
    if (std::ranges::none_of(result.contenders, &Contender::known_bits))
      throw nothing_compared("no recorded bit was known on two back ends",
                             "reset the design, or record earlier cycles");
  } else if (std::ranges::any_of(result.mismatch->values, is_reference, &Mismatch::Value::backend)) {
    result.explanations = undefined_reads(model, setup, stimulus, *result.mismatch);
  }
  return result;
}

}  // namespace verilane
