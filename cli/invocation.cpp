#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/result_paths.h"
#include "cuda/gpu.h"
#include "sim/stimulus/build_stimulus.h"
#include "workflows/faults/bench_sites.h"

namespace verilane::cli {
namespace {

/// The file that standard output was sent to, if it has nothing else in it.
std::optional<fs::path> redirected_output() {
  std::error_code error;
  fs::path path = fs::canonical("/dev/stdout", error);
  if (error || fs::file_size(path, error) != 0 || fs::equivalent(path, "/dev/stderr", error))
    return std::nullopt;
  return path;
}

}  // namespace

void Invocation::begin_opening() {
  if (arguments.design.empty())
    throw input_error("bad-usage", "", "no design was given", "name its Verilog files, or a .vlane file");
  if (arguments.four_state && (arguments.setup.stimulus.init_random || !arguments.run.fault.empty()))
    throw input_error("conflicting-options", "", "--four-state excludes --init random and --fault");
  if (!arguments.shard.empty()) become_shard();
  if (!arguments.report.empty()) report_.emplace(arguments.report);
}

Testbench Invocation::open_testbench() {
  begin_opening();
  const Stopwatch watch;
  Testbench bench = Testbench::open(arguments.design, arguments.four_state,
                                    arguments.sim.coverage.kinds_for(program::Reading::Sim));
  elaborate_seconds_ = watch.seconds();
  adopt(bench);
  return bench;
}

std::optional<Testbench> Invocation::open_any_testbench() {
  const Stopwatch watch;
  std::optional<Testbench> bench;
  try {
    if (!has_stimulus(arguments.words) && !arguments.design.empty())
      bench = Testbench::open(arguments.design, arguments.four_state);
  } catch (const Error& error) {
    if (error.diagnostic().name != "wrong-reading") throw;
  }
  if (bench && !bench->runs_itself()) bench.reset();
  require_fitting_options(arguments.words, bench.has_value());
  if (!bench) return std::nullopt;
  elaborate_seconds_ = watch.seconds();
  begin_opening();
  const StimulusOptions& shared = arguments.setup.stimulus;
  arguments.sim.seed = shared.seed;
  arguments.sim.lane = shared.lane;
  if (shared.lanes) arguments.sim.seeds = shared.lanes;
  adopt(*bench);
  return bench;
}

void Invocation::adopt(Testbench& bench) {
  protect_inputs(arguments, bench);
  for (const Diagnostic& warning : bench.warnings) terminal.note(warning);
  arguments.sim.backend = arguments.setup.backend;
  arguments.sim.engine = arguments.setup.engine;
  arguments.sim.shard = arguments.setup.shard;
  if (arguments.setup.stimulus.init_random) bench.start_at_random();
  if (!arguments.run.fault.empty()) plant_fault(bench, arguments.run.fault);
}

Design Invocation::open_design() {
  begin_opening();
  arguments.setup.stimulus.warn = [this](const Diagnostic& warning) { terminal.note(warning); };
  const Stopwatch watch;
  Design design = Design::open(arguments.design, arguments.setup.engine.cache,
                               arguments.run.coverage.kinds_for(program::Reading::Run));
  if (arguments.four_state) {
    const StimulusTarget target = stimulus_target(design, arguments.setup.model);
    design =
        design.in_four_states(unknown_inputs(arguments.setup.stimulus, target), arguments.setup.engine.cache);
  }
  elaborate_seconds_ = watch.seconds();
  protect_inputs(arguments, design);
  for (const Diagnostic& warning : design.warnings()) terminal.note(warning);
  return design;
}

void Invocation::become_shard() {
  placement_ = place_shard(arguments.shard, std::getenv);
  Setup& setup = arguments.setup;
  setup.shard = placement_->shard;
  if (placement_->lacks_srun)
    terminal.note({Severity::Warning, "no-srun", "--shard",
                   fmt::format("a batch script is one process, whatever its tasks, so this is shard {}",
                               setup.shard->text()),
                   "", "put srun before verilane"});
  for (const auto& [path, kind] : result_paths(arguments)) {
    std::string name = *path;
    for (size_t at = 0; (at = name.find(kShardMark)) != std::string::npos;)
      name.replace(at, kShardMark.size(), std::to_string(setup.shard->index));
    *path = name;
  }
  if (placement_->host_rank == 0 || has_option(arguments.words, "--device") ||
      setup.backend.value_or(BackendKind::Cuda) != BackendKind::Cuda || why_unavailable(BackendKind::Cuda))
    return;
  setup.engine.device = placement_->device(cuda::find_gpus().size());
}

void Invocation::claim_results(const std::function<std::vector<Setting>()>& facts, bool prints_rows) {
  if (!placement_) return;
  std::vector<ResultFile> files;
  for (const auto& [path, kind] : result_paths(arguments))
    if (!fs::is_other(*path)) files.push_back({kind, *path});
  if (prints_rows) {
    if (const std::optional<fs::path> path = redirected_output()) {
      files.push_back({ResultKind::Rows, *path});
    } else {
      terminal.note({Severity::Note, "not-mergeable", "", "merge cannot take rows that go to a pipe or a log",
                     "", "add --out part{shard}.csv"});
    }
  }
  if (files.empty()) return;
  claim_.emplace(*placement_, ShardRecord{.job = facts(), .words = arguments.words, .files = files},
                 terminal);
}

void Invocation::record_as_run_does() {
  StimulusOptions& options = arguments.setup.stimulus;
  const bool asked = !arguments.run.rows.empty() || options.record_from;
  if (asked && arguments.no_rows)
    throw input_error("conflicting-options", "", "--no-rows excludes --out and --record-from");
  options.record = asked || !(options.random || options.exhaustive || arguments.no_rows);
}

}  // namespace verilane::cli
