// Nonblocking stores, with and without delays. Most need no queue: a variable's next value can wait beside
// it.
#pragma once
#include <set>

#include "codegen/passes/sequence/changes.h"

namespace verilane::program {

class LaterStores {
 public:
  LaterStores(Workshop& shop, const Survey& survey, Changes& changes, VariableId now);

  /// `ticks` is None for no delay.
  void store(Writer& w, uint32_t actor, Value place, Value value, Value ticks);
  /// A clocked unit must begin and end with these.
  void begin_unit(Writer& w, uint32_t unit);
  void end_unit(Writer& w, uint32_t unit);

  // These come after all stores have been written.
  void start(Writer& w);
  /// The earlier of that time and the one at which a delayed store is next due.
  Value soonest(Writer& w, Value time);
  /// Makes those that are due now wait for the commit.
  void release(Writer& w);
  Value is_pending(Writer& w, bool is_reactive);
  void commit(Writer& w, bool is_reactive, bool has_vectors);

 private:
  /// Stores that keep their order. Each statement has a *record* for its last store. If it, or an earlier
  /// one, runs while records are full, they all move to a queue.
  struct Batch {
    struct Record {
      KeptPlace place;
      VariableId value = VariableId::None;
      Instruction constant;  ///< If there is no variable.
      VariableId is_full = VariableId::None;
    };
    Batch(Workshop& shop, bool is_delayed);

    Table queue;
    VariableId has_queue;
    VariableId last;  ///< The last record that is full, counted from 1.
    VariableId due = VariableId::None;
    VariableId soonest = VariableId::None;
    RoutineId spill = RoutineId::None;
    RoutineId take = RoutineId::None;
    std::vector<Record> records;
    /// If its statements all lie in this unit, and in no loop, room is made once, as the unit begins.
    uint32_t unit = kNobody;
    uint64_t ticks = 0;
    bool is_reactive = false;
    std::pair<RoutineId, size_t> last_written;  ///< Where its last record was filled.
  };
  /// A variable in one region. None stands for all the locals.
  using Key = std::pair<VariableId, bool>;
  struct Target {
    std::set<uint32_t> units;  ///< Those that store to it. A delay counts as one of its own.
    bool is_straight = true;   ///< As for Batch::unit.
    bool is_whole = true;
    std::set<std::pair<uint32_t, uint64_t>> delays;  ///< By unit; kNobody if not constant or not straight.

    VariableId next = VariableId::None;
    VariableId mask = VariableId::None;  ///< None if `next` mirrors the variable while no store is pending.
    Batch* batch = nullptr;
    Batch* delayed = nullptr;
    VariableId group = VariableId::None;  ///< Says that it, or one with the same units, may have a store.
  };

  [[nodiscard]] Key key_of(const Routine& routine, Value place, bool is_reactive) const;
  void find_targets();
  void plan(const Key& key, Target& target, bool is_memory);
  Batch& new_batch(bool is_delayed, bool is_reactive, uint32_t unit);
  void commit_mirrors(Writer& w, const std::vector<std::pair<VariableId, VariableId>>& mirrors,
                      Value may_others_wait);
  void store_now(Writer& w, Target& target, Value place, Value value);
  void record(Writer& w, Batch& batch, Value place, Value value, Value due = Value::None);
  void drain(Writer& w, Batch& batch, const std::function<void(Value, Value)>& store);

  Workshop& shop_;
  const Survey& survey_;
  Changes& changes_;
  VariableId now_;
  std::map<Key, Target> targets_;
  std::deque<Batch> batches_;
  std::map<std::pair<uint32_t, uint64_t>, Batch*> unit_delays_;
  std::map<std::pair<bool, std::set<uint32_t>>, VariableId> groups_;
};

}  // namespace verilane::program
