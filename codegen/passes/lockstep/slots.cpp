#include "codegen/passes/lockstep/slots.h"

#include <algorithm>

namespace verilane::lockstep {

Value SlotCache::fetch(uint32_t slot) {
  const uint32_t bits = homes_.slots[slot].bits;
  return b_.add({Kind::State, bits == 1, {}, slot, ++fetches_}, low_mask(bits));
}

void SlotCache::commit(uint32_t slot, Value value) {
  b_.add({Kind::Commit, homes_.slots[slot].bits == 1, {value}, slot});
}

Value SlotCache::whole(uint32_t slot) {
  if (!entries_.contains(slot)) {
    const Value value = fetch(slot);
    entries_[slot] = {value, value, false, regions_.size()};
  }
  return entries_[slot].value;
}

Value SlotCache::load(uint32_t slot) {
  const Value value = whole(slot);
  const Entry& entry = entries_[slot];
  return std::ranges::find(conditions, entry.condition) != conditions.end() ? entry.stored : value;
}

/// Most stores to flags only set or clear some, and most others are already a choice.
Value SlotCache::blend(Value condition, Value value, Value old, Value same_as_old) {
  if (b_.constant(condition)) return b_.select(condition, value, old);
  const Instruction made = b_.code()[value];
  for (size_t side = 0; side < 2; ++side) {
    if (made.is_mask && made.kind == Kind::Or && made.operands[side] == same_as_old)
      return b_.either(old, b_.both(condition, made.operands[1 - side]));
    if (made.is_mask && made.kind == Kind::And && made.operands[side] == same_as_old)
      return b_.both(old, b_.invert(b_.both(condition, b_.invert(made.operands[1 - side]))));
    if (made.kind == Kind::Select && made.operands[2 - side] == same_as_old)
      return b_.select(b_.both(condition, side == 0 ? made.operands[0] : b_.invert(made.operands[0])),
                       made.operands[1 + side], old);
  }
  return b_.select(condition, value, old);
}

void SlotCache::store(uint32_t slot, Value value, Value condition) {
  if (b_.constant(condition) == 0U) return;
  if (!b_.constant(condition)) whole(slot);
  Entry& entry = entries_[slot];
  if (entry.condition != condition || entry.region != regions_.size()) entry.others = entry.value;
  entry.value = b_.constant(condition) ? value : blend(condition, value, entry.others, entry.others);
  entry.condition = b_.constant(condition) ? kNothing : condition;
  entry.stored = value;
  entry.is_dirty = true;
  entry.region = regions_.size();
}

void SlotCache::flush(const Choice& is_chosen) {
  for (auto& [slot, entry] : entries_) {
    if (!entry.is_dirty || entry.region != regions_.size() || !is_chosen(homes_.slots[slot].owner)) continue;
    entry.is_dirty = false;
    if (entry.value == entry.fetched) continue;
    commit(slot, b_.constant(regions_.back())
                     ? entry.value
                     : blend(regions_.back(), entry.value, fetch(slot), entry.fetched));
    entry.fetched = entry.value;
  }
}

void SlotCache::drop(const Choice& is_chosen) {
  std::erase_if(entries_, [&](const auto& entry) { return is_chosen(homes_.slots[entry.first].owner); });
}

void SlotCache::leave() {
  flush([](uint32_t) { return true; });
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.region == regions_.size(); });
  regions_.pop_back();
}

}  // namespace verilane::lockstep
