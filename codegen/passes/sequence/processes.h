// Where each process stands, and all that acts on that: waking, spawning, joining and disabling.
//
// An actor of which one instance can be alive keeps this in variables. One with many keeps it in a table, in
// the order of their births, and its variables then say only whether some instance may have such a flag.
#pragma once
#include <set>

#include "codegen/passes/sequence/changes.h"

namespace verilane::program {

struct Process {
  /// The flags that each put it in a region's queue.
  enum Queue : uint8_t { Woken, Inactive, Deferred, Observed };
  /// A Block that some Disable names.
  struct Block {
    VariableId level;    ///< How many such it was in as it entered, this one included; 0 outside.
    VariableId landing;  ///< Where it would go on.
    VariableId depth;    ///< Of its recursion as it entered.
  };
  /// A trigger whose place is known only as its Wait runs.
  struct LooseTrigger {
    Code code;
    VariableId root;  ///< None for a shared Record.
    KeptPlace place;
    VariableId last;
    VariableId is_armed;
  };

  std::string name;
  int64_t mode = 0;                 ///< Its Spawn's m.
  std::vector<VariableId> cleared;  ///< Those that are 0 unless it waits.

  // Each of these is None until it is needed.
  std::array<VariableId, 4> queues{VariableId::None, VariableId::None, VariableId::None, VariableId::None};
  VariableId runs = VariableId::None;  ///< In this round.
  VariableId resume = VariableId::None;
  VariableId due = VariableId::None;
  VariableId timed_out = VariableId::None;
  VariableId has_violations = VariableId::None;
  VariableId stream = VariableId::None;
  VariableId is_alive = VariableId::None;
  VariableId birth = VariableId::None;   ///< A root's is 0.
  VariableId parent = VariableId::None;  ///< A birth, as the next two are.
  VariableId keeper = VariableId::None;  ///< Its nearest ancestor that lives.
  VariableId join_above = VariableId::None;
  VariableId join_left = VariableId::None;
  VariableId children = VariableId::None;
  VariableId level = VariableId::None;
  std::map<Events, VariableId> waits;
  std::vector<LooseTrigger> loose_triggers;
  std::map<ScopeId, Block> blocks;
  std::map<ScopeId, VariableId> origins;  ///< Whether it or an ancestor was spawned in such a Block.

  std::vector<VariableId> arguments;  ///< What its spawner passes, with its stream last.
  RoutineId create = RoutineId::None;
  RoutineId end = RoutineId::None;

  // For many instances.
  std::optional<Table> table;
  std::optional<Table> frames;
  VariableId current = VariableId::None;  ///< The row that runs.
  VariableId ending = VariableId::None;   ///< The row for `end`.
  VariableId first_woken = VariableId::None;
  VariableId first_dead = VariableId::None;
  VariableId is_due_stale = VariableId::None;
};

class Processes {
 public:
  /// An instance. Its row is None unless its actor has many.
  struct Who {
    uint32_t actor = 0;
    Value row = Value::None;
  };

  Processes(Workshop& shop, const Survey& survey, Changes& changes, VariableId now);

  Process& operator[](uint32_t actor) { return all_[actor]; }
  [[nodiscard]] bool is_disabled(int64_t scope) const { return disabled_.contains(scope); }
  [[nodiscard]] bool is_reactive(uint32_t actor) const {
    return survey_.source_of(survey_.actors[actor].root).is_reactive;
  }
  /// Whether anything in its family draws from a stream.
  [[nodiscard]] bool draws(uint32_t actor) const { return drawing_.contains(survey_.actors[actor].root); }

  Who running(Writer& w, uint32_t actor);
  /// Where that instance has a variable of its Process, which is made if it is None.
  Value at(Writer& w, Who who, VariableId& variable, uint32_t width = 1);
  Value get(Writer& w, Who who, VariableId variable);
  void put(Writer& w, Who who, VariableId variable, uint64_t number);
  Value birth_of(Writer& w, Who who);
  void visit(Writer& w, uint32_t actor, const std::function<void(Who)>& act, Value first_row = Value::None);

  // What the running instance does.
  void stop_waiting(Writer& w, Who who);
  void await(Writer& w, uint32_t actor, const Events& events);
  void await_loosely(Writer& w, uint32_t actor, Code code, Value place);
  void await_time(Writer& w, uint32_t actor, Value ticks);
  void enqueue(Writer& w, Who who, Process::Queue queue, Value condition);
  /// The last argument is its stream, if its family draws.
  void spawn(Writer& w, uint32_t actor, uint32_t child, std::span<const Value> arguments);
  /// Returns whether it must wait.
  Value join(Writer& w, uint32_t actor, const Instruction& instruction);
  void disable_fork(Writer& w, Who ancestor);
  void kill(Writer& w, Value self);
  Value self(Writer& w, uint32_t actor);
  Value is_alive(Writer& w, Value self);
  void disable(Writer& w, ScopeId scope);
  Process::Block& block_of(uint32_t actor, ScopeId scope);
  void end(Writer& w, Who who);
  void drop_deferred(Writer& w, Who spawner);

  // What the scheduler does, once all processes have been written.
  /// Gives `fill` the code that sets a new instance going.
  void write_creation(Writer& w, uint32_t actor, const std::function<void(Who)>& fill);
  Value any_in(Writer& w, Process::Queue queue, std::optional<bool> in_reactive);
  void wake_all(Writer& w, Process::Queue queue, std::optional<bool> in_reactive);
  Value soonest(Writer& w, Value time);
  void wake_due(Writer& w);
  void bury(Writer& w, uint32_t actor);

 private:
  void add_process(uint32_t actor);
  void find_waits(uint32_t actor);
  void listen(uint32_t actor, const Events& events);
  void find_origins();
  void write_end(Writer& w, uint32_t actor);
  void write_disable(Writer& w, ScopeId scope);
  /// Calls `routine`, which acts on the instance that lives and has that Self.
  void seek(Writer& w, Value self, RoutineId& routine, const std::function<void(Writer&, Who)>& act);
  void test_loose_triggers(Writer& w, VariableId root);
  void wake(Writer& w, Who who);
  [[nodiscard]] std::vector<uint32_t> descendants_of(uint32_t actor) const;

  Workshop& shop_;
  const Survey& survey_;
  Changes& changes_;
  VariableId now_;
  VariableId births_;
  std::deque<Process> all_;
  std::vector<std::vector<uint32_t>> children_;
  std::set<int64_t> disabled_;
  std::set<uint32_t> drawing_;         ///< By root.
  std::set<uint32_t> forks_disabled_;  ///< Likewise.
  bool has_kills_ = false;
  std::map<ScopeId, RoutineId> disables_;
  VariableId sought_ = VariableId::None;  ///< A Self, which is cleared once it is found.
  RoutineId finder_ = RoutineId::None;
  RoutineId killer_ = RoutineId::None;
};

}  // namespace verilane::program
