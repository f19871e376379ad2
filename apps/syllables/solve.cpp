#include "apps/syllables/solve.h"

#include "apps/syllables/direct.h"
#include "native/cpu.h"

namespace verilane::syllables {

std::string_view method_name(Method /*method*/) { return "direct"; }

Plan choose_plan(const Problem& problem, std::optional<Method> /*method*/, std::optional<BackendKind> backend,
                 unsigned threads) {
  if (backend) return {Method::Direct, *backend};
  constexpr double kGpuStartSeconds = 0.4;
  const double cycles =
      static_cast<double>(problem.length) * passes_needed(problem.alphabet_size(), kLargestAlphabet);
  const bool gpu = cycles / (2.5e8 * threads) > kGpuStartSeconds && !why_unavailable(BackendKind::Cuda);
  return {Method::Direct, gpu ? BackendKind::Cuda : backend_of(native::best_isa())};
}

Solution solve(const Problem& problem, const Plan& plan, const EngineOptions& options) {
  if (const std::optional<Diagnostic> reason = why_unavailable(plan.backend))
    throw Error(Fault::Environment, *reason);
  return solve_directly(problem, plan.backend, options);
}

}  // namespace verilane::syllables
