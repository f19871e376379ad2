#include "workflows/model/backends.h"

#include <fmt/core.h>

#include <cmath>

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
    const auto [form, graph, estimates] =
        to_kernel_graph(model_.cycle_graph(), stimulus, Target::of(*isa_), options_, log);
    const double graph_seconds = watch.seconds();
    const EngineOptions options = with_tuning(options_, {model_.design().netlist(), *isa_, form});
    RunStats stats =
        run_job({graph, stimulus, sink, progress}, form, *make_processor(isa_, options), options);
    note_compiled(model_.cycle_graph(), stimulus, *isa_, form, options_);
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
    std::ignore = cuda::find_nvrtc();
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

std::optional<Diagnostic> why_unusable(BackendKind kind, const EngineOptions& options) {
  try {
    require_available(kind);
    if (kind == BackendKind::Cuda) {
      std::ignore = cuda::make_processor(options);
      cuda::require_nvrtc(cuda::find_gpu(options).architecture);
    }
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

constexpr double kShortestCompileSeconds = 0.2;
constexpr double kPassSecondsForNode = 4e-6;  // Whatever the form of kernel is.
constexpr double kGpuStartSeconds = 0.4;

double soonest_batch(const Graph& graph, Isa isa, KernelForm form, const JobSize& size) {
  double soonest = HUGE_VAL;
  for (const KernelForm each : batch_forms(form, Target::of(isa), size))
    soonest = std::min(soonest, estimate(graph, each, Target::of(isa), size).seconds());
  return soonest;
}

}  // namespace

BackendChoice choose_backend(const Model& model, const Stimulus& stimulus, const EngineOptions& options) {
  const Graph& graph = model.cycle_graph();
  JobSize size = size_of(graph, stimulus, options);
  if (interpreter_seconds(graph, size) <
      kShortestCompileSeconds + kPassSecondsForNode * static_cast<double>(graph.nodes.size()))
    return {BackendKind::Interp, "the job is shorter than a compile"};
  const Isa cpu = native::best_isa();
  BackendChoice on_cpu{backend_of(cpu), "the job is too small to repay a GPU's start"};
  if (stimulus.lanes <= kWordFrameLanes || options.form == KernelForm::Array) return on_cpu;

  // Most jobs are too short even unfolded and unsimplified, which spares them passes that the run repeats.
  if (soonest_batch(graph, cpu, options.form, size) <
      kGpuStartSeconds + soonest_batch(graph, Isa::Cuda, options.form, size))
    return on_cpu;

  PassLog log;
  const KernelGraph kernels = to_kernel_graph(graph, stimulus, Target::of(cpu), options, log);
  const double cpu_seconds = best_of(kernels.estimates).seconds();
  const auto gpu_seconds = [&] {
    return kGpuStartSeconds + soonest_batch(kernels.form == KernelForm::Array ? graph : kernels.graph,
                                            Isa::Cuda, options.form, size);
  };
  if (cpu_seconds <= gpu_seconds()) return on_cpu;

  try {
    size.multiprocessors = cuda::find_gpu(options).multiprocessors;
    if (cpu_seconds <= gpu_seconds()) return on_cpu;
    return {BackendKind::Cuda, fmt::format("about {:.0f} s with its start, against {:.0f} s on the CPU",
                                           gpu_seconds(), cpu_seconds)};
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
