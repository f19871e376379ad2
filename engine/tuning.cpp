#include "engine/tuning.h"

#include <fmt/core.h>

#include <sstream>

#include "codegen/ir/compiler_version.h"
#include "support/digest.h"
#include "support/process.h"
#include "support/tools.h"

namespace verilane {
namespace {

constexpr const char* kKind = "tunings";

/// Every run looks, so the design is known by its outline alone. Two designs that share one lose only speed.
std::string name_of(const TuningKey& key) {
  uint64_t bits = 0;
  for (const Node& node : key.netlist.nodes) bits += node.width;
  Digest digest;
  digest.add(compiler_version()).add(find_tool(Tool::Cxx).value_or("").string()).add(isa_name(key.isa));
  digest.add(fmt::format("{} {} {} {} {}", static_cast<int>(key.form), key.netlist.name,
                         key.netlist.nodes.size(), key.netlist.registers.size(), bits));
  return digest.hex();
}

Tuning load(const fs::path& folder) {
  Tuning tuning{find_program(read_file(folder / "compiler")).value_or("")};  // It may have been removed.
  std::istringstream(read_file(folder / "numbers")) >> tuning.optimisation >> tuning.unroll >>
      tuning.tally_planes >> tuning.warps >> tuning.block_threads;
  return tuning;
}

}  // namespace

Target tuned(Target target, const std::optional<Tuning>& tuning) {
  if (!tuning) return target;
  if (tuning->unroll != 0) target.unroll = tuning->unroll;
  if (tuning->tally_planes != 0) target.tally_planes = tuning->tally_planes;
  if (tuning->warps != 0) target.warps = tuning->warps;
  if (tuning->block_threads != 0) target.block_threads = tuning->block_threads;
  return target;
}

std::string to_string(const Tuning& tuning) {
  std::string text;
  const auto add = [&](bool differs, const std::string& part) {
    if (differs) text += (text.empty() ? "" : ", ") + part;
  };
  add(!tuning.compiler.empty(), tuning.compiler.filename());
  add(tuning.optimisation != Tuning().optimisation, fmt::format("-O{}", tuning.optimisation));
  add(tuning.unroll != 0, fmt::format("unroll {}", tuning.unroll));
  add(tuning.tally_planes != 0, fmt::format("chunks of 2^{} cycles", tuning.tally_planes));
  add(tuning.warps != 0, fmt::format("{}-warp frames", tuning.warps));
  add(tuning.block_threads != 0, fmt::format("{}-thread blocks", tuning.block_threads));
  return text.empty() ? "the defaults" : text;
}

EngineOptions with_tuning(EngineOptions options, const TuningKey& key) {
  if (options.tuning) return options;
  const std::optional<fs::path> kept = options.cache.find(kKind, name_of(key));
  options.tuning = kept ? load(*kept) : Tuning();
  return options;
}

void keep_tuning(const Cache& cache, const TuningKey& key, const Tuning& tuning) {
  const std::string name = name_of(key);
  if (const std::optional<fs::path> earlier = cache.find(kKind, name)) fs::remove_all(*earlier);
  cache.obtain(kKind, name, [&](const fs::path& folder) {
    write_file(folder / "compiler", tuning.compiler.string());
    write_file(folder / "numbers", fmt::format("{} {} {} {} {}\n", tuning.optimisation, tuning.unroll,
                                               tuning.tally_planes, tuning.warps, tuning.block_threads));
  });
}

}  // namespace verilane
