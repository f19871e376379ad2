// Run by the build: folds the flagship design and compiles its kernels, so that `syllables` starts at once.
#include <fmt/core.h>

#include <algorithm>

#include "apps/syllables/designs.h"
#include "apps/syllables/direct.h"
#include "apps/syllables/failure.h"
#include "codegen/ir/text.h"
#include "cuda/gpu.h"
#include "engine/array_run.h"
#include "native/cpu.h"

namespace verilane::syllables {
namespace {

Graph folded(const std::string& path, const Cache& cache) {
  const Model model(Design::open({&path, 1}, cache));
  const Graph& graph = model.cycle_graph();
  std::string ports;
  for (const auto* signals : {&graph.inputs, &graph.outputs})
    for (const Signal& port : *signals) ports += fmt::format("{}:{} ", port.name, port.width);
  if (ports != fmt::format("load:1 vowels:{} valid:1 symbol:12 shift:12 answer:32 ", kLargestAlphabet))
    throw input_error("bad-flagship", path, "this is not rtl/syllables.v with its default parameters",
                      "make it with: verilane compile rtl/syllables.v -o FILE.vlane");
  PassLog log;
  Graph result = to_array_graph(graph, {}, log);
  // Only random initial values need each lane's name, and copying them would be most of the start-up.
  for (Register& reg : result.registers) reg.origins.clear();
  return result;
}

/// This machine's GPUs or, if it has none, an H100. Any other gets its kernels on first use.
std::vector<cuda::GpuInfo> likely_gpus() {
  if (why_unavailable(BackendKind::Cuda)) return {{.architecture = 90, .shared_bytes = 227 << 10}};
  return cuda::find_gpus();
}

std::vector<std::pair<Target, Toolchain>> targets() {
  std::vector<std::pair<Target, Toolchain>> all;
  for (const Isa isa : native::compilable_isas()) all.emplace_back(Target::of(isa), native::toolchain(isa));
  for (const cuda::GpuInfo& gpu : likely_gpus()) {
    const std::optional<Toolchain> nvrtc = cuda::toolchain(gpu.architecture);
    if (nvrtc && all.back().second.machine != nvrtc->machine) all.emplace_back(cuda::target_for(gpu), *nvrtc);
  }
  return all;
}

void prebuild(const std::string& design, const fs::path& folder, const Cache& cache) {
  const EngineOptions options = direct_options({.cache = cache, .prebuilt = folder});
  // The program reads this text, so the kernels are made from what it will read.
  const std::string text = to_text(folded(design, cache));
  const Graph graph = parse_graph(text);
  const Problem any{1, std::make_shared<Word>(kLargestAlphabet, 0), Bits(kLargestAlphabet)};
  const Stimulus stimulus = direct_stimulus(any, graph.inputs);
  fs::remove_all(folder);
  fs::create_directories(folder);
  for (const auto& [target, toolchain] : targets())
    for (const ArrayKernel& kernel : generate_kernels(graph, false, stimulus, target, options).kernels)
      prebuild_kernel(kernel.source, toolchain, options);
  write_file(folder / kBuiltInGraph, text);
}

}  // namespace
}  // namespace verilane::syllables

int main(int argc, char** argv) try {
  if (argc != 4)
    throw verilane::input_error("bad-option", "", "usage: syllables-prebuild DESIGN FOLDER CACHE");
  verilane::syllables::prebuild(argv[1], argv[2], verilane::Cache(argv[3]));
} catch (...) {
  return verilane::syllables::report_failure();
}
