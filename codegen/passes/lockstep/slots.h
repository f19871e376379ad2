// Keeps what slots hold in values, so that straight code loads and stores each at most once.
//
// A *region* is the inside of a real branch, of a loop, or of a function. Values are right for the lanes that
// have entered it. Within it, a *condition* is the mask of those that take a branch that has become choices.
#pragma once
#include <functional>
#include <unordered_map>

#include "codegen/passes/batch/word_builder.h"
#include "codegen/passes/lockstep/homes.h"

namespace verilane::lockstep {

class SlotCache {
 public:
  using Choice = std::function<bool(uint32_t owner)>;

  SlotCache(words::WordBuilder& builder, const Homes& homes) : b_(builder), homes_(homes) {}

  /// Right for all the region's lanes, and then only for those of the conditions that hold.
  Value whole(uint32_t slot);
  Value load(uint32_t slot);
  void store(uint32_t slot, Value value, Value condition);
  /// These go past the cache, and take all lanes.
  Value fetch(uint32_t slot);
  void commit(uint32_t slot, Value value);

  void flush(const Choice& is_chosen);
  void drop(const Choice& is_chosen);
  /// What is stored in it reaches the slots of those lanes.
  void enter(Value lanes) { regions_.push_back(lanes); }
  void leave();

  /// The conditions that the code being written is under.
  std::vector<Value> conditions;

 private:
  static constexpr Value kNothing = UINT32_MAX;
  struct Entry {
    Value value = kNothing;
    Value fetched = kNothing;  ///< What the slot itself holds, if that is known.
    bool is_dirty = false;
    size_t region = 0;
    /// The last store: its condition, its value, and what the other lanes have.
    Value condition = kNothing;
    Value stored = kNothing;
    Value others = kNothing;
  };

  Value blend(Value condition, Value value, Value old, Value same_as_old);

  words::WordBuilder& b_;
  const Homes& homes_;
  std::map<uint32_t, Entry> entries_;
  std::vector<Value> regions_;
  uint32_t fetches_ = 0;
};

}  // namespace verilane::lockstep
