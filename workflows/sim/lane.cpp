#include "workflows/sim/lane.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/ir/interpret/files.h"
#include "workflows/sim/waves.h"

namespace verilane {
namespace {

/// In four states, a waveform needs rails that no verdict does.
struct ShownProgram {
  ShownProgram(const Testbench& bench, const LaneWishes& wishes) {
    const auto dumps = [](const program::Routine& routine) {
      return std::ranges::any_of(routine.code, [](const program::Instruction& step) {
        return step.code == program::Code::DumpScope || step.code == program::Code::DumpVariable;
      });
    };
    if (bench.four_state &&
        (wishes.waveform != nullptr || (wishes.dumps && std::ranges::any_of(bench.program.routines, dumps))))
      states = make_plain_in_four_states(own.emplace(*bench.four_state), {.shows_all = true});
  }

  std::optional<program::Program> own;
  program::FourStates states;
};

class InterpretedLane final : public LaneHost {
 public:
  InterpretedLane(const SimPlan& plan, uint64_t lane, const LaneWishes& wishes)
      : LaneHost(plan, lane, wishes.console),
        wishes_(wishes),
        shown_(plan.bench, wishes),
        simulation_(simulated(), plan.simulation_of(lane), *this) {
    if (wishes.waveform == nullptr) return;
    waves_.emplace(simulated(), shown_.states, simulation_, *wishes.waveform);
    waves_->add_scope(program::ScopeId::None, 0, true);
  }

  LaneResult run() {
    bool is_cut_short = false;
    try {
      simulation_.run();
    } catch (const Decided&) {
      is_cut_short = true;
    } catch (const Error&) {
      if (dump_) dump_->finish();  // It may show what led to the error.
      flush();
      throw;
    }
    for (std::optional<Waves>* waves : {&waves_, &dump_}) {
      if (!*waves) continue;
      (*waves)->finish();
      if (const std::vector<program::VariableId>& large = (*waves)->left_out(); !large.empty())
        warn({Severity::Warning, "waves-incomplete", program_.locations[program_[large[0]].location],
              fmt::format("the waveform lacks memories of over {} words, such as '{}'", Waves::kMostWords,
                          path_of(program_, large[0]))});
    }
    dump_files_.act(program::FileAction::Flush, 0);
    return conclude(is_cut_short);
  }

  std::FILE* open(const std::string& name, const std::string& mode, const std::string& where) override {
    const bool is_read = program::is_only_read(mode);
    can_start_again_ &=
        name == "/dev/null" || (!is_stream(name) && (is_read || (mode[0] == 'w' && !read_.contains(name))));
    if (is_read) read_.insert(name);
    return LaneHost::open(name, mode, where);
  }

  void name_dump_file(const std::string& name) override {
    if (!dump_) dump_name_ = name;
  }

  void dump(const program::Instruction& instruction, uint64_t depth) override {
    if (!wishes_.dumps) return;
    if (instruction.code == program::Code::DumpSwitch) {
      const auto action = static_cast<program::DumpAction>(instruction.n);
      if (dump_) dump_->act(action);
      if (action == program::DumpAction::Flush) dump_files_.act(program::FileAction::Flush, 0);
      return;
    }
    const std::string& where = program_.locations[instruction.location];
    if (!dump_) {
      const uint32_t file = dump_files_.open(dump_name_, "w", where);
      if (file == 0)
        return warn(
            {Severity::Warning, "unwritable-file", where,
             fmt::format("cannot write the waveform '{}': {}", dump_name_, dump_files_.error_text(0))});
      dump_file_ = make_wave_file(
          wave_format_of(dump_name_),
          {[this, file](std::string_view bytes) { dump_files_.print(file, bytes); },
           [this, file] { return dump_files_.act(program::FileAction::Seek, file, 0, SEEK_SET) == 0; }});
      dump_.emplace(simulated(), shown_.states, simulation_, *dump_file_);
    }
    if (dump_->has_begun())
      warn({Severity::Warning, "waves-incomplete", where,
            "this $dumpvars comes after the waveform has begun"});
    else if (instruction.code == program::Code::DumpVariable)
      dump_->add_variable(static_cast<program::VariableId>(instruction.n));
    else
      dump_->add_scope(static_cast<program::ScopeId>(instruction.n), depth, false);
  }

  void end_step(std::span<const program::Extent> changed) override {
    constexpr uint32_t kStepsBetweenLooks = 16;
    if (waves_) waves_->end_step(changed);
    if (dump_) dump_->end_step(changed);
    if (!wishes_.goes_on && has_failed()) throw Decided();
    if (++steps_ % kStepsBetweenLooks != 0) return;
    flush_if_stale();
    if (wishes_.look_in) wishes_.look_in(console_ == nullptr || (can_start_again_ && !dump_));
  }

 private:
  struct Decided : std::exception {};

  [[nodiscard]] const program::Program& simulated() const { return shown_.own ? *shown_.own : program_; }
  [[nodiscard]] uint64_t now() const override { return simulation_.now(); }
  [[nodiscard]] const program::Outcome& outcome() const override { return simulation_.outcome(); }

  const LaneWishes& wishes_;
  uint32_t steps_ = 0;
  bool can_start_again_ = true;
  std::set<std::string> read_;

  ShownProgram shown_;
  program::Simulation simulation_;
  std::unique_ptr<WaveFile> dump_file_;
  std::optional<Waves> waves_;  // Of `--vcd` and `--fst`.
  std::optional<Waves> dump_;   // Of $dumpvars.
  std::string dump_name_ = "dump.vcd";
  program::Host plain_host_;
  program::Files dump_files_{console_ != nullptr ? *this : plain_host_};
};

}  // namespace

LaneResult interpret_lane(const SimPlan& plan, uint64_t lane, const LaneWishes& wishes) {
  return InterpretedLane(plan, lane, wishes).run();
}

}  // namespace verilane
