#include "workflows/sim/reference.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/ir/interpret/files.h"
#include "runtime/random.h"

namespace verilane {
namespace {

using Said = ReferenceOutput::Item::Kind;

class ReferenceLane final : public LaneHost {
 public:
  using LaneHost::LaneHost;

  LaneResult run(const ReferenceProgram& program) {
    const program::SimulationOptions options = plan_.simulation_of(lane_);
    std::optional<TempDir> own;
    if ((console_ == nullptr && writes()) || !plan_.mapped_name.empty()) furnish(own.emplace().path());
    const ReferenceOutput output =
        program.run(options.plusargs, vl::lane_stream(options.seed, options.lane).next(), options.timeout,
                    own ? own->path() : fs::current_path());
    now_ = output.end_time;
    has_used_map = true;
    for (const ReferenceOutput::Item& item : output.items) hear(item);
    flush();
    return conclude(false);
  }

 private:
  [[nodiscard]] uint64_t now() const override { return now_; }
  [[nodiscard]] const program::Outcome& outcome() const override { return outcome_; }

  [[nodiscard]] bool writes() const {
    for (const program::Routine& routine : program_.routines)
      for (const program::Instruction& step : routine.code)
        if (step.code == program::Code::Open &&
            (step.operands.size() < 2 || routine[step.operands[1]].code != program::Code::Text ||
             !program::is_only_read(program_.texts[routine[step.operands[1]].n])))
          return true;
    return false;
  }

  /// Copies the working directory, since nothing else keeps a reference from writing there.
  void furnish(const fs::path& folder) const {
    constexpr uintmax_t kMostBytes = 1 << 28;
    constexpr uintmax_t kLeastBytes = 1 << 14;  // So that very many small files are too much as well.
    const fs::path& mapped = plan_.mapped_name;
    if (mapped.is_absolute() || (!mapped.empty() && *mapped.begin() == ".."))
      throw input_error("own-backends-only", "--map",
                        "a reference can be given only a file below the working directory");
    uintmax_t bytes = 0;
    std::error_code ignored;
    const auto options =
        fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
    for (fs::recursive_directory_iterator entry(".", options); entry != fs::end(entry); ++entry) {
      bytes += std::max(entry->is_regular_file(ignored) ? entry->file_size() : 0, kLeastBytes);
      if (bytes > kMostBytes)
        throw input_error("own-backends-only", "",
                          "a reference needs a copy of the working directory for each lane of this bench, "
                          "and it is over 256 MiB",
                          "run in a smaller folder");
      if (entry->path().filename() == ".git" || fs::equivalent(*entry, folder, ignored))
        entry.disable_recursion_pending();
      if (entry->is_directory(ignored)) fs::create_directory(folder / *entry);
      if (entry->is_regular_file(ignored)) fs::copy_file(*entry, folder / *entry, ignored);
    }
    if (mapped.empty()) return;
    fs::create_directories((folder / mapped).parent_path());
    fs::remove(folder / mapped);
    fs::copy_file(plan_.test_of(lane_).name, folder / mapped);
  }

  [[nodiscard]] program::Location location_of(const std::string& where) const {
    const auto found = std::ranges::find_if(
        program_.locations, [&](const std::string& ours) { return fs::path(ours).filename() == where; });
    return found == program_.locations.end() ? 0 : found - program_.locations.begin();
  }

  void hear(const ReferenceOutput::Item& item) {
    if (item.kind == Said::Text) return print(item.text);
    const program::Location location = location_of(item.where);
    if (item.kind <= Said::Fatal)
      print_error(fmt::format("{}: {}: {}\n", item.where,
                              item.kind == Said::Note    ? "note"
                              : item.kind == Said::Error ? "error"
                                                         : "fatal",
                              item.text));
    if (item.kind == Said::Finish || item.kind == Said::Stop) outcome_.location = location;
    if (item.kind == Said::Timeout) {
      outcome_.end = program::Outcome::End::TimedOut;
      now_ = item.time.value_or(now_);
    }
    const bool fails = item.kind == Said::Error || item.kind == Said::Fatal ||
                       (item.kind == Said::Stop && !plan_.options.stop_passes);
    if (fails && !outcome_.failure)
      outcome_.failure = {item.time.value_or(now_), location,
                          item.kind == Said::Error   ? "error"
                          : item.kind == Said::Fatal ? "fatal"
                                                     : "stop",
                          item.text};
  }

  uint64_t now_ = 0;
  program::Outcome outcome_{program::Outcome::End::Finished};
};

}  // namespace

ReferenceProgram compile_on_reference(const SimPlan& plan, BackendKind kind) {
  const Testbench& bench = plan.bench;
  if (bench.is_altered || !plan.options.vcd.empty() || !plan.options.fst.empty())
    throw input_error(
        "own-backends-only", "",
        fmt::format("{} runs the source as it is, with no --init random, --fault, --vcd or --fst",
                    backend_name(kind)),
        "leave out --backend");
  if (plan.foreign->imports_c())
    throw input_error("own-backends-only", "", fmt::format("{} is given no DPI imports", backend_name(kind)),
                      "leave out --backend");
  // The reference defines macros of its own, so it may see a call that we do not.
  const auto names_system = [](const SourceFile& file) {
    return read_file(file.path).find("$system") != std::string::npos;
  };
  if (!bench.foreign.allows_system && std::ranges::any_of(bench.files_read, names_system))
    throw input_error("own-backends-only", "",
                      fmt::format("{} would let $system run commands", backend_name(kind)),
                      "add --allow-system");
  if (bench.four_state && kind == BackendKind::Verilator)
    throw input_error("conflicting-options", "--four-state", "Verilator has two states",
                      "use --backend icarus");
  if (!bench.sources)
    throw input_error("no-source", "",
                      fmt::format("{} needs the Verilog source, not a compiled design", backend_name(kind)));
  ReferenceBench reference{
      kind == BackendKind::Icarus ? ReferenceBench::Simulator::Icarus : ReferenceBench::Simulator::Verilator,
      *bench.sources,
      bench.files_read,
      {},
      tick_text(bench.program.precision)};
  for (const program::Scope& scope : bench.program.scopes)
    if (scope.kind == program::Scope::Kind::Instance && scope.parent == program::ScopeId::None)
      reference.tops.push_back(scope.module);
  return {reference, plan.options.engine.cache};
}

LaneResult run_on_reference(const SimPlan& plan, const ReferenceProgram& program, uint64_t lane,
                            Console* console) {
  return ReferenceLane(plan, lane, console).run(program);
}

std::string other_randomness(const SimPlan& plan, BackendKind kind, uint64_t lane) {
  const bool is_standard =
      kind == BackendKind::Icarus && plan.seed_of(plan.test_of(lane)) == 0 && lane % plan.seeds() == 0;
  for (const program::Routine& routine : plan.bench.program.routines)
    for (const program::Instruction& step : routine.code) {
      const bool is_own = step.code == program::Code::Urandom;
      if (is_own || (step.code == program::Code::Random && !is_standard) ||
          (step.code == program::Code::Draw && kind == BackendKind::Verilator))
        return fmt::format("{} at {}", is_own ? "$urandom" : "$random",
                           plan.bench.program.locations[step.location]);
    }
  return "";
}

}  // namespace verilane
