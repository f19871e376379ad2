#include "workflows/doctor/doctor.h"

#include <fmt/core.h>

#include "cuda/gpu.h"
#include "support/cache_space.h"
#include "support/memory.h"
#include "support/process.h"
#include "support/text.h"
#include "support/tools.h"
#include "verilator_model/verilator_compile.h"
#include "workflows/model/backends.h"

namespace verilane {
namespace {

std::string complaint(const Diagnostic& diagnostic) {
  return diagnostic.help.empty() ? diagnostic.message : diagnostic.message + "; " + diagnostic.help;
}

std::string describe_tool(Tool tool) {
  const fs::path path = require_tool(tool);
  const bool is_icarus = tool == Tool::Iverilog || tool == Tool::Vvp;
  const ProcessResult version =
      run_process(tool == Tool::Verilator ? verilator_command({"--version"}, {})
                                          : Command{{path, is_icarus ? "-V" : "--version"}});
  if (version.status != 0)
    return fmt::format("{} fails with {}", path.string(), describe_status(version.status));
  return fmt::format("{}: {}", path.string(), trim(split(version.output, '\n').front()));
}

std::string describe_cache(const Cache& cache) {
  const CacheUsage usage = measure_cache(cache.root());
  try {
    cache.require_usable();
    require_executable(cache.root());
    return fmt::format("{}: {} entries, {} of at most {}", cache.root().string(), usage.entries,
                       format_size(usage.bytes), format_size(cache_size_limit()));
  } catch (const Error& error) {
    return complaint(error.diagnostic());
  }
}

}  // namespace

Installation examine_installation(const EngineOptions& options) {
  Installation found;
  for (const Tool tool : {Tool::Frontend, Tool::Iverilog, Tool::Vvp, Tool::Verilator, Tool::Cxx}) {
    Finding& finding = found.tools.emplace_back(
        Finding{std::string(tool == Tool::Frontend ? "front end" : tool_name(tool))});
    try {
      finding.text = describe_tool(tool);
    } catch (const Error& error) {
      finding.text = complaint(error.diagnostic());
    }
  }
  for (const BackendKind kind : kBackendKinds) {
    const std::optional<Diagnostic> obstacle = why_unusable(kind, options);
    const bool lacks_compiler = isa_of(kind) && kind != BackendKind::Cuda && !find_tool(Tool::Cxx);
    found.backends.push_back({std::string(backend_name(kind)), obstacle ? "no: " + obstacle->message
                                                               : lacks_compiler
                                                                   ? "no: it needs a C++ compiler"
                                                                   : "yes"});
  }
  found.machine = {{"threads", std::to_string(options.threads)},
                   {"memory", format_size(memory_allowed())},
                   {"cache", describe_cache(options.cache)}};
  if (why_unavailable(BackendKind::Cuda)) return found;
  found.machine.push_back({"NVRTC", cuda::find_nvrtc()});
  size_t device = 0;
  for (const cuda::GpuInfo& gpu : cuda::find_gpus())
    found.machine.push_back({fmt::format("GPU {}", device++),
                             fmt::format("{}: sm_{}, {} multiprocessors, {} MiB", gpu.name, gpu.architecture,
                                         gpu.multiprocessors, gpu.memory_bytes >> 20)});
  return found;
}

}  // namespace verilane
