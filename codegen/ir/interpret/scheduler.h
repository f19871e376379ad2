// Processes, their tree, and the queues in which they and nonblocking stores wait for their turn.
#pragma once
#include <array>

#include "codegen/ir/interpret/bytecode.h"
#include "codegen/ir/interpret/items.h"
#include "runtime/random.h"

namespace verilane::program::interpret {

struct Process;

/// A process's entry in some queue. Waking or ending the process makes all of its entries stale, so none need
/// be sought and removed.
struct Waiter {
  Process* process = nullptr;
  uint64_t epoch = 0;

  [[nodiscard]] bool is_stale() const;
};

/// Adds an entry, and now and then drops the stale ones.
void enlist(std::vector<Waiter>& waiters, Process& process);

/// The storage of a variable that is not Bits, or that is automatic and can be referred to.
struct Cell {
  Item value;
  std::vector<Waiter> waiters;
};

/// A place, with the values of its indices.
struct Reference {
  struct Selector {
    Type container;
    int64_t index = 0;  ///< Of an element or a field.
    std::string key;
  };
  VariableId variable = VariableId::None;  ///< None unless it is static.
  std::shared_ptr<Cell> cell;  ///< If there is none, the variable lies in the words from `slot` on.
  uint32_t slot = 0;
  std::vector<Selector> path;
  Type leaf;  ///< Of what the path leads to.
  Type type;
  /// Within a leaf of Bits: where the place's bit 0 lies, and the part of the place that exists.
  int64_t origin = 0;
  int64_t first = 0;
  int64_t end = 0;
};

struct Argument {
  Item value;
  Reference place;
};

/// A call in progress.
struct Activation {
  /// Its frame's contents, while another call has the frame.
  struct Saved {
    Charge charge;
    Words words;
    std::vector<Item> items;
    std::vector<Reference> references;
  };
  const Translation* code = nullptr;
  const Op* next = nullptr;
  std::unique_ptr<Saved> saved;
};

struct Process {
  /// A trigger that has no watch, with what its place last held.
  struct LooseTrigger {
    Code code = Code::Changes;
    Reference place;
    Item last;
  };

  RoutineId root = RoutineId::None;  ///< That of its first ancestor. This and `birth` decide races.
  uint64_t birth = 0;                ///< 0 unless it was spawned.
  uint64_t epoch = 0;
  bool is_alive = false;
  bool is_reactive = false;
  bool was_timed_out = false;  ///< An After woke it.

  RoutineId routine = RoutineId::None;
  std::vector<Argument> arguments;  ///< Until it starts.
  std::vector<Activation> stack;    ///< Empty until it starts.
  std::vector<LooseTrigger> loose_triggers;
  vl::RandomStream random;  ///< Only if it was spawned.

  Process* parent = nullptr;  ///< Its nearest ancestor that lives.
  uint32_t place_in_parent = 0;
  uint64_t child_number = 0;  ///< Counted from 1; 0 unless the parent itself spawned it.
  std::vector<Process*> children;
  uint64_t children_spawned = 0;
  uint64_t children_alive = 0;
  uint64_t join_above = 0;  ///< It waits for `join_left` of the children with a higher number to end.
  uint64_t join_left = 0;
  std::vector<ScopeId> origins;  ///< The Blocks in which it or an ancestor was spawned.
};

inline bool Waiter::is_stale() const { return process->epoch != epoch; }

/// Nonblocking stores, in order.
struct PendingStores {
  struct Word {
    VariableId variable = VariableId::None;  ///< None stands for the next of `others`.
    uint32_t slot = 0;
    uint64_t mask = 0;
    uint64_t bits = 0;
  };
  std::vector<Word> words;
  std::vector<Argument> others;

  [[nodiscard]] uint64_t bytes() const {
    return words.size() * sizeof(Word) + others.size() * sizeof(Argument);
  }
};

/// The active regions, or the reactive ones.
struct Regions {
  std::vector<Waiter> ready;
  std::vector<Waiter> inactive;
  PendingStores stores;

  [[nodiscard]] bool is_empty() const { return ready.empty() && inactive.empty() && stores.words.empty(); }
};

class Scheduler {
 public:
  [[nodiscard]] uint64_t now() const { return now_; }
  [[nodiscard]] Regions& regions(bool is_reactive) { return regions_[is_reactive ? 1 : 0]; }
  [[nodiscard]] std::vector<Waiter>& observed() { return observed_; }
  /// Some have ended. None ever moves.
  [[nodiscard]] std::deque<Process>& processes() { return processes_; }
  /// What spawned processes and pending stores take.
  [[nodiscard]] uint64_t bytes() const;

  /// It does not run until it is woken.
  Process& create(RoutineId routine, bool is_reactive);
  Process& spawn(Process& parent, RoutineId routine, bool is_detached);
  /// Null if none that lives has that birth.
  [[nodiscard]] Process* find(uint64_t birth);
  /// Its children live on.
  void end(Process& process);
  void end_descendants(Process& process);

  void wake(Process& process) {
    process.was_timed_out = false;
    process.join_left = 0;
    regions(process.is_reactive).ready.push_back({&process, ++process.epoch});
  }
  /// Also empties the list.
  void wake_all(std::vector<Waiter>& waiters, bool is_time_out = false);
  void wake_after(Process& process, uint64_t ticks);
  /// Exchanges `round` for the ready processes, in the order in which they run.
  void take_round(bool is_reactive, std::vector<Waiter>& round);

  /// Queues what `add` puts in the PendingStores that it is given.
  void store_after(uint64_t ticks, bool is_reactive, const auto& add) {
    if (ticks == 0) return add(regions(is_reactive).stores);
    if (now_ + ticks < now_) return;
    PendingStores& stores = delayed_stores_[{now_ + ticks, is_reactive}];
    delayed_bytes_ -= stores.bytes();
    add(stores);
    delayed_bytes_ += stores.bytes();
  }

  [[nodiscard]] std::optional<uint64_t> next_time();
  void advance_to(uint64_t time);

 private:
  struct Timer {
    uint64_t time = 0;
    Waiter waiter;
    bool operator<(const Timer& other) const { return time > other.time; }
  };

  void drop_timer();

  uint64_t now_ = 0;
  uint64_t births_ = 0;
  uint64_t spawned_alive_ = 0;
  std::deque<Process> processes_;
  std::vector<Process*> ended_;
  std::array<Regions, 2> regions_;
  std::vector<Waiter> observed_;
  std::vector<Timer> timers_;  ///< A heap.
  std::map<std::pair<uint64_t, bool>, PendingStores> delayed_stores_;
  uint64_t delayed_bytes_ = 0;
};

}  // namespace verilane::program::interpret
