#include "tests/backends/workbench.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/stimulus/build_stimulus.h"
#include "tests/backends/test_designs.h"

namespace verilane::testing {

Outcome Subject::run(const Model& model, const Stimulus& stimulus) const {
  Outcome outcome{Recording(model.results())};
  outcome.stats = make_backend(kind, model, options)->run(stimulus, outcome.rows, {});
  return outcome;
}

Outcome Subject::run(const Model& model, const StimulusOptions& stimulus) const {
  return run(model, build_stimulus(stimulus, model.stimulus_target()));
}

void Subject::check(const Model& model, const Stimulus& stimulus) const {
  const Outcome found = run(model, stimulus);
  const Outcome expected = Subject().run(model, stimulus);
  CHECK_EQ(first_difference(found.rows, expected.rows), "");
  CHECK_EQ(found.stats.lane_cycles, expected.stats.lane_cycles);
  CHECK_EQ(found.stats.lanes_finished, expected.stats.lanes_finished);
}

void Subject::check(const Model& model, const StimulusOptions& stimulus) const {
  check(model, build_stimulus(stimulus, model.stimulus_target()));
}

std::string first_difference(const Recording& found, const Recording& expected) {
  if (found.lanes() != expected.lanes()) return "different lanes have rows";
  for (const uint64_t lane : expected.lanes()) {
    const auto [first, end] = expected.cycles(lane);
    if (found.cycles(lane) != expected.cycles(lane))
      return fmt::format("lane {} has cycles {} to {}, not {} to {}", lane, found.cycles(lane).first,
                         found.cycles(lane).end, first, end);
    if (std::ranges::equal(found.rows(lane).words, expected.rows(lane).words)) continue;
    for (uint64_t cycle = first; cycle < end; ++cycle) {
      for (size_t i = 0; i < expected.outputs().size(); ++i) {
        const Bits value = found.value(lane, cycle, i) & ~expected.unknown(lane, cycle, i);
        if (value != expected.value(lane, cycle, i))
          return fmt::format("lane {}, cycle {}: {} is 0x{}, not 0x{}", lane, cycle,
                             expected.outputs()[i].name, value.hex(), expected.value(lane, cycle, i).hex());
      }
    }
    if (expected.rows(lane).unknown.empty())
      return fmt::format("lane {} has bits above a signal's width", lane);
  }
  return "";
}

std::optional<Design> test_design(const std::string& name) {
  if (const char* folder = std::getenv("VERILANE_TEST_DESIGNS"))
    return Design::load(fs::path(folder) / (name + ".vlane"));
  if (!have(Tool::Frontend)) return std::nullopt;
  return Design::elaborate(test_designs(source_path("")).at(name));
}

bool have(BackendKind kind) {
  const std::optional<Diagnostic> reason = why_unavailable(kind);
  if (reason) skip(reason->message);
  return !reason;
}

void run_body(void (*body)(Subject&), BackendKind kind, KernelForm form) {
  Subject subject{kind, {.cache = Cache(), .form = form}};
  if (have(kind)) body(subject);
}

}  // namespace verilane::testing
