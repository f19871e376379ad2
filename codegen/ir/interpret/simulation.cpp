// The order of events. A time step is:
//
//     repeat
//       settle the combinational routines, by rank; then fire the triggers on what that has changed
//       do the first of these that there is, or else stop:
//         run the processes that are ready, in elaboration order, each to its next wait: a *round*
//         wake those that wait for #0
//         commit the nonblocking stores
//         wake those that wait for the observed region
//         go on likewise with the processes and stores of `program` blocks, until they have none
//     run what was postponed
#include "codegen/ir/interpret/simulation.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "codegen/ir/interpret/executor.h"

namespace verilane::program {

using namespace interpret;

std::string stuck_reason(Runaway runaway, const SimulationLimits& limits) {
  constexpr std::array kWhat = {"", "processes woke each other", "nonblocking stores woke logic",
                                "combinational logic changed", "postponed output went on"};
  if (runaway == Runaway::Loop)
    return fmt::format("a loop went past the limit of {} passes", limits.loop_passes);
  return fmt::format("{} for {} rounds", kWhat.at(static_cast<size_t>(runaway)), limits.rounds);
}

Error heap_error(const std::string& where, const SimulationLimits& limits) {
  return input_error("lane-memory", where,
                     fmt::format("strings, queues, arrays, calls and pending events need more than {} bytes",
                                 limits.heap_bytes),
                     "look for something that grows without end, or give `sim` a larger --lane-memory");
}

Error depth_error(const std::string& where, const SimulationLimits& limits) {
  return input_error("call-depth", where,
                     fmt::format("calls are nested more than {} deep", limits.call_depth),
                     "make sure that the recursion ends");
}

class Simulation::Engine {
 public:
  Engine(const Program& program, SimulationOptions options, Host& host)
      : program_(program),
        options_(std::move(options)),
        host_(host),
        items_(program, heap_bytes_),
        network_(program),
        bytecode_(translate(program, network_)),
        state_(program, network_, bytecode_, items_, scheduler_),
        executor_(program, options_, host, bytecode_, items_, heap_bytes_, scheduler_, state_, agenda_),
        settler_(scheduler_.create(RoutineId::None, false)) {
    for (const Network::Ranked& ranked : network_.ranked()) logic_.push_back(describe(ranked.routine));
  }

  void run() {
    for (run_step(); !has_ended(); run_step()) {
      const std::optional<uint64_t> next = scheduler_.next_time();
      if (!next) {
        agenda_.outcome.end = Outcome::End::OutOfEvents;
      } else if (options_.timeout && *next > *options_.timeout) {
        agenda_.outcome.end = Outcome::End::TimedOut;
        advance_to(std::max(*options_.timeout, scheduler_.now()));
      } else {
        advance_to(*next);
      }
    }
    run_finals();
  }

  void run_step() {
    if (has_ended()) return;
    within_limits([&] {
      if (!std::exchange(has_started_, true)) start();
      do run_regions();
      while (!has_ended() && run_postponed());
    });
    if (std::exchange(is_first_step_, false)) reveal_rest();
    for (const Agenda::Violation& violation : std::exchange(agenda_.violations, {}))
      host_.report(ReportKind::Violation, violation.message, violation.scope, violation.location);
    host_.end_step(state_.end_step());
  }

  void advance_to(uint64_t time) {
    state_.sample(false);
    scheduler_.advance_to(time);
  }

  void run_finals() {
    if (std::exchange(has_run_finals_, true)) return;
    within_limits([&] {
      if (agenda_.outcome.end == Outcome::End::Stuck) return;
      agenda_.deferred.clear();
      const uint64_t finishes = agenda_.finishes;
      for_each_routine([&](RoutineId id, const Routine& routine) {
        if (routine.kind == Routine::Kind::Final && agenda_.finishes == finishes) run_alone(id);
      });
    });
    executor_.flush_files();
  }

  [[nodiscard]] Bits read(const Words& words, const Extent& extent) const {
    Words bits(words_for(extent.end - extent.first));
    copy_bits(bits.data(), 0, &words[bytecode_[extent.variable].slot], extent.first,
              extent.end - extent.first);
    return Bits::from_words(extent.end - extent.first, bits);
  }

  [[nodiscard]] const std::string& read_text(VariableId variable) const {
    return view<std::string>(state_.leaf_of(state_.references[bytecode_[variable].slot]));
  }

