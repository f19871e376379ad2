#include "tests/backends/bench_comparison.h"

#include <fmt/core.h>

#include "support/text.h"
#include "tests/backends/lockstep_runner.h"
#include "workflows/sim/compiled.h"
#include "workflows/sim/lane.h"

namespace verilane::testing {
namespace {

class Transcript final : public Console {
 public:
  void print(std::string_view more) override { text += more; }
  void display(std::string_view more) override { text += more; }
  void note(const Diagnostic& diagnostic) override { text += to_string(diagnostic) + '\n'; }

  void add(const SimEnd& end) {
    text += fmt::format("lane {} {} at {}: {}: {}\n", end.lane, verdict_name(end.verdict), end.time,
                        end.cause(), end.message);
  }
  void add(const Testbench& bench, const Sums& sums) {
    const Coverage coverage = Coverage::of(bench.counters.points, sums);
    for (size_t i = 0; i < coverage.points.size(); ++i)
      text += fmt::format("{} of {} at {}: {}, first in lane {}\n", full_name(coverage.points[i]),
                          coverage.points[i].scope, coverage.points[i].where, coverage.sums.counts[i],
                          coverage.sums.witnesses.first_to_reach(i).value_or(UINT64_MAX));
  }
  void run(const std::function<void()>& lanes) {
    try {
      lanes();
    } catch (const Error& error) {
      text += error.diagnostic().name + '\n';
      if (error.fault() != Fault::Input) note(error.diagnostic());
    }
  }

  std::string text;
};

std::string interpreted(const SimPlan& plan) {
  Transcript transcript;
  transcript.run([&] {
    Sums sums;
    for (uint64_t lane = plan.lanes().first; lane < plan.lanes().first + plan.lanes().count; ++lane) {
      const LaneResult result = interpret_lane(
          plan, lane, {plan.is_alone() ? &transcript : nullptr, nullptr, plan.is_alone(), plan.is_alone()});
      transcript.add(result.end);
      sums.add_lane(lane, result.counts, plan.has_witnesses());
    }
    transcript.add(plan.bench, sums);
  });
  return transcript.text;
}

std::string compiled(const SimPlan& plan, std::optional<Isa> isa) {
  Transcript transcript;
  transcript.run([&] {
    const uint32_t lanes = isa == Isa::Cuda  ? kWordFrameLanes
                           : plan.is_alone() ? 1
                                             : Target::of(isa.value_or(Isa::Portable)).vector_bits / 32;
    const lockstep::Plan kernel = plan_kernel(plan, isa.value_or(Isa::Portable), lanes);
    const std::unique_ptr<Processor> processor =
        isa ? make_processor(isa, plan.options.engine) : std::make_unique<LockstepInterpreter>(kernel);
    if (isa) load_kernel(plan, kernel, *processor);
    run_compiled(plan, kernel, *processor, plan.lanes(),
                 {.console = plan.is_alone() ? &transcript : nullptr,
                  .take = [&](const LaneResult& lane) { transcript.add(lane.end); },
                  .take_sums = [&](const Sums& sums) { transcript.add(plan.bench, sums); }});
  });
  return transcript.text;
}

}  // namespace

std::string change_by_coverage(const Testbench& counted, const Testbench& plain, const SimOptions& options) {
  const std::string before = interpreted(SimPlan(plain, options));
  return interpreted(SimPlan(counted, options)).starts_with(before) ? ""
                                                                    : "counting coverage changes the run";
}

std::string first_difference(const Testbench& bench, std::optional<Isa> isa, uint64_t seeds,
                             SimOptions options) {
  for (const uint64_t count : {uint64_t{1}, seeds}) {
    options.seeds = count;
    const SimPlan plan(bench, options);
    const std::array texts = {interpreted(plan), compiled(plan, isa)};
    const std::array lines = {split(texts[0], '\n'), split(texts[1], '\n')};
    const auto [wanted, found] = std::ranges::mismatch(lines[0], lines[1]);
    if (texts[0] != texts[1])
      return fmt::format("with {} seeds, line {}: the interpreter has '{}', and the kernel '{}'", count,
                         wanted - lines[0].begin() + 1, wanted == lines[0].end() ? "" : *wanted,
                         found == lines[1].end() ? "" : *found);
  }
  return "";
}

}  // namespace verilane::testing
