#include "workflows/model/choose_backend.h"

#include <fmt/core.h>

#include "cuda/gpu.h"
#include "engine/costs.h"
#include "native/cpu.h"

namespace verilane {
namespace {

/// The interpreter takes about 40 ns a node, so this many take as long as the shortest compile.
constexpr double kMostInterpretedNodes = 5e6;

// Fitted to the benchmark designs on Sapphire Rapids and an H100, for each instruction of CycleCosts::batch.
constexpr double kCpuSeconds = 0.37e-9;
constexpr double kGpuSeconds = 0.9e-9;
constexpr double kGpuCompileSeconds = 0.5e-3;
constexpr double kGpuStartSeconds = 0.4;

double gpu_start_seconds(double instructions) { return kGpuStartSeconds + kGpuCompileSeconds * instructions; }

double frame_cycles(const Stimulus& stimulus, const Target& target, unsigned side_by_side) {
  return static_cast<double>(ceil_div(stimulus.lanes, uint64_t{target.frame_lanes()} * side_by_side)) *
         static_cast<double>(stimulus.cycles());
}

}  // namespace

BackendChoice choose_backend(const Model& model, const Stimulus& stimulus, const EngineOptions& options) {
  const double lane_cycles = static_cast<double>(stimulus.lanes) * static_cast<double>(stimulus.cycles());
  if (lane_cycles * static_cast<double>(model.cycle_graph().nodes.size()) < kMostInterpretedNodes)
    return {BackendKind::Interp, "the job is shorter than a compile"};
  const Target cpu = Target::of(native::best_isa());
  const Target gpu = Target::of(Isa::Cuda);
  BackendChoice on_cpu{backend_of(cpu.isa), "the job is too small to repay a GPU's start"};
  if (stimulus.lanes <= gpu.frame_lanes() || options.form == KernelForm::Array) return on_cpu;

  // Most jobs are too short even unfolded and unsimplified, which spares them a fold that the run repeats.
  const double most_instructions = CycleCosts(model.cycle_graph(), cpu).batch;
  if (kCpuSeconds * most_instructions * frame_cycles(stimulus, cpu, options.threads) <
      gpu_start_seconds(most_instructions))
    return on_cpu;

  PassLog log;
  const CycleCosts costs(to_array_graph(model.cycle_graph(), loaded_memories(stimulus), log), cpu);
  const double cpu_seconds =
      kCpuSeconds * std::min(costs.batch * frame_cycles(stimulus, cpu, options.threads),
                             costs.array * lane_cycles / options.threads);
  const double start_seconds = gpu_start_seconds(costs.batch);
  if (cpu_seconds < start_seconds || costs.faster_form(stimulus.lanes, gpu) == KernelForm::Array)
    return on_cpu;

  try {
    const uint32_t multiprocessors = cuda::find_gpu(options).multiprocessors;
    const double gpu_seconds =
        start_seconds + kGpuSeconds * costs.batch * frame_cycles(stimulus, gpu, multiprocessors);
    if (gpu_seconds >= cpu_seconds) return on_cpu;
    return {BackendKind::Cuda, fmt::format("about {:.0f} s with its start, against {:.0f} s on the CPU",
                                           gpu_seconds, cpu_seconds)};
  } catch (const Error& error) {
    return {on_cpu.kind, "no GPU can be used", cpu_instead(error)};
  }
}

Diagnostic cpu_instead(const Error& gpu_error) {
  return {Severity::Note, "cpu-instead", "",
          fmt::format("running on {}, since the GPU cannot be used: {}", isa_name(native::best_isa()),
                      gpu_error.diagnostic().message)};
}

}  // namespace verilane
