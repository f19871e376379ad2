#include "workflows/model/backends.h"

#include <fmt/core.h>

#include "cuda/gpu.h"
#include "engine/costs.h"
#include "engine/prepare.h"
#include "engine/run.h"
#include "engine/tuning.h"
#include "native/cpu.h"
#include "sim/stimulus/value_text.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "support/tools.h"
#include "workflows/model/reference_backend.h"

namespace verilane {
namespace {

class OwnBackend final : public Backend {
 public:
  OwnBackend(Model model, std::optional<Isa> isa, EngineOptions options)
      : model_(std::move(model)), isa_(isa), options_(std::move(options)) {}

  RunStats run(const Stimulus& stimulus, TraceSink& sink, const Progress& progress) override {
    if (!isa_)
      return run_job({model_.cycle_graph(), stimulus, sink, progress}, KernelForm::Array,
                     *make_processor(isa_, options_), options_);
    const Stopwatch watch;
    PassLog log;
    const auto [form, graph] =
        to_kernel_graph(model_.cycle_graph(), stimulus, Target::of(*isa_), options_.form, log);
    const double graph_seconds = watch.seconds();
    const EngineOptions options = with_tuning(options_, {model_.design().netlist(), *isa_, form});
    RunStats stats =
        run_job({graph, stimulus, sink, progress}, form, *make_processor(isa_, options), options);
    stats.compile_seconds += graph_seconds;
    stats.generate_seconds += graph_seconds;
    return stats;
  }

 private:
  Model model_;
  std::optional<Isa> isa_;
  EngineOptions options_;
};

void require_available(BackendKind kind) {
  const std::optional<Isa> isa = isa_of(kind);
  if (isa == Isa::Cuda) {
    std::ignore = cuda::find_gpus();
  } else if (isa && !native::supports(*isa)) {
    throw environment_error("no-instruction-set",
                            fmt::format("this processor cannot run {}", backend_name(kind)),
                            fmt::format("use --backend {}", isa_name(native::best_isa())));
  } else if (kind == BackendKind::Icarus) {
    for (const Tool tool : {Tool::Iverilog, Tool::Vvp}) std::ignore = require_tool(tool);
  } else if (kind == BackendKind::Verilator) {
    for (const Tool tool : {Tool::Verilator, Tool::Cxx}) std::ignore = require_tool(tool);
  }
}

}  // namespace

std::unique_ptr<Processor> make_processor(std::optional<Isa> isa, const EngineOptions& options) {
  if (!isa) return std::make_unique<HostProcessor>(options.threads);
  return isa == Isa::Cuda ? cuda::make_processor(options) : native::make_processor(*isa, options);
}

std::string_view backend_name(BackendKind kind) {
  constexpr std::array kNames = {"interp", "portable", "avx2", "avx512", "cuda", "icarus", "verilator"};
  return kNames.at(static_cast<size_t>(kind));
}

std::optional<BackendKind> parse_backend(std::string_view name) {
  const std::string wanted = to_lower(trim(name));
  if (wanted == "auto") return std::nullopt;
  std::string names = "auto";
  for (const BackendKind kind : kBackendKinds) {
    if (backend_name(kind) == wanted) return kind;
    names += fmt::format(", {}", backend_name(kind));
  }
  throw input_error("unknown-backend", "", fmt::format("there is no back end {}", excerpt(name)),
                    "choose from " + names);
}

std::optional<Isa> isa_of(BackendKind kind) {
  for (const Isa isa : {Isa::Portable, Isa::Avx2, Isa::Avx512, Isa::Cuda})
    if (backend_of(isa) == kind) return isa;
  return std::nullopt;
}

BackendKind backend_of(Isa isa) {
  constexpr std::array kKinds = {BackendKind::Portable, BackendKind::Avx2, BackendKind::Avx512,
                                 BackendKind::Cuda};
  return kKinds.at(static_cast<size_t>(isa));
}

std::optional<Diagnostic> why_unavailable(BackendKind kind) {
  try {
    require_available(kind);
    return std::nullopt;
  } catch (const Error& error) {
    return error.diagnostic();
  }
}

std::unique_ptr<Backend> make_backend(BackendKind kind, const Model& model, const EngineOptions& options) {
  const std::optional<DesignSources>& sources = model.design().sources();
  if (is_reference(kind) && model.is_altered())
    throw input_error(
        "own-backends-only", "",
        fmt::format("{} runs the source as it is, and this job changes its logic", backend_name(kind)),
        "leave out --backend");
  if (is_reference(kind) && !sources)
    throw input_error("no-source", "",
                      fmt::format("{} needs the Verilog source, not a compiled design", backend_name(kind)));
  require_available(kind);
  if (is_reference(kind)) return make_reference_backend(kind, model, *sources, options.cache);
  return std::make_unique<OwnBackend>(model, isa_of(kind), options);
}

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