  void write(VariableId variable, const Bits& value) {
    Reference place;
    state_.refer(place, variable, bytecode_[variable].slot);
    state_.store(place, value.resized(place.type.number).words().data());
  }

  [[nodiscard]] Extent whole(VariableId variable) const { return whole_extent(program_, variable); }
  [[nodiscard]] const TimeFormat& time_format() const { return executor_.time_format(); }
  [[nodiscard]] State& state() { return state_; }
  [[nodiscard]] Scheduler& scheduler() { return scheduler_; }
  [[nodiscard]] const Outcome& outcome() const { return agenda_.outcome; }

 private:
  /// How a ranked routine runs.
  struct Logic {
    Writer writer = Writer::Block;
    bool wakes_itself = false;
    bool is_reactive = false;
    bool is_traced = false;  ///< Only while some of its results may still be x.
    LateBits late;           ///< What a block has stored at time 0 while an input was x.
  };

  [[nodiscard]] bool has_ended() const { return agenda_.outcome.end != Outcome::End::None; }

  void for_each_routine(const auto& visit) const {
    for (size_t i = 0; i < program_.routines.size(); ++i)
      visit(static_cast<RoutineId>(i), program_.routines[i]);
  }

  /// Without the Return.
  [[nodiscard]] std::span<const Op> ops_of(RoutineId id) const {
    return {&bytecode_.ops[bytecode_[id].first_op], &bytecode_.ops[bytecode_[id].end_op - 1]};
  }

  [[nodiscard]] Logic describe(RoutineId id) const {
    const std::span<const Op> ops = ops_of(id);
    const bool is_simple = std::ranges::all_of(
        ops, [](const Op& op) { return op.code < Opcode::Splice || op.code == Opcode::Store; });
    const bool is_gate = is_simple && std::ranges::count(ops, Opcode::Store, &Op::code) == 1;
    return {is_gate ? Writer::Gate : Writer::Block, program_[id].kind == Routine::Kind::Assign,
            program_[id].is_reactive, network_.is_traced(id)};
  }

  void within_limits(const auto& work) {
    executor_.begin_step();
    rounds_ = 0;
    try {
      work();
    } catch (const Stuck& stuck) {
      agenda_.outcome.end = Outcome::End::Stuck;
      agenda_.outcome.location = stuck.location;
      agenda_.outcome.reason = stuck.what();
    }
  }

  void count_round(RoutineId culprit, Runaway runaway) {
    if (++rounds_ > options_.limits.rounds)
      throw Stuck(program_[culprit].location, stuck_reason(runaway, options_.limits));
  }

  /// What blocks made of x at time 0 now counts as known, with no event. So does what follows from it.
  void reveal_rest() {
    state_.writer = Writer::Initializer;
    for (Logic& logic : logic_) state_.reveal(logic.late);
    for (uint32_t rank = 0; rank < logic_.size(); ++rank)
      if (logic_[rank].is_traced)
        logic_[rank].is_traced = state_.trace_unknown(ops_of(network_.ranked()[rank].routine));
    state_.writer = Writer::Process;
  }

  void start() {
    for_each_routine([&](RoutineId id, const Routine& routine) {
      if (routine.kind == Routine::Kind::Initializer && !has_ended()) run_alone(id);
    });
    state_.sample(true);
    for (uint32_t rank = 0; rank < logic_.size(); ++rank) state_.dirty.insert(rank);
    settle(true);
    if (has_ended()) return;

    // Those that begin by waiting go first, so that they miss nothing. Logic hears even of initial values
    // that reach it through ports, or its outputs would be wrong until its inputs first change.
    const auto start_all = [&](const auto& is_chosen) {
      for_each_routine([&](RoutineId id, const Routine& routine) {
        if (!is_chosen(id, routine)) return;
        Process& process = scheduler_.create(id, routine.is_reactive);
        if (routine.is_reactive && routine.kind == Routine::Kind::Initial)
          ++running_initials_[instance_of(program_, id)];
        if (routine.is_combinational() || (routine.is_reactive && !network_.begins_by_waiting(id)))
          scheduler_.wake(process);
        else
          run_process(process);
      });
    };
    start_all([&](RoutineId id, const Routine&) {
      return network_.begins_by_waiting(id) && network_.is_listed_logic(id);
    });
    state_.fire_first_values();
    start_all([&](RoutineId id, const Routine&) {
      return network_.begins_by_waiting(id) && !network_.is_listed_logic(id);
    });
    state_.end_first_settle();
    start_all([&](RoutineId id, const Routine& routine) {
      return routine.kind == Routine::Kind::Always && !network_.begins_by_waiting(id);
    });
    start_all([&](RoutineId id, const Routine& routine) {
      return routine.kind == Routine::Kind::Initial || network_.has_effects(id);
    });
  }

