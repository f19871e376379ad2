#include "codegen/passes/sequence/later.h"

#include <algorithm>

namespace verilane::program {
namespace {

constexpr uint32_t kDelayUnits = 1 << 30;

std::optional<uint64_t> constant_in(const Program& program, const Routine& routine, Value value) {
  if (value == Value::None) return 0;
  if (routine[value].code != Code::Const) return std::nullopt;
  return program.constants[routine[value].n].value.low_word();
}

}  // namespace

LaterStores::Batch::Batch(Workshop& shop, bool is_delayed)
    : queue(shop, "later"), has_queue(shop.variable("has_queue")), last(shop.variable("last_record", 32)) {
  if (!is_delayed) return;
  due = shop.variable("due", 64);
  soonest = shop.variable("soonest", 64, kNever);
  queue.add(due);
}

LaterStores::LaterStores(Workshop& shop, const Survey& survey, Changes& changes, VariableId now)
    : shop_(shop), survey_(survey), changes_(changes), now_(now) {
  find_targets();
  const std::vector<bool> is_memory = find_memories(survey.program);
  for (auto& [key, target] : targets_)
    plan(key, target, key.first == VariableId::None || is_memory[index_of(key.first)]);
}

LaterStores::Key LaterStores::key_of(const Routine& routine, Value place, bool is_reactive) const {
  const VariableId root = root_of(routine, place);
  return {index_of(root) < survey_.source.variables.size() ? root : VariableId::None, is_reactive};
}

void LaterStores::find_targets() {
  const Program& program = survey_.program;
  for (uint32_t actor = 0; actor < survey_.actors.size(); ++actor) {
    const uint32_t unit = survey_.unit_of[actor];
    for (const RoutineId id : survey_.of(actor).routines) {
      const Routine& routine = program[id];
      const std::vector<uint32_t> closers = find_closers(routine);
      for (uint32_t at = 0, loop_end = 0; at < routine.code.size(); ++at) {
        const Instruction& step = routine.code[at];
        if (step.code == Code::Loop) loop_end = std::max(loop_end, closers[at]);
        if (step.code != Code::StoreLater) continue;
        Target& target = targets_[key_of(routine, step.operands[0],
                                         survey_.source_of(survey_.actors[actor].root).is_reactive)];
        const bool is_straight = unit != kNobody && survey_.units[unit].is_clocked &&
                                 id == survey_.actors[actor].body && at > loop_end;
        const std::optional<uint64_t> ticks =
            constant_in(program, routine, step.operands.size() > 2 ? step.operands[2] : Value::None);
        target.is_whole &= routine[step.operands[0]].code == Code::Variable;
        target.is_straight &= is_straight && ticks == 0U;
        if (ticks.value_or(0) == 0) target.units.insert(unit);
        if (ticks == 0U) continue;
        target.units.insert(kDelayUnits + unit);
        target.delays.emplace(is_straight && ticks ? unit : kNobody, ticks.value_or(0));
      }
    }
  }
}

void LaterStores::plan(const Key& key, Target& target, bool is_memory) {
  const auto [variable, is_reactive] = key;
  const auto [group, is_new] = groups_.try_emplace({is_reactive, target.units});
  if (is_new) group->second = shop_.variable("has_stores");
  target.group = group->second;

  if (is_memory || !survey_.program[variable].type.is_bits() || changes_.is_heard(variable)) {
    target.batch = &new_batch(
        false, is_reactive, target.is_straight && target.units.size() == 1 ? *target.units.begin() : kNobody);
  } else {
    target.next = shop_.companion(variable, "next");
    if (survey_.writers.has(variable) || survey_.initialized.has(variable) ||
        targets_.contains({variable, !is_reactive}))
      target.mask = target.is_whole ? shop_.variable("is_pending") : shop_.companion(variable, "pending");
  }

  if (target.delays.empty()) return;
  const auto [unit, ticks] = *target.delays.begin();
  if (target.delays.size() > 1 || unit == kNobody) {
    target.delayed = &new_batch(true, is_reactive, kNobody);
    return;
  }
  Batch*& shared = unit_delays_[{unit, ticks}];
  if (shared == nullptr) shared = &new_batch(true, false, unit);
  shared->ticks = ticks;
  target.delayed = shared;
}

LaterStores::Batch& LaterStores::new_batch(bool is_delayed, bool is_reactive, uint32_t unit) {
  Batch& batch = batches_.emplace_back(shop_, is_delayed);
  batch.is_reactive = is_reactive;
  batch.unit = unit;
  const auto spill = [&batch](Writer& w) {
    const VariableId row = w.temporary(Type::bits(32));
    w.store(row, batch.queue.size(w));
    if (batch.due != VariableId::None)
      w.loop([&](Value search) {
        const Value before = w.plus(w.load(row), UINT32_MAX);
        w.exit_if(w.invert(w.less(w.load(batch.due), w.load(batch.queue.place(w, batch.due, before)))),
                  search);
        w.store(row, before);
      });
    batch.queue.insert(w, w.load(row));
    for (const Batch::Record& record : batch.records) w.set(record.is_full, 0);
    w.set(batch.last, 0);
    w.set(batch.has_queue, 1);
  };
  const auto take = [&batch](Writer& w) {
    w.when(w.any(w.load(batch.last)), [&] { w.call(batch.spill); });
    batch.queue.load(w, w.integer(0));
    batch.queue.erase(w, w.integer(0));
    w.store(batch.has_queue, w.any(batch.queue.size(w)));
    if (batch.due == VariableId::None) return;
    const Value next = w.load(batch.queue.place(w, batch.due, w.integer(0)));
    w.store(batch.soonest, w.mux(w.load(batch.has_queue), next, w.constant(64, kNever)));
  };
  batch.spill = shop_.promise("queue_stores", spill, true);
  batch.take = shop_.promise("take_stores", take, true);
  return batch;
}

void LaterStores::begin_unit(Writer& w, uint32_t unit) {
  for (const auto& [key, group] : groups_)
    if (key.second.contains(unit)) w.set(group, 1);
  for (Batch& batch : batches_) {
    if (batch.unit != unit) continue;
    w.when(w.any(w.load(batch.last)), [&] { w.call(batch.spill); });
    if (batch.due == VariableId::None) w.set(batch.last, 1);
  }
}

void LaterStores::end_unit(Writer& w, uint32_t unit) {
  for (Batch& batch : batches_) {
    if (batch.unit != unit || batch.due == VariableId::None) continue;
    std::vector<VariableId> flags;
    for (const Batch::Record& record : batch.records) flags.push_back(record.is_full);
    const Value due = w.plus(w.load(now_), batch.ticks);
    const Value comes = w.less(w.load(now_), due);
    w.store(batch.due, w.mux(comes, due, w.constant(64, kNever)));
    w.when(w.any_of(flags), [&] {
      w.set(batch.last, 1);
      w.store(batch.soonest, w.least(w.load(batch.soonest), w.load(batch.due)));
    });
  }
}

void LaterStores::store(Writer& w, uint32_t actor, Value place, Value value, Value ticks) {
  Target& target =
      targets_.at(key_of(w.routine(), place, survey_.source_of(survey_.actors[actor].root).is_reactive));
  const auto now = [&] {
    const uint32_t unit = survey_.unit_of[actor];
    if (unit == kNobody || !survey_.units[unit].is_clocked) w.set(target.group, 1);
    store_now(w, target, place, value);
  };
  const auto delayed = [&] {
    Batch& batch = *target.delayed;
    if (batch.unit != kNobody) return record(w, batch, place, value);
    const Value due = w.binary(Code::Add, w.load(now_), ticks);
    w.when(w.less(w.load(now_), due), [&] { record(w, batch, place, value, due); });
  };
  const std::optional<uint64_t> constant = constant_in(w.program(), w.routine(), ticks);
  if (!constant) return w.when(w.any(ticks), delayed, now);
  *constant == 0 ? now() : delayed();
}

void LaterStores::store_now(Writer& w, Target& target, Value place, Value value) {
  if (target.batch != nullptr) return record(w, *target.batch, place, value);
  w.store(w.rebased(place, target.next), value);
  if (target.is_whole) return w.set(target.mask, 1);
  if (target.mask != VariableId::None)
    w.store(w.rebased(place, target.mask), w.constant(Bits::ones(w.width(place))));
}

void LaterStores::record(Writer& w, Batch& batch, Value place, Value value, Value due) {
  const auto keep = [&](Value kept) {
    const VariableId variable = shop_.variable("record", w.type(kept));
    batch.queue.add(variable);
    w.store(variable, kept);
    return variable;
  };
  if (batch.unit == kNobody) {
    const Value last = w.load(batch.last);
    Value is_in_the_way = w.less(w.integer(static_cast<int32_t>(batch.records.size())), last);
    if (due != Value::None)
      is_in_the_way = w.either(is_in_the_way, w.both(w.any(last), w.invert(w.equal(due, w.load(batch.due)))));
    w.when(is_in_the_way, [&] { w.call(batch.spill); });
    w.set(batch.last, batch.records.size() + 1);
  }
  if (due != Value::None) {
    w.store(batch.due, due);
    w.store(batch.soonest, w.least(w.load(batch.soonest), due));
  }
  // Statements with no branch between them run together.
  const std::vector<Instruction>& code = w.routine().code;
  const bool shares_flag =
      batch.unit != kNobody && !batch.records.empty() && batch.last_written.first == w.id &&
      std::none_of(code.begin() + static_cast<ptrdiff_t>(batch.last_written.second), code.end(),
                   [](const Instruction& step) { return step.code >= Code::If && step.code <= Code::Exit; });
  Batch::Record made{KeptPlace(w, place, keep), VariableId::None, w.routine()[value]};
  if (made.constant.code != Code::Const) made.value = keep(value);
  made.is_full = shares_flag ? batch.records.back().is_full : keep(w.flag(true));
  batch.records.push_back(std::move(made));
  batch.last_written = {w.id, code.size()};
}

void LaterStores::drain(Writer& w, Batch& batch, const std::function<void(Value, Value)>& store) {
  w.loop([&](Value all) {
    if (batch.soonest != VariableId::None) w.set(batch.soonest, kNever);
    w.when(w.load(batch.has_queue), [&] { w.call(batch.take); });
    for (auto record = batch.records.begin(); record != batch.records.end();) {
      const VariableId is_full = record->is_full;
      w.when(w.load(is_full), [&] {
        for (; record != batch.records.end() && record->is_full == is_full; ++record)
          store(record->place.rebuild(w, [&](VariableId kept) { return w.variable(kept); }),
                record->value != VariableId::None
                    ? w.load(record->value)
                    : w.add(Code::Const, record->constant.type, {}, record->constant.n));
      });
      w.set(is_full, 0);
    }
    w.set(batch.last, 0);
    w.exit_if(w.invert(batch.due == VariableId::None ? w.load(batch.has_queue)
                                                     : w.equal(w.load(batch.soonest), w.load(now_))),
              all);
  });
}

void LaterStores::start(Writer& w) {
  for (const auto& [key, target] : targets_)
    if (target.next != VariableId::None && target.mask == VariableId::None)
      if (survey_.program[key.first].initial != ConstantId::None) w.store(target.next, w.load(key.first));
}

Value LaterStores::soonest(Writer& w, Value time) {
  for (const Batch& batch : batches_)
    if (batch.soonest != VariableId::None) time = w.least(time, w.load(batch.soonest));
  return time;
}

void LaterStores::release(Writer& w) {
  for (Batch& batch : batches_) {
    if (batch.due == VariableId::None) continue;
    const RoutineId routine = shop_.define("release_stores", [&](Writer& inner) {
      for (const auto& [key, target] : targets_)
        if (target.delayed == &batch) inner.set(target.group, 1);
      drain(inner, batch, [&](Value place, Value value) {
        store_now(inner, targets_.at(key_of(inner.routine(), place, batch.is_reactive)), place, value);
      });
    });
    w.when(w.equal(w.load(batch.soonest), w.load(now_)), [&] { w.call(routine); });
  }
}

Value LaterStores::is_pending(Writer& w, bool is_reactive) {
  std::vector<VariableId> flags;
  for (const auto& [key, group] : groups_)
    if (key.first == is_reactive) flags.push_back(group);
  return w.any_of(flags);
}

/// In a lane with no store pending, a mirror equals its variable. So unless some other lane has one, all can
/// be copied.
void LaterStores::commit_mirrors(Writer& w, const std::vector<std::pair<VariableId, VariableId>>& mirrors,
                                 Value may_others_wait) {
  const Script copy = [&](Writer& c) {
    for (const auto& [variable, next] : mirrors) c.store(variable, c.load(next));
  };
  if (may_others_wait == Value::None) return copy(w);
  const RoutineId in_some = shop_.define("commit", copy);
  const RoutineId in_all = shop_.define("commit all", copy);
  shop_.sequence.functions[index_of(in_all)].is_harmless = true;
  w.when(
      may_others_wait, [&] { w.call(in_some); }, [&] { w.call(in_all); });
}

void LaterStores::commit(Writer& w, bool is_reactive, bool has_vectors) {
  constexpr size_t kFewestInBulk = 16;
  std::map<VariableId, std::vector<std::pair<VariableId, Target*>>> members;
  for (auto& [key, target] : targets_)
    if (key.second == is_reactive) members[target.group].emplace_back(key.first, &target);
  for (const auto& group : members) {
    const RoutineId routine = shop_.define("commit", [&](Writer& c) {
      std::vector<std::pair<VariableId, VariableId>> mirrors;
      for (const auto& [variable, target] : group.second)
        if (target->batch == nullptr && target->mask == VariableId::None)
          mirrors.emplace_back(variable, target->next);
      const bool is_bulk = has_vectors && mirrors.size() >= kFewestInBulk;
      commit_mirrors(c, mirrors,
                     is_bulk ? c.add(kInOthers, Type::bits(1), {}, index_of(group.first)) : Value::None);
      c.set(group.first, 0);
      Extents stored;
      for (const auto& [variable, target] : group.second) {
        if (target->batch != nullptr) continue;
        stored.push_back({variable, 0, c.program()[variable].type.number});
        if (target->mask == VariableId::None) continue;
        const Value mask = c.load(target->mask);
        const Value next = c.load(target->next);
        c.store(variable,
                (c.*(target->is_whole ? &Builder::mux : &Builder::blend))(mask, next, c.load(variable)));
        c.set(target->mask, 0);
      }
      changes_.flag(c, stored);
      for (const auto& member : group.second) {
        Batch* const batch = member.second->batch;
        if (batch == nullptr) continue;
        std::vector flags = {batch->has_queue};
        for (const Batch::Record& record : batch->records) flags.push_back(record.is_full);
        c.when(c.any_of(flags),
               [&] { drain(c, *batch, [&](Value place, Value value) { changes_.store(c, place, value); }); });
        c.set(batch->last, 0);
      }
    });
    w.when(w.load(group.first), [&] { w.call(routine); });
  }
}

}  // namespace verilane::program
