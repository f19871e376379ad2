// Times our GPU code as the GPU yardstick times itself: the median of eleven runs in one process. Prints a
// line for each way: its name, then the first run's compute, and the median compute, pipeline and transforms.
#include <fmt/core.h>

#include <algorithm>

#include "apps/syllables/failure.h"
#include "apps/syllables/gpu/gpu.h"
#include "apps/syllables/solve.h"

namespace verilane::syllables {
namespace {

constexpr size_t kRuns = 11;

void measure(const char* name, const std::function<Solution()>& run, std::vector<uint32_t>& answers) {
  std::vector<Solution> runs(kRuns);
  std::ranges::generate(runs, run);
  if (answers.empty()) answers = runs[0].answers;
  if (std::ranges::count(runs, answers, &Solution::answers) != kRuns)
    throw internal_error(fmt::format("{} gave other answers", name));
  const double first = runs[0].stats.compute_seconds;
  const auto median = [&](auto seconds) {
    std::ranges::sort(runs, {}, seconds);
    return std::invoke(seconds, runs[kRuns / 2]);
  };
  fmt::print("{} {} {} {} {}\n", name, first,
             median([](const Solution& s) { return s.stats.compute_seconds; }),
             median([](const Solution& s) { return s.stats.pipeline_seconds; }),
             median(&Solution::transform_seconds));
}

void measure_all(const Problem& problem) {
  const EngineOptions options;
  std::vector<uint32_t> answers;
  measure(
      "direct",
      [&] {
        return solve(problem, {Method::Direct, BackendKind::Cuda}, options);
      },
      answers);
  measure(
      "ntt-fused", [&] { return gpu::ntt(problem, options, gpu::Transforms::Fused); }, answers);
  measure(
      "ntt-staged", [&] { return gpu::ntt(problem, options, gpu::Transforms::Staged); }, answers);
}

}  // namespace
}  // namespace verilane::syllables

int main(int argc, char** argv) try {
  verilane::syllables::measure_all(verilane::syllables::read_problem(argc > 1 ? argv[1] : "-"));
} catch (...) {
  return verilane::syllables::report_failure();
}
