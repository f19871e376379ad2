// What the variables hold, and what follows when they change.
#pragma once
#include <bit>

#include "codegen/ir/interpret/scheduler.h"

namespace verilane::program::interpret {

/// The ranks of the combinational routines that must run again.
class DirtySet {
 public:
  explicit DirtySet(size_t size) : bits_(size / 64 + 1), summary_(size / 4096 + 1) {}

  void insert(uint32_t rank) {
    bits_[rank / 64] |= uint64_t{1} << rank % 64;
    summary_[rank / 4096] |= uint64_t{1} << rank / 64 % 64;
  }
  void erase(uint32_t rank) {
    bits_[rank / 64] &= ~(uint64_t{1} << rank % 64);
    if (bits_[rank / 64] == 0) summary_[rank / 4096] &= ~(uint64_t{1} << rank / 64 % 64);
  }
  /// The lowest from `rank` on, or kNone.
  [[nodiscard]] uint32_t next(uint32_t rank) const {
    if (const uint64_t rest = bits_[rank / 64] >> rank % 64) return rank + std::countr_zero(rest);
    uint64_t mask = ~uint64_t{1} << rank / 64 % 64;
    for (uint32_t i = rank / 4096; i < summary_.size(); ++i, mask = ~uint64_t{0}) {
      if ((summary_[i] & mask) == 0) continue;
      const uint32_t word = i * 64 + std::countr_zero(summary_[i] & mask);
      return word * 64 + std::countr_zero(bits_[word]);
    }
    return kNone;
  }

 private:
  Words bits_;
  Words summary_;  ///< A bit for each word of `bits_` that is not 0.
};

/// Who is storing, which decides when others hear of it.
enum class Writer : uint8_t {
  Initializer,  ///< Nobody does.
  Process,      ///< All do at once.
  Gate,   ///< A routine with one store, in a settle: its readers do at once, and triggers at `end_settle`.
  Block,  ///< Any other combinational routine: nobody does before `end_block`.
};

/// Which of the bits that a store covers cease to be x.
enum class Reveals : uint8_t { All, Changed, None };

/// Bits that have been stored, and are yet to be revealed. Their values are left out.
using LateBits = std::vector<PendingStores::Word>;

/// Values have two states. Beside them, this keeps which bits the source would still have at x, only because
/// their first value is an edge.
class State {
 public:
  State(const Program& program, const Network& network, const Bytecode& bytecode, const Items& items,
        Scheduler& scheduler);

  // The slots. These never move.
  Words words;
  Words unknown;
  std::vector<Item> items;
  std::vector<Reference> references;

  DirtySet dirty;
  Writer writer = Writer::Initializer;
  Reveals reveals = Reveals::All;
  LateBits* late = nullptr;  ///< If set, it is told of each store to bits that are x.

  /// Stores to one word of a static variable.
  void put(VariableId variable, uint32_t slot, uint64_t mask, uint64_t bits) {
    const uint64_t difference = (words[slot] ^ bits) & mask;
    if ((difference | (unknown[slot] & mask)) != 0) change(variable, slot, mask, difference);
  }
  void commit(PendingStores& stores);

  /// A variable that lies in words, or its sampled copy.
  void refer(Reference& place, VariableId variable, uint32_t slot) const;
  /// Makes the automatic variable anew.
  void declare(VariableId variable);
  /// What the place's path leads to. It needs a cell.
  [[nodiscard]] const Item& leaf_of(const Reference& place) const;
  void load(const Reference& place, uint64_t* result) const;
  [[nodiscard]] Item load(const Reference& place) const;
  void store(const Reference& place, const uint64_t* value);
  void store(const Reference& place, const Item& value);
  /// Lets `change` edit the place's leaf, if there is one, and say whether it did.
  void edit(const Reference& place, const auto& change) {
    if (writer != Writer::Process) remember_cell(place);
    bool has_added_key = false;
    Item* const leaf = open_leaf(place, has_added_key);
    if ((leaf != nullptr && change(*leaf)) || has_added_key) cell_changed(place);
  }

  void await(Process& process, uint32_t watch, Code trigger) {
    enlist(waiters_[watch][index_of(trigger) - index_of(Code::Rises)], process);
  }
  void await(Process& process, Reference place, Code trigger);

  /// Passes on what a Block has changed in all, as if `as` had stored it.
  void end_block(Writer as);
  /// Fires the triggers on what has changed since the settle began.
  void end_settle();
  /// The first settle gives signals their starting values, which makes no edges. This fires Changes on all of
  /// them, and `end_first_settle` only on those that do not come from initial values, as Icarus does.
  void fire_first_values();
  void end_first_settle();

  [[nodiscard]] bool has_unknown(const Extent& extent) const;
  /// After a Gate or Block of word ops alone has run: reveals the bits that it has worked out from known
  /// ones. Returns whether any are left.
  bool trace_unknown(std::span<const Op> ops);
  /// Also empties the list.
  void reveal(LateBits& bits);

  void watch(VariableId variable);
  /// What has changed of the watched variables since the last call.
  [[nodiscard]] std::span<const Extent> end_step();
  /// Brings the sampled copies up to date.
  void sample(bool is_first);

 private:
  struct Static {
    uint32_t slot = 0;
    bool is_heard = false;    ///< A change has any consequence.
    bool is_awaited = false;  ///< Some trigger can be on it.
    bool is_watched = false;
    bool is_sampled = false;
    uint32_t loose_waiters = kNone;
  };
  /// A word as it was.
  struct Before {
    VariableId variable = VariableId::None;
    uint32_t slot = 0;
    uint64_t value = 0;
    uint64_t unknown = 0;
  };
  /// The words that have changed since some moment, each once.
  struct Log {
    uint8_t mark = 0;  ///< Its bit in `marks_`.
    std::vector<Before> entries;
  };

  void note(Log& log, const Before& before) {
    if ((marks_[before.slot] & log.mark) != 0) return;
    marks_[before.slot] |= log.mark;
    log.entries.push_back(before);
  }
  void drain(Log& log, const auto& visit);
  [[nodiscard]] uint64_t events_since(const Before& before) const;
  void for_each_watch(const Before& before, const auto& visit) const;

  void change(VariableId variable, uint32_t slot, uint64_t mask, uint64_t difference);
  void announce(const Before& before, Writer as);
  void fire(uint32_t watch, uint64_t risen, uint64_t fallen);
  void test_loose(const std::vector<Waiter>& waiters);
  void test_loose(VariableId variable);

  Item* open_leaf(const Reference& place, bool& has_added_key);
  void remember_cell(const Reference& place);
  void cell_changed(const Reference& place);
  void announce_cell(VariableId variable);

  const Program& program_;
  const Network& network_;
  const Bytecode& bytecode_;
  const Items& items_;
  Scheduler& scheduler_;
  uint64_t edges_from_x_;  ///< All ones or, for hardware under a stimulus, 0.

  std::vector<Static> statics_;
  std::vector<std::array<std::vector<Waiter>, 3>> waiters_;  ///< For each watch: Rises, Falls, Changes.
  std::vector<std::vector<Waiter>> loose_waiters_;
  std::vector<uint8_t> marks_;
  Log block_log_{1};
  Log settle_log_{2};
  Log watch_log_{4};
  Log sample_log_{8};
  std::vector<std::pair<VariableId, Item>> cell_log_;
  std::vector<VariableId> sampled_cells_;
  std::vector<Extent> step_changes_;
};

}  // namespace verilane::program::interpret
