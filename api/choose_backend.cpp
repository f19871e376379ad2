#include "api/choose_backend.h"

#include "native/cpu.h"

namespace verilane {
namespace {

/// The interpreter takes about 40 ns a node, so this many take as long as the shortest compile.
constexpr double kMostInterpretedNodes = 5e6;

}  // namespace

BackendChoice choose_backend(const Model& model, const Stimulus& stimulus, const EngineOptions& /*options*/) {
  const double lane_cycles = static_cast<double>(stimulus.lanes) * static_cast<double>(stimulus.cycles());
  if (lane_cycles * static_cast<double>(model.cycle_graph().nodes.size()) < kMostInterpretedNodes)
    return {BackendKind::Interp, "the job is shorter than a compile"};
  return {backend_of(native::best_isa()), "the widest instruction set of this processor"};
}

}  // namespace verilane