  void run_regions() {
    for (bool is_reactive = false; !has_ended();) {
      settle(false);
      state_.end_settle();
      is_reactive &= !scheduler_.regions(true).is_empty();
      Regions& regions = scheduler_.regions(is_reactive);
      if (!regions.ready.empty()) {
        run_round(is_reactive);
      } else if (!regions.inactive.empty()) {
        scheduler_.wake_all(regions.inactive, true);
      } else if (!regions.stores.words.empty()) {
        if (storing_logic_ != RoutineId::None)
          count_round(std::exchange(storing_logic_, RoutineId::None), Runaway::Stores);
        state_.commit(regions.stores);
      } else if (!agenda_.deferred.empty()) {
        for (const Agenda::Deferred& deferred : std::exchange(agenda_.deferred, {}))
          scheduler_.wake(*deferred.process);
      } else if (!scheduler_.observed().empty()) {
        scheduler_.wake_all(scheduler_.observed());
      } else if (!scheduler_.regions(true).is_empty()) {
        is_reactive = true;
      } else {
        return;
      }
    }
  }

  void run_round(bool is_reactive) {
    scheduler_.take_round(is_reactive, round_);
    if (const auto first = std::ranges::find_if_not(round_, &Waiter::is_stale); first != round_.end())
      count_round(first->process->root, Runaway::Processes);
    for (const Waiter& waiter : round_)
      if (!waiter.is_stale()) run_process(*waiter.process);
  }

  /// Returns whether there was anything.
  bool run_postponed() {
    if (agenda_.postponed.empty()) return false;
    count_round(agenda_.postponed.front(), Runaway::Postponed);
    for (const RoutineId id : std::exchange(agenda_.postponed, {})) run_alone(id);
    return true;
  }

  /// Outside the regions, so that nothing can be deferred to one.
  void run_alone(RoutineId id) {
    run_process(scheduler_.create(id, false));
    for (const Agenda::Deferred& deferred : std::exchange(agenda_.deferred, {}))
      run_process(*deferred.process);
  }

  void run_process(Process& process) {
    const RoutineId id = process.routine;
    const Routine& routine = program_[id];
    if (routine.is_combinational()) return run_logic_with_effects(process);
    if (!executor_.run(process)) return;
    scheduler_.end(process);
    if (routine.is_reactive && routine.kind == Routine::Kind::Initial) end_program_initial(id);
  }

  void run_logic_with_effects(Process& process) {
    const bool wakes_itself = program_[process.routine].kind == Routine::Kind::Assign;
    state_.writer = Writer::Block;
    const bool goes_on = executor_.run(process);
    state_.writer = Writer::Process;
    if (!wakes_itself) state_.end_block(Writer::Process);
    if (goes_on)
      for (const uint32_t watch : network_.inputs_of(process.routine))
        state_.await(process, watch, Code::Changes);
    state_.end_block(Writer::Process);
  }

  /// A cycle is swept until it is stable before anything that follows it runs, so that nothing sees it
  /// glitch.
  void settle(bool is_first) {
    for (uint32_t rank = state_.dirty.next(0); rank != kNone;) {
      run_logic(rank, is_first);
      const Network::Ranked& ranked = network_.ranked()[rank];
      uint32_t next = state_.dirty.next(rank + 1);
      if (next >= ranked.cycle_end) next = state_.dirty.next(0);
      if (next <= rank) {
        if (ranked.cycle_end != std::exchange(last_cycle_, ranked.cycle_end)) sweeps_ = 0;
        if (++sweeps_ > options_.limits.rounds)
          throw Stuck(program_[network_.ranked()[ranked.cycle_end - 1].routine].location,
                      stuck_reason(Runaway::Logic, options_.limits));
      }
      rank = next;
    }
    sweeps_ = 0;
    state_.writer = Writer::Process;
    state_.reveals = Reveals::All;
  }

