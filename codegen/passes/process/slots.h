// The variables of one process as it runs on symbols, and the joining of its paths.
#pragma once
#include <span>

#include "codegen/passes/process/setting.h"

namespace verilane::process {

enum class SlotId : uint32_t { None = UINT32_MAX };

/// A path that has left for the end of some construct.
struct Departure {
  size_t time = 0;                  ///< From Slots::mark.
  NodeId condition = NodeId::None;  ///< Earlier departures take precedence.
  NodeId so_far = NodeId::None;     ///< Whether this or an earlier one is taken.
};

/// There is only one set of values, that of the path being followed. A journal keeps what each store
/// replaced, from which a join recovers the values that the other paths left with. So the cost of a join is
/// that of the stores since its first departure, however many variables and departures there are.
class Slots {
 public:
  struct Slot {
    uint32_t width = 0;
    WireId wire = WireId::None;  ///< What shows where nothing is stored. With none, zeros do.
    VariableId variable = VariableId::None;
    bool is_blocking = false;
    bool shows_wire = false;  ///< Some value that was read or joined includes the wire's.
  };
  struct Value {
    NodeId node = NodeId::None;
    bool is_complete = true;  ///< Every path has stored to all of it.
  };
  struct Stored {
    uint32_t first = 0;
    NodeId node = NodeId::None;
  };

  explicit Slots(Setting& setting) : setting_(setting), draft_(setting.draft) {}

  SlotId add(const Slot& slot);
  /// Its variable's life has ended.
  void drop(SlotId id) { held(id).pieces.clear(); }
  const Slot& operator[](SlotId id) { return held(id).slot; }

  Value read(SlotId id, uint32_t first, uint32_t width);
  void write(SlotId id, uint32_t first, Value value);
  /// Each run of bits that some path stores to, lowest first.
  std::vector<Stored> stored(SlotId id);

  /// A time to which the values can be traced back.
  size_t mark();
  void undo_to(size_t time);
  /// Merges the values of the departed paths into those of the present one, if that `arrives` too.
  void join(std::span<const Departure> departures, bool arrives);

 private:
  struct Piece {
    uint32_t width = 0;
    NodeId node = NodeId::None;  ///< None where nothing is stored.
    uint32_t offset = 0;
    bool is_complete = false;
    uint32_t epoch = 0;  ///< When the journal last took note of these bits.

    [[nodiscard]] Piece part(uint32_t from, uint32_t bits) const {
      return {bits, node, node == NodeId::None ? 0 : offset + from, is_complete, epoch};
    }
  };
  struct Held {
    Slot slot;
    std::map<uint32_t, Piece> pieces;  ///< By first bit. They cover the slot.
  };
  struct Entry {
    SlotId slot = SlotId::None;
    uint32_t first = 0;
    Piece old;
  };
  /// What the departures after those of the version before, up to `last`, left with.
  struct Version {
    size_t last = 0;
    Value value;
  };
  /// Bits that all paths treat alike. The last version is the present one.
  struct History {
    SlotId slot = SlotId::None;
    uint32_t first = 0;
    std::vector<Version> versions;
  };
  struct Change {
    const Entry* entry = nullptr;
    size_t last = 0;  ///< The latest departure before it.
  };

  Held& held(SlotId id) { return slots_[static_cast<size_t>(id)]; }
  void put(SlotId id, uint32_t first, Piece piece);
  Value value_of(SlotId id, uint32_t first, const Piece& piece);
  std::vector<History> histories_since(std::span<const Departure> departures);
  void add_histories(std::span<const Change> changes, size_t departures, std::vector<History>& histories);
  bool make_table(std::span<const History> histories, NodeId selector,
                  std::span<const std::pair<uint64_t, size_t>> rows);

  Setting& setting_;
  Draft& draft_;
  std::vector<Held> slots_;
  std::vector<Entry> journal_;
  uint32_t epoch_ = 0;
};

}  // namespace verilane::process
