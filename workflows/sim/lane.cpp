#include "workflows/sim/lane.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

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
      std::tie(states, counters) = bench.make_plain(own.emplace(*bench.four_state), {.shows_all = true});
  }

  std::optional<program::Program> own;
  program::FourStates states;
  program::Counters counters;
};

/// Counts the changes of the watched bits, and reads the other counters at the end.
class LaneCounters {
 public:
  LaneCounters(const program::Program& program, const program::Counters& counters,
               program::Simulation& simulation)
      : counters_(counters), simulation_(simulation), counts_(counters.size) {
    for (uint32_t counter = counters.first_change; const program::VariableId variable : counters.watched) {
      simulation.watch(variable);
      watched_[variable] = {counter, Bits(program[variable].type.number)};
      counter += 2 * program[variable].type.number;
    }
  }

  void sample(std::span<const program::Extent> changed) {
    if (is_closed_) return;
    if (std::exchange(is_first_, false))
      for (const program::VariableId variable : counters_.watched) sample(variable);
    for (const program::Extent& extent : changed) sample(extent.variable);
  }

  void close() {
    if (std::exchange(is_closed_, true)) return;
    for (uint32_t i = 0; i < counters_.first_flag; ++i)
      counts_[i] = simulation_.read({counters_.counts, 32 * i, 32 * i + 32}).low_word();
    for (uint32_t i = 0; i < counters_.first_change - counters_.first_flag; ++i)
      counts_[counters_.first_flag + i] = simulation_.read({counters_.flags, i, i + 1}).low_word();
  }

  /// Empty unless it was closed.
  std::vector<uint64_t> take() { return is_closed_ ? std::move(counts_) : std::vector<uint64_t>(); }

 private:
  void sample(program::VariableId variable) {
    const auto found = watched_.find(variable);
    if (found == watched_.end()) return;
    auto& [first, before] = found->second;
    Bits now = simulation_.read(variable);
    for (size_t word = 0; word < now.words().size(); ++word)
      for (uint64_t changes = now.words()[word] ^ before.words()[word]; changes != 0;
           changes &= changes - 1) {
        const size_t bit = 64 * word + std::countr_zero(changes);
        ++counts_[first + 2 * bit + (before.bit(bit) ? 1 : 0)];
      }
    before = std::move(now);
  }

  const program::Counters& counters_;
  program::Simulation& simulation_;
  std::vector<uint64_t> counts_;
  std::unordered_map<program::VariableId, std::pair<uint32_t, Bits>>
      watched_;  ///< Its first counter, and its last value.
  bool is_first_ = true;
  bool is_closed_ = false;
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
    if (outcome().end != program::Outcome::End::Stuck) counters_.close();
    LaneResult result = conclude(is_cut_short);
    result.counts = counters_.take();
    return result;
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
    if (outcome().end == program::Outcome::End::None) counters_.sample(changed);
    if (has_failed() && outcome().end != program::Outcome::End::Stuck) counters_.close();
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
  LaneCounters counters_{simulated(), shown_.own ? shown_.counters : plan_.bench.counters, simulation_};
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