  void run_logic(uint32_t rank, bool is_first) {
    Logic& logic = logic_[rank];
    const RoutineId id = settler_.root = settler_.routine = network_.ranked()[rank].routine;
    settler_.is_reactive = logic.is_reactive;
    state_.dirty.erase(rank);
    state_.writer = logic.writer;
    const bool is_late = !logic.is_traced && is_first_step_ && loads_unknown(id);
    state_.reveals = !logic.is_traced && !is_late ? Reveals::All
                     : is_first                   ? Reveals::None
                                                  : Reveals::Changed;
    state_.late = is_late ? &logic.late : nullptr;
    const PendingStores& stores = scheduler_.regions(logic.is_reactive).stores;
    const size_t stores_before = stores.words.size();
    executor_.run(settler_);
    state_.late = nullptr;
    if (stores.words.size() != stores_before) storing_logic_ = id;
    if (!is_late && !logic.late.empty()) state_.reveal(logic.late);
    if (logic.is_traced) logic.is_traced = state_.trace_unknown(ops_of(id));
    if (logic.writer == Writer::Block) state_.end_block(Writer::Gate);
    if (!logic.wakes_itself) state_.dirty.erase(rank);
  }

  [[nodiscard]] bool loads_unknown(RoutineId id) const {
    return std::ranges::any_of(network_.x_inputs_of(id),
                               [&](const Extent& input) { return state_.has_unknown(input); });
  }

  /// With its last `initial`, a program block's other processes end. With the last such block, the run does.
  void end_program_initial(RoutineId id) {
    const ScopeId block = instance_of(program_, id);
    if (--running_initials_[block] > 0) return;
    running_initials_.erase(block);
    for (Process& process : scheduler_.processes())
      if (process.birth > 0 && process.is_reactive && instance_of(program_, process.root) == block)
        scheduler_.end(process);
    if (!running_initials_.empty() || has_ended()) return;
    agenda_.outcome.end = Outcome::End::Finished;
    agenda_.outcome.location = program_[id].location;
  }

  const Program& program_;
  SimulationOptions options_;
  Host& host_;
  uint64_t heap_bytes_ = 0;
  Items items_;
  Network network_;
  Bytecode bytecode_;
  Scheduler scheduler_;
  State state_;
  Agenda agenda_;
  Executor executor_;

  Process& settler_;  ///< Runs each ranked routine in turn.
  std::vector<Logic> logic_;
  std::vector<Waiter> round_;
  std::map<ScopeId, uint32_t> running_initials_;
  RoutineId storing_logic_ = RoutineId::None;  ///< The last to make a nonblocking store since a commit.
  uint64_t rounds_ = 0;
  uint32_t last_cycle_ = 0;
  uint64_t sweeps_ = 0;
  bool has_started_ = false;
  bool is_first_step_ = true;
  bool has_run_finals_ = false;
};

Simulation::Simulation(const Program& program, SimulationOptions options, Host& host)
    : engine_(std::make_unique<Engine>(program, std::move(options), host)) {}
Simulation::~Simulation() = default;

const Outcome& Simulation::run() {
  engine_->run();
  return outcome();
}

void Simulation::run_step() { engine_->run_step(); }
std::optional<uint64_t> Simulation::next_time() const { return engine_->scheduler().next_time(); }
void Simulation::advance_to(uint64_t time) { engine_->advance_to(time); }
void Simulation::run_finals() { engine_->run_finals(); }
uint64_t Simulation::now() const { return engine_->scheduler().now(); }
const Outcome& Simulation::outcome() const { return engine_->outcome(); }
const TimeFormat& Simulation::time_format() const { return engine_->time_format(); }
std::string Simulation::read_text(VariableId variable) const { return engine_->read_text(variable); }

Bits Simulation::read(VariableId variable) const { return read(engine_->whole(variable)); }
Bits Simulation::read(const Extent& extent) const { return engine_->read(engine_->state().words, extent); }
void Simulation::write(VariableId variable, const Bits& value) { engine_->write(variable, value); }
bool Simulation::is_unknown(VariableId variable) const { return unknown_bits(variable).is_ones(); }
Bits Simulation::unknown_bits(VariableId variable) const {
  return engine_->read(engine_->state().unknown, engine_->whole(variable));
}
void Simulation::watch(VariableId variable) { engine_->state().watch(variable); }

}  // namespace verilane::program
