#include "apps/syllables/solve.h"

#include <fmt/core.h>

#include "apps/syllables/designs.h"
#include "apps/syllables/direct.h"
#include "apps/syllables/gpu/gpu.h"
#include "apps/syllables/ntt/ntt.h"
#include "apps/syllables/ntt/tables.h"
#include "native/cpu.h"
#include "support/stopwatch.h"

namespace verilane::syllables {
namespace {

/// Seconds, fitted to bench/yardstick/crossover.py on Sapphire Rapids and an H200.
struct Costs {
  double start;
  double cycle;  ///< Of the direct method.
  double pair;   ///< Counted into the histogram.
  double cell;   ///< Of the histogram: each thread has its own to clear and add up.
  double point;  ///< Of one row's transforms.
};

Costs costs_of(Isa isa, unsigned threads) {
  const double share = 1.0 / threads;
  switch (isa) {
    case Isa::Cuda: return {0.3, 1.45e-11, 1.25e-11, 0, 3.5e-11};
    case Isa::Avx512: return {0, 6.4e-9 * share, 5.2e-9 * share, 4e-9, 8e-9 * share};
    case Isa::Avx2: return {0, 9e-9 * share, 5.2e-9 * share, 4e-9, 10e-9 * share};
    default: return {0, 18e-9 * share, 5.2e-9 * share, 4e-9, 18e-9 * share};
  }
}

double estimated_seconds(const Problem& problem, Method method, Isa isa, unsigned threads) {
  constexpr double kPassSeconds = 1e-4;
  const Costs costs = costs_of(isa, std::min(threads, available_threads()));
  const auto length = static_cast<double>(problem.length);
  const uint32_t size = problem.alphabet_size();
  if (method == Method::Direct)
    return costs.start + passes_needed(size, kLargestAlphabet) * (kPassSeconds + length * costs.cycle);
  return costs.start + length * costs.pair + size * (size * costs.cell + transform_size(size) * costs.point);
}

Method faster_method(const Problem& problem, Isa isa, unsigned threads) {
  const bool ntt =
      problem.length <= kLongestNttWord && estimated_seconds(problem, Method::Ntt, isa, threads) <
                                               estimated_seconds(problem, Method::Direct, isa, threads);
  return ntt ? Method::Ntt : Method::Direct;
}

Solution solve_by_ntt(const Problem& problem, BackendKind backend, const EngineOptions& options) {
  if (backend == BackendKind::Cuda) return gpu::ntt(problem, options);
  if (const std::optional<Isa> isa = isa_of(backend)) return ntt_on_cpu(problem, *isa, options.threads);
  const Stopwatch watch;
  const Model model = ntt_model(problem.alphabet_size(), options.cache);
  const double elaborate_seconds = watch.seconds();
  Solution solution = ntt_in_rtl(problem, model, backend, options);
  solution.stats.compile_seconds += elaborate_seconds;
  return solution;
}

}  // namespace

std::string_view method_name(Method method) { return method == Method::Direct ? "direct" : "ntt"; }

Plan choose_plan(const Problem& problem, std::optional<Method> method, std::optional<BackendKind> backend,
                 unsigned threads) {
  const auto method_on = [&](Isa isa) { return method.value_or(faster_method(problem, isa, threads)); };
  const auto seconds_on = [&](Isa isa) { return estimated_seconds(problem, method_on(isa), isa, threads); };
  if (backend) {
    const std::optional<Isa> isa = isa_of(*backend);
    return {isa ? method_on(*isa) : method.value_or(Method::Direct), *backend};
  }
  // Asking whether there is a GPU starts its driver, so that comes last.
  const bool gpu =
      seconds_on(Isa::Cuda) < seconds_on(native::best_isa()) && !why_unavailable(BackendKind::Cuda);
  const Isa isa = gpu ? Isa::Cuda : native::best_isa();
  return {method_on(isa), backend_of(isa)};
}

Solution solve(const Problem& problem, const Plan& plan, const EngineOptions& options) {
  if (plan.method == Method::Ntt && problem.length > kLongestNttWord)
    throw input_error(
        "word-too-long", "",
        fmt::format("N is {}, and the NTT method is exact only up to {}", problem.length, kLongestNttWord),
        "use --method direct");
  if (const std::optional<Diagnostic> reason = why_unavailable(plan.backend))
    throw Error(Fault::Environment, *reason);
  return (plan.method == Method::Direct ? solve_directly : solve_by_ntt)(problem, plan.backend, options);
}

}  // namespace verilane::syllables
