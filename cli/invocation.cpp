#include <fmt/core.h>

#include <array>
#include <set>

#include "cli/command_line.h"
#include "cli/commands.h"
#include "codegen/elaborate/elaborate.h"
#include "codegen/frontend/design_arguments.h"
#include "cuda/gpu.h"
#include "sim/stimulus/build_stimulus.h"
#include "sim/stimulus/stimulus_files.h"
#include "support/text.h"
#include "workflows/faults/bench_sites.h"

namespace verilane::cli {
namespace {

struct ResultPath {
  fs::path* path;
  ResultKind kind = ResultKind::Other;
};

/// Those that were given.
std::vector<ResultPath> result_paths(Arguments& arguments) {
  const std::vector<CommandSyntax> syntaxes = all_syntaxes(arguments);
  std::vector<ResultPath> results;
  for (const OptionGroup& group :
       std::ranges::find(syntaxes, arguments.words[0], &CommandSyntax::name)->groups)
    for (const Option& option : group.options)
      for (fs::path& path : option.results ? option.results() : std::span<fs::path>()) {
        const bool is_npz = option.result_kind == ResultKind::Rows && names_npz(path);
        results.push_back({&path, is_npz ? ResultKind::Arrays : option.result_kind});
      }
  std::ranges::stable_sort(results, {}, &ResultPath::kind);
  return results;
}

/// An option whose value was forgotten takes the next word, which the design then lacks.
void refuse_borrowed_name(const fs::path& result) {
  constexpr std::array kInputEndings = {".v",   ".sv",   ".vh",  ".svh", ".vl",  ".vlane", ".vlt",
                                        ".vhd", ".f",    ".vc",  ".scr", ".c",   ".cc",    ".cpp",
                                        ".h",   ".hex",  ".mem", ".elf", ".vg",  ".vp",    ".svp",
                                        ".svi", ".vlib", ".inc", ".cxx", ".core"};
  const std::string& name = result.native();
  std::error_code ignored;
  if (name.size() > 1 && (name[0] == '-' || name[0] == '+'))
    throw input_error("conflicting-options", name,
                      "this looks like an option, but stands for a result's name",
                      fmt::format("name the result first or, if this is its name, write ./{}", name));
  if (std::ranges::count(kInputEndings, to_lower(result.extension().string())) != 0 &&
      fs::is_regular_file(result, ignored))
    throw input_error("conflicting-options", name, "a result would replace this source",
                      "put the result's own name after its option");
}

/// The file that standard output was sent to, if it has nothing else in it.
std::optional<fs::path> redirected_output() {
  std::error_code error;
  fs::path path = fs::canonical("/dev/stdout", error);
  if (error || fs::file_size(path, error) != 0 || fs::equivalent(path, "/dev/stderr", error))
    return std::nullopt;
  return path;
}

}  // namespace

void Invocation::check_result_names() {
  for (const auto& [path, kind] : result_paths(arguments)) refuse_borrowed_name(*path);
}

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
  std::vector<fs::path> inputs = read_design_arguments(arguments.design).lists;
  inputs.insert(inputs.end(), arguments.design.begin(), arguments.design.end());
  inputs.push_back(arguments.sim.tests);
  inputs.insert(inputs.end(), bench.foreign.files.begin(), bench.foreign.files.end());
  if (const size_t equals = arguments.sim.map.find('='); equals != std::string::npos)
    std::ranges::copy(files_matching(arguments.sim.map.substr(equals + 1), "--map"),
                      std::back_inserter(inputs));
  for (const SourceFile& file : bench.files_read) inputs.push_back(file.path);
  for (const auto& [name, where] : named_images(bench.program)) inputs.emplace_back(name);
  protect(inputs);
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
  protect(design);
  for (const Diagnostic& warning : design.warnings()) terminal.note(warning);
  return design;
}

void Invocation::protect(const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  const auto real = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::set<fs::path> taken;
  for (const fs::path& path : inputs) taken.insert(real(path));
  for (const fs::path& path : {arguments.run.coverage.exclusions, arguments.sim.coverage.exclusions})
    taken.insert(real(path));
  for (const auto& [path, kind] : result_paths(arguments))
    if (!fs::is_other(*path, ignored) && !taken.insert(real(*path)).second)
      throw input_error("conflicting-options", path->string(), "this command also reads or writes that file",
                        "give each result a file of its own");
}

void Invocation::protect(const Design& design) {
  if (result_paths(arguments).empty()) return;
  std::vector<fs::path> inputs = stimulus_files(arguments.setup.stimulus);
  for (const auto* words : {&arguments.design, &arguments.against.files})
    inputs.insert(inputs.end(), words->begin(), words->end());
  std::ranges::copy(read_design_arguments(arguments.design).lists, std::back_inserter(inputs));
  for (const SourceFile& file : design.files_read()) inputs.push_back(file.path);
  protect(inputs);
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
