#include "codegen/ir/interpret/state.h"

#include <utility>

namespace verilane::program::interpret {
namespace {

void cover(Reference& place, Type type) {
  place.path.clear();
  place.leaf = place.type = type;
  place.origin = place.first = 0;
  place.end = type.number;
}

/// Which bits of a word op's result are x.
uint64_t unknown_result(const Op& op, const Words& words, const Words& unknown) {
  const uint64_t a = unknown[op.a];
  const uint64_t b = unknown[op.b];
  switch (op.code) {
    case Opcode::Extract: return a >> op.shift & op.mask;
    case Opcode::Append: return a | b << op.shift;
    case Opcode::Not:
    case Opcode::Xor: return a | b;
    case Opcode::And: return (a | b) & (a | words[op.a]) & (b | words[op.b]);
    case Opcode::Or: return (a | b) & (a | ~words[op.a]) & (b | ~words[op.b]);
    case Opcode::ReduceOr: return a != 0 && (words[op.a] & ~a) == 0 ? 1 : 0;
    case Opcode::Eq: return (a | b) != 0 && ((words[op.a] ^ words[op.b]) & ~(a | b)) == 0 ? 1 : 0;
    case Opcode::Mux:
      if (a == 0) return words[op.a] != 0 ? b : unknown[op.c];
      return b | unknown[op.c] | (words[op.b] ^ words[op.c]);
    case Opcode::SignedExtend:
      return static_cast<uint64_t>(static_cast<int64_t>(a << op.shift) >> op.shift) & op.mask;
    case Opcode::Shl: return b != 0 ? op.mask : words[op.b] < 64 ? a << words[op.b] & op.mask : 0;
    case Opcode::Shr: return b != 0 ? op.mask : words[op.b] < 64 ? a >> words[op.b] : 0;
    default: return (a | b) != 0 ? op.mask : 0;
  }
}

}  // namespace

State::State(const Program& program, const Network& network, const Bytecode& bytecode,
             const Items& item_tools, Scheduler& scheduler)
    : words(bytecode.words),
      unknown(bytecode.words),
      items(bytecode.items),
      references(bytecode.references),
      dirty(network.ranked().size()),
      program_(program),
      network_(network),
      bytecode_(bytecode),
      items_(item_tools),
      scheduler_(scheduler),
      edges_from_x_(program.reading == Reading::Sim ? ~uint64_t{0} : 0),
      statics_(program.variables.size()),
      waiters_(network.watches().size()),
      marks_(bytecode.static_words) {
  for (size_t i = 0; i < program.constants.size(); ++i)
    if (const uint32_t slot = bytecode.constant_slots[i]; slot != kNone)
      std::ranges::copy(program.constants[i].value.words(), &words[slot]);
  for (size_t i = 0; i < program.texts.size(); ++i) items[i] = items_.make(program.texts[i]);

  for (size_t i = 0; i < program.variables.size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const Variable& variable = program[id];
    const Home& home = bytecode[id];
    if (variable.lifetime != Lifetime::Static) continue;
    const bool is_sampled = home.sampled_slot != kNone;
    statics_[i] = {
        .slot = home.slot, .is_heard = is_sampled || network.is_watched(id), .is_sampled = is_sampled};
    if (!home.is_in_words) {
      declare(id);
      if (is_sampled) {
        references[home.sampled_slot] = std::exchange(references[home.slot], {});
        declare(id);
        sampled_cells_.push_back(id);
      }
      references[home.slot].variable = id;
    } else if (variable.initial != ConstantId::None) {
      std::ranges::copy(program[variable.initial].value.words(), &words[home.slot]);
    } else if (variable.is_four_state) {
      for (uint64_t bit = 0; bit < variable.type.number; bit += 64)
        unknown[home.slot + bit / 64] = low_mask(variable.type.number - bit);
    }
  }
  const auto mark_awaited = [&](uint32_t watch) {
    statics_[index_of(network.watches()[watch].extent.variable)].is_awaited = true;
  };
  for (const Trigger& trigger : bytecode.triggers)
    if (trigger.watch != kNone) mark_awaited(trigger.watch);
  for (size_t i = 0; i < program.routines.size(); ++i)
    if (const auto id = static_cast<RoutineId>(i); network.has_effects(id))
      std::ranges::for_each(network.inputs_of(id), mark_awaited);
}

// Places.

void State::refer(Reference& place, VariableId variable, uint32_t slot) const {
  place.variable = program_[variable].lifetime == Lifetime::Static ? variable : VariableId::None;
  place.cell = nullptr;
  place.slot = slot;
  cover(place, program_[variable].type);
}

void State::declare(VariableId variable) {
  const Home& home = bytecode_[variable];
  const Type type = program_[variable].type;
  if (home.is_in_words) {
    std::fill_n(&words[home.slot], words_for(type.number), 0);
    return;
  }
  Reference& place = references[home.slot];
  if (place.cell.use_count() == 1)
    place.cell->value = {};
  else
    place.cell = std::make_shared<Cell>();
  cover(place, type);
}

const Item& State::leaf_of(const Reference& place) const {
  static const Item missing;
  const Item* item = &place.cell->value;
  for (const Reference::Selector& selector : place.path) {
    if (selector.container.kind != Type::Kind::Map) {
      item = &Items::element(*item, selector.container, selector.index);
      continue;
    }
    const auto found = view<Map>(*item).find(selector.key);
    if (found == view<Map>(*item).end()) return missing;
    item = &found->second;
  }
  return *item;
}

Item* State::open_leaf(const Reference& place, bool& has_added_key) {
  Item* item = &place.cell->value;
  for (const auto& [container, index, key] : place.path) {
    if (container.kind == Type::Kind::Record) {
      item = &items_.edit<Fields>(*item, container)[index];
    } else if (container.kind == Type::Kind::List) {
      if (static_cast<uint64_t>(index) >= items_.size(*item, container)) return nullptr;
      item = &items_.edit<List>(*item, container)[index];
    } else {
      const auto [entry, is_new] = items_.edit<Map>(*item, container).try_emplace(key);
      item->body->recount();
      has_added_key |= is_new;
      item = &entry->second;
    }
  }
  return item;
}

void State::load(const Reference& place, uint64_t* result) const {
  std::fill_n(result, words_for(place.type.number), 0);
  if (place.first >= place.end) return;
  const uint64_t* source =
      place.cell ? items_.words_of(leaf_of(place), place.leaf.number) : &words[place.slot];
  copy_bits(result, place.first - place.origin, source, place.first, place.end - place.first);
}

Item State::load(const Reference& place) const {
  if (!place.type.is_bits()) return leaf_of(place);
  Item item;
  load(place, is_narrow(place.type) ? &item.word : items_.edit<Words>(item, place.type).data());
  return item;
}

void State::store(const Reference& place, const uint64_t* value) {
  const uint64_t count = std::max<int64_t>(place.end - place.first, 0);
  const uint64_t from = place.first - place.origin;
  if (place.cell)
    edit(place, [&](Item& leaf) {
      uint64_t* target = is_narrow(place.leaf) ? &leaf.word : items_.edit<Words>(leaf, place.leaf).data();
      return copy_bits(target, place.first, value, from, count);
    });
  else if (place.variable == VariableId::None)
    copy_bits(&words[place.slot], place.first, value, from, count);
  else
    for_each_word(place.first, value, from, count, [&](uint32_t word, uint64_t mask, uint64_t bits) {
      put(place.variable, place.slot + word, mask, bits);
    });
}

void State::store(const Reference& place, const Item& value) {
  if (place.type.is_bits()) return store(place, items_.words_of(value, place.type.number));
  const bool is_heard = place.variable == VariableId::None ? !place.cell->waiters.empty()
                                                           : statics_[index_of(place.variable)].is_heard;
  edit(place, [&](Item& leaf) {
    const Item old = std::exchange(leaf, value);
    return is_heard && !items_.equal(old, leaf, place.type);
  });
}

void State::commit(PendingStores& stores) {
  auto other = stores.others.begin();
  for (const auto& [variable, slot, mask, bits] : stores.words) {
    if (variable != VariableId::None) {
      put(variable, slot, mask, bits);
    } else {
      store(other->place, other->value);
      ++other;
    }
  }
  stores.words.clear();
  stores.others.clear();
}

// Changes.

void State::drain(Log& log, const auto& visit) {
  for (const Before& before : log.entries) {
    marks_[before.slot] &= ~log.mark;
    visit(before);
  }
  log.entries.clear();
}

uint64_t State::events_since(const Before& before) const {
  return (before.value ^ words[before.slot]) | (before.unknown & ~unknown[before.slot] & edges_from_x_);
}

/// Gives `visit` each watch that has had events in the word, and those events.
void State::for_each_watch(const Before& before, const auto& visit) const {
  const uint64_t events = events_since(before);
  if (events == 0) return;
  const uint32_t base = (before.slot - statics_[index_of(before.variable)].slot) * 64;
  network_.for_each_watch({before.variable, base, base + 64}, [&](uint32_t watch) {
    const Extent& extent = network_.watches()[watch].extent;
    const uint64_t mask = low_mask(extent.end - base) & ~uint64_t{0} << (std::max(extent.first, base) - base);
    if ((events & mask) != 0) visit(watch, events & mask);
  });
}

void State::change(VariableId variable, uint32_t slot, uint64_t mask, uint64_t difference) {
  const Before before{variable, slot, words[slot], unknown[slot]};
  words[slot] ^= difference;
  if (before.unknown != 0) {
    if (late != nullptr) late->push_back({variable, slot, mask});
    unknown[slot] &= ~(reveals == Reveals::All ? mask : reveals == Reveals::Changed ? difference : 0);
  }
  const Static& about = statics_[index_of(variable)];
  if (!about.is_heard) return;
  if (about.is_watched) note(watch_log_, before);
  if (about.is_sampled) note(sample_log_, before);
  if (writer == Writer::Block)
    note(block_log_, before);
  else if (writer != Writer::Initializer)
    announce(before, writer);
}

void State::announce(const Before& before, Writer as) {
  const bool is_awaited = statics_[index_of(before.variable)].is_awaited;
  const bool fires = is_awaited && as == Writer::Process;
  for_each_watch(before, [&](uint32_t watch, uint64_t events) {
    for (const uint32_t rank : network_.watches()[watch].readers) dirty.insert(rank);
    if (fires) fire(watch, events & words[before.slot], events & ~words[before.slot]);
  });
  if (fires)
    test_loose(before.variable);
  else if (is_awaited)
    note(settle_log_, before);
}

void State::fire(uint32_t watch, uint64_t risen, uint64_t fallen) {
  auto& [rises, falls, changes] = waiters_[watch];
  if (risen != 0 && !rises.empty()) scheduler_.wake_all(rises);
  if (fallen != 0 && !falls.empty()) scheduler_.wake_all(falls);
  if (!changes.empty()) scheduler_.wake_all(changes);
}

void State::end_block(Writer as) {
  drain(block_log_, [&](const Before& before) { announce(before, as); });
  for (const auto& [variable, old] : cell_log_)
    if (!items_.equal(old, references[bytecode_[variable].slot].cell->value, program_[variable].type))
      announce_cell(variable);
  cell_log_.clear();
}

void State::end_settle() {
  drain(settle_log_, [&](const Before& before) {
    for_each_watch(before, [&](uint32_t watch, uint64_t events) {
      fire(watch, events & words[before.slot], events & ~words[before.slot]);
    });
    test_loose(before.variable);
  });
}

void State::fire_first_values() {
  for (const Before& before : settle_log_.entries)
    for_each_watch(before, [&](uint32_t watch, uint64_t) { fire(watch, 0, 0); });
}

void State::end_first_settle() {
  drain(settle_log_, [&](const Before& before) {
    if (network_.has_own_start(before.variable))
      for_each_watch(before, [&](uint32_t watch, uint64_t) { fire(watch, 0, 0); });
  });
}

void State::remember_cell(const Reference& place) {
  if (writer == Writer::Initializer || place.variable == VariableId::None ||
      !statics_[index_of(place.variable)].is_heard)
    return;
  if (std::ranges::none_of(cell_log_, [&](const auto& entry) { return entry.first == place.variable; }))
    cell_log_.emplace_back(place.variable, place.cell->value);
}

void State::cell_changed(const Reference& place) {
  if (place.variable == VariableId::None)
    test_loose(place.cell->waiters);
  else if (writer == Writer::Process)
    announce_cell(place.variable);
}

void State::announce_cell(VariableId variable) {
  network_.for_each_watch({variable, 0, 1}, [&](uint32_t watch) {
    for (const uint32_t rank : network_.watches()[watch].readers) dirty.insert(rank);
    fire(watch, 0, 0);
  });
  test_loose(variable);
}

void State::await(Process& process, Reference place, Code trigger) {
  if (place.variable == VariableId::None) {
    enlist(place.cell->waiters, process);
  } else {
    Static& about = statics_[index_of(place.variable)];
    about.is_heard = about.is_awaited = true;
    if (about.loose_waiters == kNone) {
      about.loose_waiters = loose_waiters_.size();
      loose_waiters_.emplace_back();
    }
    enlist(loose_waiters_[about.loose_waiters], process);
  }
  Item value = load(place);
  process.loose_triggers.push_back({trigger, std::move(place), std::move(value)});
}

void State::test_loose(VariableId variable) {
  const uint32_t list = statics_[index_of(variable)].loose_waiters;
  if (list != kNone) test_loose(loose_waiters_[list]);
}

void State::test_loose(const std::vector<Waiter>& waiters) {
  for (const Waiter& waiter : waiters) {
    if (waiter.is_stale()) continue;
    for (auto& [code, place, last] : waiter.process->loose_triggers) {
      const Item old = std::exchange(last, load(place));
      if (items_.equal(old, last, place.type)) continue;
      if (code == Code::Changes || (code == Code::Rises) == (last.word != 0)) {
        scheduler_.wake(*waiter.process);
        break;
      }
    }
  }
}

// Bits that are still x.

bool State::has_unknown(const Extent& extent) const {
  const Home& home = bytecode_[extent.variable];
  if (!home.is_in_words) return false;
  for (uint64_t bit = extent.first; bit < extent.end; bit += 64)
    if (read_bits(&unknown[home.slot], bit, std::min<uint64_t>(64, extent.end - bit)) != 0) return true;
  return false;
}

bool State::trace_unknown(std::span<const Op> ops) {
  reveals = Reveals::All;
  bool is_any_left = false;
  for (const Op& op : ops) {
    if (op.code != Opcode::Store) {
      unknown[op.to] = unknown_result(op, words, unknown);
      continue;
    }
    put(VariableId{op.c}, op.to, op.mask & ~(unknown[op.a] << op.shift), words[op.to]);
    is_any_left |= (unknown[op.to] & op.mask) != 0;
  }
  return is_any_left;
}

void State::reveal(LateBits& bits) {
  reveals = Reveals::All;
  for (const PendingStores::Word& word : std::exchange(bits, {}))
    put(word.variable, word.slot, word.mask, words[word.slot]);
}

// Time steps.

void State::watch(VariableId variable) {
  statics_[index_of(variable)].is_heard = statics_[index_of(variable)].is_watched = true;
}

std::span<const Extent> State::end_step() {
  step_changes_.clear();
  drain(watch_log_, [&](const Before& before) {
    const uint32_t first = (before.slot - bytecode_[before.variable].slot) * 64;
    const uint32_t end = std::min(first + 64, program_[before.variable].type.number);
    if (!step_changes_.empty() && step_changes_.back().variable == before.variable &&
        step_changes_.back().end == first)
      step_changes_.back().end = end;
    else
      step_changes_.push_back({before.variable, first, end});
  });
  return step_changes_;
}

void State::sample(bool is_first) {
  drain(sample_log_, [&](const Before& before) {
    const Home& home = bytecode_[before.variable];
    words[home.sampled_slot + (before.slot - home.slot)] = words[before.slot];
  });
  for (const VariableId id : sampled_cells_)
    references[bytecode_[id].sampled_slot].cell->value = references[bytecode_[id].slot].cell->value;
  if (!is_first) return;
  for (size_t i = 0; i < statics_.size(); ++i)
    if (const Home& home = bytecode_.homes[i]; statics_[i].is_sampled && home.is_in_words)
      std::copy_n(&words[home.slot], words_for(program_.variables[i].type.number), &words[home.sampled_slot]);
}

}  // namespace verilane::program::interpret
