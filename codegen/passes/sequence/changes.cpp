#include "codegen/passes/sequence/changes.h"

#include <algorithm>
#include <utility>

namespace verilane::program {

void Changes::listen(const Extent& extent, Listener listener) {
  const auto [entry, is_new] = numbers_.try_emplace(extent, watches_.size());
  if (is_new) {
    watches_.push_back({extent});
    watched_.add(extent, entry->second);
  }
  watches_[entry->second].listeners.push_back(std::move(listener));
}

void Changes::flag_stores(std::span<const Extent> extents, VariableId flag) {
  flags_.add(extents, index_of(flag));
}

VariableId Changes::known(VariableId variable) {
  if (index_of(variable) >= survey_.is_x_followed.size() || !survey_.is_x_followed[index_of(variable)])
    return VariableId::None;
  if (!known_.contains(variable)) known_[variable] = shop_.companion(variable, "known");
  return known_[variable];
}

bool Changes::is_heard(VariableId variable) const {
  return watched_.has(variable) || tests_.contains(variable) || survey_.is_x_followed[index_of(variable)];
}

bool Changes::has_triggers(uint32_t watch) const {
  return !std::ranges::all_of(watches_[watch].listeners, &Listener::is_logic);
}

void Changes::store_unheard(Writer& w, const Instruction& store) {
  w.act(store.code, store.operands);
  const Value place = store.operands[0];
  if (const VariableId shadow = known(root_of(w.routine(), place)); shadow != VariableId::None)
    w.store(w.rebased(place, shadow), w.constant(Bits::ones(w.width(place))));
}

void Changes::store(Writer& w, const Instruction& store) {
  const Value place = store.operands[0];
  const Extent extent = extent_of(w.routine(), place);
  if (w.program()[extent.variable].type.is_bits()) {
    const std::vector<Seen> seen = look(w, {&extent, 1}, place);
    store_unheard(w, store);
    tell(w, seen, Audience::All);
  } else if (watched_.has(extent.variable)) {
    notify(w, watches_[watched_.find(extent)[0]], edit(w, store), Audience::All);
  } else {
    store_unheard(w, store);
  }
  flag(w, {&extent, 1});
  test(w, {&extent, 1});
}

/// Returns whether anything changed. Comparing the whole would copy it.
Value Changes::edit(Writer& w, const Instruction& store) {
  const Value place = store.operands[0];
  Value changed = w.flag(false);
  for (Value at = place; w.routine()[at].code != Code::Variable; at = w.routine()[at].operands[0])
    if (const Instruction step = w.routine()[at]; w.type(step.operands[0]).kind == Type::Kind::Map)
      changed = w.either(changed, w.invert(w.add(Code::HasKey, Type::bits(1), step.operands)));
  const auto measure = [&] {
    return store.code == Code::Store ? w.load(place) : w.add(Code::Size, Type::bits(32), {place});
  };
  const Value before = measure();
  store_unheard(w, store);
  return w.either(changed, w.invert(w.equal(before, measure())));
}

std::vector<Changes::Seen> Changes::look(Writer& w, std::span<const Extent> stores, Value place) {
  std::vector<Seen> all;
  for (const uint32_t watch : watched_.find(stores)) {
    const Extent whole = watches_[watch].extent;
    Extent part{whole.variable, whole.end, whole.first};
    for (const Extent& store : stores)
      if (overlap(store, whole))
        part = {whole.variable, std::min(part.first, std::max(store.first, whole.first)),
                std::max(part.end, std::min(store.end, whole.end))};
    const bool is_place_enough =
        place != Value::None && part == stores[0] && w.width(place) < part.end - part.first;
    Seen& seen = all.emplace_back(Seen{watch, is_place_enough ? place : w.place_of(part)});
    seen.value = w.load(seen.place);
    if (known(whole.variable) != VariableId::None)
      seen.known = w.load(w.rebased(seen.place, known(whole.variable)));
  }
  return all;
}

void Changes::tell(Writer& w, const std::vector<Seen>& seen, Audience audience) {
  for (const auto& [watch, place, value, was_known] : seen) {
    Value same = w.equal(value, w.load(place));
    if (was_known != Value::None)
      same =
          w.both(same, w.equal(was_known, w.load(w.rebased(place, known(watches_[watch].extent.variable)))));
    notify(w, watches_[watch], w.invert(same), audience);
  }
}

void Changes::notify(Writer& w, const Watch& watch, Value changed, Audience audience) {
  for (const Listener& listener : watch.listeners) {
    if (audience != Audience::All && listener.is_logic != (audience == Audience::Logic)) continue;
    Value event = changed;
    if (listener.code != Code::Changes) {
      const Value bit = w.load(w.place_of(watch.extent));
      event = w.both(changed, listener.code == Code::Rises ? bit : w.invert(bit));
    }
    if (audience == Audience::Settled && !listener.hears_first_values)
      event = w.both(event, w.invert(w.load(is_first_settle)));
    listener.hear(w, event);
  }
}

void Changes::flag(Writer& w, std::span<const Extent> stores, VariableId but) {
  for (const uint32_t flag : flags_.find(stores))
    if (VariableId{flag} != but) w.set(VariableId{flag}, 1);
}

void Changes::test(Writer& w, std::span<const Extent> stores) {
  for (VariableId last = VariableId::None; const Extent& store : stores) {
    const bool is_box = is_shared(w.program(), w.program()[store.variable].type);
    const auto found = tests_.find(is_box ? VariableId::None : store.variable);
    if (found != tests_.end() && std::exchange(last, store.variable) != store.variable) w.call(found->second);
  }
}

}  // namespace verilane::program
