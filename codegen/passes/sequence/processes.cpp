#include "codegen/passes/sequence/processes.h"

#include <algorithm>

namespace verilane::program {
namespace {

constexpr VariableId kNo = VariableId::None;

}  // namespace

Processes::Processes(Workshop& shop, const Survey& survey, Changes& changes, VariableId now)
    : shop_(shop),
      survey_(survey),
      changes_(changes),
      now_(now),
      births_(shop.variable("births", 64)),
      all_(survey.actors.size()),
      children_(all_.size()) {
  std::set<VariableId> loose_roots;
  for (uint32_t actor = 0; actor < all_.size(); ++actor) {
    add_process(actor);
    const uint32_t root = survey.actors[actor].root;
    for (const RoutineId id : survey.of(actor).routines)
      for (const Instruction& step : survey.program[id].code) {
        if (step.code == Code::Disable) disabled_.insert(step.n);
        if (step.code == Code::Urandom || step.code == Code::Reseed) drawing_.insert(root);
        if (step.code == Code::DisableFork) forks_disabled_.insert(root);
        has_kills_ |= step.code == Code::Kill;
        if (step.code == Code::Spawn) all_[step.n].mode = step.m;
        if (!is_trigger(step.code) || step.n == 0) continue;
        const VariableId variable = root_of(survey.program[id], step.operands[0]);
        loose_roots.insert(is_shared(survey.program, survey.program[variable].type) ? kNo : variable);
      }
  }
  for (uint32_t actor = 0; actor < all_.size(); ++actor) find_waits(actor);
  find_origins();
  for (const VariableId root : loose_roots)
    changes.test_after_stores(
        root, shop.promise("test_triggers", [this, root](Writer& w) { test_loose_triggers(w, root); }));
}

void Processes::add_process(uint32_t actor) {
  const Actor& about = survey_.actors[actor];
  Process& process = all_[actor];
  process.name = survey_.source.locations[survey_.source_of(actor).location];
  for (const uint32_t spawner : about.spawners) children_[spawner].push_back(actor);
  if (about.spawners.empty()) return;
  process.is_alive = shop_.variable("is_alive");
  for (VariableId* birth : {&process.birth, &process.parent, &process.keeper})
    *birth = shop_.variable("birth", 64);
  process.create = shop_.reserve("create " + process.name);
  process.end = shop_.promise("end " + process.name, [this, actor](Writer& w) { write_end(w, actor); });
  if (!about.is_many) return;
  process.table.emplace(shop_, "processes");
  process.frames.emplace(shop_, "frames");
  process.current = shop_.variable("current", 32);
  process.ending = shop_.variable("ending", 32);
  process.first_woken = shop_.variable("first_woken", 32, UINT32_MAX);
  process.first_dead = shop_.variable("first_dead", 32, UINT32_MAX);
  process.is_due_stale = shop_.variable("is_due_stale");
}

void Processes::find_waits(uint32_t actor) {
  const uint32_t unit = survey_.unit_of[actor];
  if (unit == kNobody || survey_.units[unit].is_clocked) return;
  Process& process = all_[actor];
  process.runs = shop_.variable("runs");
  process.cleared = {process.runs, process.queues[Process::Woken] = shop_.variable("woken")};
  if (survey_.network.has_effects(survey_.actors[actor].source)) {
    Events events;
    for (const Extent& input : survey_.inputs[actor]) events.push_back({input});
    listen(actor, events);
  }
  for (const RoutineId id : survey_.of(actor).routines)
    for (const Instruction& step : survey_.program[id].code) {
      if (step.code == Code::Wait) listen(actor, Survey::events_of(survey_.program[id], step));
      if (step.code == Code::Block && is_disabled(step.n)) block_of(actor, static_cast<ScopeId>(step.n));
      if (step.code == Code::WaitFork && process.children == kNo)
        process.children = shop_.variable("children", 32);
    }
}

void Processes::listen(uint32_t actor, const Events& events) {
  Process& process = all_[actor];
  if (events.empty() || process.waits.contains(events)) return;
  const VariableId is_waiting = process.waits[events] =
      process.cleared.emplace_back(shop_.variable("is_waiting"));
  const auto wake_if = [this, actor, is_waiting](Writer& w, Value event) {
    visit(w, actor,
          [&](Who who) { enqueue(w, who, Process::Woken, w.both(event, get(w, who, is_waiting))); });
  };
  Changes::Hearing hear = wake_if;
  if (process.table) {
    const RoutineId wake =
        shop_.promise("wake " + process.name, [=](Writer& w) { wake_if(w, w.flag(true)); });
    hear = [=](Writer& w, Value event) { w.when(w.both(event, w.load(is_waiting)), [&] { w.call(wake); }); };
  }
  for (const auto& [extent, code] : events)
    changes_.listen(extent, {code, hear, false, survey_.hears_first_values(actor, {extent, code})});
}

void Processes::find_origins() {
  for (uint32_t actor = 0; actor < all_.size(); ++actor)
    for (const auto& [scope, block] : all_[actor].blocks)
      for (const uint32_t descendant : descendants_of(actor))
        if (!all_[descendant].origins.contains(scope))
          all_[descendant].origins[scope] = shop_.variable("origin");
}

/// Leaves out those that are nobody's children.
std::vector<uint32_t> Processes::descendants_of(uint32_t actor) const {
  std::vector<uint32_t> found;
  for (size_t i = 0; i <= found.size(); ++i)
    for (const uint32_t child : children_[i == 0 ? actor : found[i - 1]])
      if (all_[child].mode == 0 && std::ranges::count(found, child) == 0) found.push_back(child);
  return found;
}

Process::Block& Processes::block_of(uint32_t actor, ScopeId scope) {
  Process& process = all_[actor];
  if (process.level == kNo) process.level = shop_.variable("level", 32);
  if (!process.blocks.contains(scope))
    process.blocks[scope] = {shop_.variable("level", 32), shop_.variable("landing", 32),
                             shop_.variable("depth", 32)};
  return process.blocks[scope];
}

// Instances.

Processes::Who Processes::running(Writer& w, uint32_t actor) {
  return {actor, all_[actor].table ? w.load(all_[actor].current) : Value::None};
}

Value Processes::at(Writer& w, Who who, VariableId& variable, uint32_t width) {
  if (variable == kNo) variable = shop_.variable("process", width);
  return who.row == Value::None ? w.variable(variable) : all_[who.actor].table->place(w, variable, who.row);
}

Value Processes::get(Writer& w, Who who, VariableId variable) { return w.load(at(w, who, variable)); }

void Processes::put(Writer& w, Who who, VariableId variable, uint64_t number) {
  if (variable != kNo) w.store(at(w, who, variable), w.constant(w.program()[variable].type.number, number));
}

Value Processes::birth_of(Writer& w, Who who) {
  return all_[who.actor].birth == kNo ? w.constant(64, 0) : get(w, who, all_[who.actor].birth);
}

void Processes::visit(Writer& w, uint32_t actor, const std::function<void(Who)>& act, Value first_row) {
  Process& process = all_[actor];
  if (!process.table) return act({actor});
  const Value size = process.table->size(w);
  w.count(
      first_row == Value::None ? w.integer(0) : first_row, [&] { return size; },
      [&](Value row) {
        act({actor, row});
      });
}

// Waits.

void Processes::stop_waiting(Writer& w, Who who) {
  Process& process = all_[who.actor];
  for (const VariableId variable : process.cleared) put(w, who, variable, 0);
  if (process.table && process.due != kNo)
    w.raise(process.is_due_stale, w.invert(w.is(get(w, who, process.due), kNever)));
  put(w, who, process.due, kNever);
}

void Processes::await(Writer& w, uint32_t actor, const Events& events) {
  if (events.empty()) return;
  put(w, running(w, actor), all_[actor].waits.at(events), 1);
  if (all_[actor].table) w.set(all_[actor].waits.at(events), 1);
}

void Processes::await_loosely(Writer& w, uint32_t actor, Code code, Value place) {
  Process& process = all_[actor];
  const VariableId root = root_of(w.routine(), place);
  const bool is_box = is_shared(w.program(), w.program()[root].type);
  if (process.table && !is_box && index_of(root) >= survey_.source.variables.size())
    return;  // Only it can store there.
  const Who who = running(w, actor);
  const auto keep = [&](Value value) {
    VariableId variable = shop_.variable("trigger", w.type(value));
    w.store(at(w, who, variable), value);
    return variable;
  };
  process.loose_triggers.push_back({code, is_box ? kNo : root, KeptPlace(w, place, keep), keep(w.load(place)),
                                    process.cleared.emplace_back(keep(w.flag(true)))});
}

void Processes::test_loose_triggers(Writer& w, VariableId root) {
  for (uint32_t actor = 0; actor < all_.size(); ++actor)
    for (Process::LooseTrigger& trigger : all_[actor].loose_triggers) {
      if (trigger.root != root) continue;
      visit(w, actor, [&](Who who) {
        w.when(get(w, who, trigger.is_armed), [&] {
          const Value value =
              w.load(trigger.place.rebuild(w, [&](VariableId kept) { return at(w, who, kept); }));
          Value event = w.invert(w.equal(value, get(w, who, trigger.last)));
          w.store(at(w, who, trigger.last), value);
          if (trigger.code != Code::Changes)
            event = w.both(event, trigger.code == Code::Rises ? value : w.invert(value));
          enqueue(w, who, Process::Woken, event);
        });
      });
    }
}

void Processes::await_time(Writer& w, uint32_t actor, Value ticks) {
  Process& process = all_[actor];
  const Who who = running(w, actor);
  const Constant* constant = w.constant_of(ticks);
  const bool is_zero = constant != nullptr && constant->value.is_zero();
  if (constant == nullptr || is_zero) enqueue(w, who, Process::Inactive, w.is(ticks, 0));
  if (is_zero) return;
  if (process.due == kNo) process.due = shop_.variable("due", 64, kNever);
  const Value sum = w.binary(Code::Add, w.load(now_), ticks);
  const Value due = w.mux(w.less(w.load(now_), sum), sum, w.constant(64, kNever));
  w.store(at(w, who, process.due), due);
  if (process.table) w.store(process.due, w.least(w.load(process.due), due));
}

void Processes::enqueue(Writer& w, Who who, Process::Queue queue, Value condition) {
  Process& process = all_[who.actor];
  VariableId& flag = process.queues.at(queue);
  if (flag == kNo) flag = process.cleared.emplace_back(shop_.variable("is_queued"));
  if (!process.table) return w.raise(flag, condition);
  w.when(condition, [&] {
    put(w, who, flag, 1);
    w.set(flag, 1);
    if (queue == Process::Woken) w.store(process.first_woken, w.least(w.load(process.first_woken), who.row));
  });
}

/// Whatever it waited for, and even if it was to run later in this round.
void Processes::wake(Writer& w, Who who) {
  stop_waiting(w, who);
  put(w, who, all_[who.actor].timed_out, 0);
  enqueue(w, who, Process::Woken, w.flag(true));
}

Value Processes::any_in(Writer& w, Process::Queue queue, std::optional<bool> in_reactive) {
  std::vector<VariableId> flags;
  for (uint32_t actor = 0; actor < all_.size(); ++actor)
    if (in_reactive.value_or(is_reactive(actor)) == is_reactive(actor))
      flags.push_back(all_[actor].queues.at(queue));
  return w.any_of(flags);
}

void Processes::wake_all(Writer& w, Process::Queue queue, std::optional<bool> in_reactive) {
  for (uint32_t actor = 0; actor < all_.size(); ++actor) {
    Process& process = all_[actor];
    const VariableId flag = process.queues.at(queue);
    if (flag == kNo || in_reactive.value_or(is_reactive(actor)) != is_reactive(actor)) continue;
    visit(w, actor, [&](Who who) {
      w.when(get(w, who, flag), [&] {
        put(w, who, flag, 0);
        if (queue == Process::Inactive) put(w, who, process.timed_out, 1);
        enqueue(w, who, Process::Woken, w.flag(true));
      });
    });
    w.set(flag, 0);
  }
}

Value Processes::soonest(Writer& w, Value time) {
  for (uint32_t actor = 0; actor < all_.size(); ++actor) {
    const Process& process = all_[actor];
    if (process.due == kNo) continue;
    if (process.table)
      w.when(w.load(process.is_due_stale), [&] {
        w.set(process.is_due_stale, 0);
        w.set(process.due, kNever);
        visit(w, actor,
              [&](Who who) { w.store(process.due, w.least(w.load(process.due), get(w, who, process.due))); });
      });
    time = w.least(time, w.load(process.due));
  }
  return time;
}

void Processes::wake_due(Writer& w) {
  for (uint32_t actor = 0; actor < all_.size(); ++actor) {
    const Process& process = all_[actor];
    if (process.due == kNo) continue;
    const auto wake_if_due = [&](Who who) {
      w.when(w.equal(get(w, who, process.due), w.load(now_)), [&] {
        put(w, who, process.timed_out, 1);
        enqueue(w, who, Process::Woken, w.flag(true));
      });
    };
    if (!process.table) wake_if_due({actor});
    if (process.table)
      w.when(w.equal(w.load(process.due), w.load(now_)), [&] { visit(w, actor, wake_if_due); });
  }
}

// The tree.

void Processes::spawn(Writer& w, uint32_t actor, uint32_t child, std::span<const Value> arguments) {
  Process& process = all_[actor];
  Process& made = all_[child];
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (made.arguments.size() == i) made.arguments.push_back(shop_.scratch("argument", w.type(arguments[i])));
    w.store(made.arguments[i], arguments[i]);
  }
  w.call(made.create);
  const Who self = running(w, actor);
  const Who who{child, made.table ? w.plus(made.table->size(w), UINT32_MAX) : Value::None};
  w.store(at(w, who, made.parent), birth_of(w, self));
  w.store(at(w, who, made.keeper), made.mode == 0 ? birth_of(w, self) : w.constant(64, kNever));
  enqueue(w, who, made.mode == 2 ? Process::Deferred : Process::Woken, w.flag(true));
  for (auto& [scope, origin] : made.origins) {
    Value is_inside = process.origins.contains(scope) ? get(w, self, process.origins[scope]) : w.flag(false);
    if (process.blocks.contains(scope))
      is_inside = w.either(is_inside, w.any(get(w, self, process.blocks[scope].level)));
    w.store(at(w, who, origin), is_inside);
  }
  if (made.mode == 0 && process.children != kNo)
    w.store(at(w, self, process.children), w.plus(get(w, self, process.children), 1));
}

void Processes::write_creation(Writer& w, uint32_t actor, const std::function<void(Who)>& fill) {
  Process& process = all_[actor];
  const Who who{actor, process.table ? process.table->size(w) : Value::None};
  if (process.table)
    w.call(shop_.promise(
        "add " + process.name,
        [&process, location = survey_.source_of(actor).location](Writer& adder) {
          adder.set_location(location);
          const Value row = process.table->size(adder);
          process.table->insert(adder, row, true);
          process.frames->insert(adder, row, true);
        },
        true));
  w.store(births_, w.plus(w.load(births_), 1));
  w.store(at(w, who, process.birth), w.load(births_));
  put(w, who, process.is_alive, 1);
  put(w, who, process.due, kNever);
  for (const VariableId variable : {process.children, process.level, process.has_violations})
    put(w, who, variable, 0);
  fill(who);
}

Value Processes::join(Writer& w, uint32_t actor, const Instruction& instruction) {
  Process& process = all_[actor];
  const Who who = running(w, actor);
  if (process.join_left == kNo)
    process.join_left = process.cleared.emplace_back(shop_.variable("join_left", 32));
  const bool is_join = instruction.code == Code::Join;
  const Value left = is_join ? w.constant(32, instruction.m) : get(w, who, process.children);
  w.store(at(w, who, process.join_above, 64),
          is_join ? w.plus(w.load(births_), 0 - static_cast<uint64_t>(instruction.n)) : w.constant(64, 0));
  w.store(at(w, who, process.join_left), left);
  return w.any(left);
}

void Processes::end(Writer& w, Who who) {
  const Process& process = all_[who.actor];
  if (process.table) w.store(process.ending, who.row);
  if (process.end != RoutineId::None) w.call(process.end);
}

void Processes::write_end(Writer& w, uint32_t actor) {
  Process& process = all_[actor];
  const Who self{actor, process.table ? w.load(process.ending) : Value::None};
  const Value birth = birth_of(w, self);
  const Value parent = get(w, self, process.parent);
  const Value keeper = get(w, self, process.keeper);
  stop_waiting(w, self);
  put(w, self, process.is_alive, 0);
  put(w, self, process.keeper, kNever);
  for (const auto& [scope, block] : process.blocks) put(w, self, block.level, 0);
  for (const auto& [scope, origin] : process.origins) put(w, self, origin, 0);
  if (process.table) w.store(process.first_dead, w.least(w.load(process.first_dead), self.row));

  for (const uint32_t spawner : survey_.actors[actor].spawners) {
    Process& older = all_[spawner];
    if (process.mode != 0 || older.join_left == kNo) continue;
    visit(w, spawner, [&](Who who) {
      w.when(w.equal(birth_of(w, who), parent), [&] {
        if (older.children != kNo)
          w.store(at(w, who, older.children), w.plus(get(w, who, older.children), UINT32_MAX));
        const Value left = get(w, who, older.join_left);
        w.when(w.both(w.any(left), w.less(get(w, who, older.join_above), birth)), [&] {
          w.store(at(w, who, older.join_left), w.plus(left, UINT32_MAX));
          enqueue(w, who, Process::Woken, w.is(left, 1));
        });
      });
    });
  }
  if (!has_kills_ && !forks_disabled_.contains(survey_.actors[actor].root)) return;
  for (const uint32_t descendant : descendants_of(actor))
    visit(w, descendant, [&](Who who) {
      const Value place = at(w, who, all_[descendant].keeper);
      w.when(w.equal(w.load(place), birth), [&] { w.store(place, keeper); });
    });
}

Value Processes::self(Writer& w, uint32_t actor) {
  if (all_[actor].birth != kNo) return birth_of(w, running(w, actor));
  return w.constant(64, kUnspawned | index_of(survey_.actors[actor].source));
}

void Processes::seek(Writer& w, Value self, RoutineId& routine,
                     const std::function<void(Writer&, Who)>& act) {
  if (sought_ == kNo) sought_ = shop_.variable("sought", 64);
  if (routine == RoutineId::None)
    routine = shop_.promise("seek", [this, act](Writer& inner) {
      for (uint32_t actor = 0; actor < all_.size(); ++actor) {
        if (all_[actor].birth == kNo || all_[actor].mode == 2) continue;
        visit(inner, actor, [&](Who who) {
          const Value is_it = inner.equal(birth_of(inner, who), inner.load(sought_));
          inner.when(inner.both(is_it, get(inner, who, all_[actor].is_alive)), [&] {
            act(inner, who);
            inner.set(sought_, 0);
          });
        });
      }
    });
  w.store(sought_, self);
  w.call(routine);
}

Value Processes::is_alive(Writer& w, Value self) {
  seek(w, self, finder_, [](Writer&, Who) {});
  return w.either(w.extract(self, 63, 1), w.both(w.any(self), w.is(w.load(sought_), 0)));
}

void Processes::kill(Writer& w, Value self) {
  seek(w, self, killer_, [this](Writer& inner, Who who) {
    disable_fork(inner, who);
    end(inner, who);
  });
}

void Processes::disable_fork(Writer& w, Who ancestor) {
  const uint32_t actor = ancestor.actor;
  const Value birth = birth_of(w, ancestor);
  const VariableId has_found = w.temporary(Type::bits(1));
  w.loop([&](Value search) {
    w.set(has_found, 0);
    for (const uint32_t descendant : descendants_of(actor))
      visit(w, descendant, [&](Who who) {
        const Process& process = all_[descendant];
        w.when(w.both(get(w, who, process.is_alive), w.equal(get(w, who, process.keeper), birth)), [&] {
          end(w, who);
          if (!children_[descendant].empty()) w.set(has_found, 1);
        });
      });
    w.exit_if(w.invert(w.load(has_found)), search);
  });
}

void Processes::disable(Writer& w, ScopeId scope) {
  if (!disables_.contains(scope))
    disables_[scope] =
        shop_.promise("disable", [this, scope](Writer& inner) { write_disable(inner, scope); });
  w.call(disables_[scope]);
}

void Processes::write_disable(Writer& w, ScopeId scope) {
  for (uint32_t actor = 0; actor < all_.size(); ++actor)
    if (all_[actor].origins.contains(scope))
      visit(w, actor,
            [&](Who who) { w.when(get(w, who, all_[actor].origins[scope]), [&] { end(w, who); }); });
  for (uint32_t actor = 0; actor < all_.size(); ++actor) {
    Process& process = all_[actor];
    if (!process.blocks.contains(scope)) continue;
    visit(w, actor, [&](Who who) {
      const Value level = get(w, who, process.blocks[scope].level);
      w.when(w.any(level), [&] {
        wake(w, who);
        w.store(at(w, who, process.resume, 32), get(w, who, process.blocks[scope].landing));
        w.store(at(w, who, process.level), w.plus(level, UINT32_MAX));
        for (auto& [inner, block] : process.blocks)
          w.when(w.invert(w.less(get(w, who, block.level), level)),
                 [&, own = block.level] { put(w, who, own, 0); });
      });
    });
  }
}

void Processes::drop_deferred(Writer& w, Who spawner) {
  for (const uint32_t child : children_[spawner.actor]) {
    const Process& process = all_[child];
    const VariableId is_deferred = process.queues[Process::Deferred];
    if (is_deferred == kNo) continue;
    w.when(w.load(is_deferred), [&] {
      visit(w, child, [&](Who who) {
        w.when(w.both(get(w, who, is_deferred), w.equal(get(w, who, process.parent), birth_of(w, spawner))),
               [&] { end(w, who); });
      });
    });
  }
}

void Processes::bury(Writer& w, uint32_t actor) {
  Process& process = all_[actor];
  const auto script = [this, actor, &process](Writer& inner) {
    const Value first = inner.load(process.first_dead);
    const Value size = process.table->size(inner);
    inner.count(
        first, [&] { return size; },
        [&](Value step) {
          const Value row =
              inner.binary(Code::Sub, inner.plus(inner.binary(Code::Add, size, first), UINT32_MAX), step);
          inner.when(inner.invert(get(inner, {actor, row}, process.is_alive)), [&] {
            process.table->erase(inner, row);
            process.frames->erase(inner, row);
          });
        });
    inner.store(process.first_woken, inner.least(inner.load(process.first_woken), first));
    inner.set(process.first_dead, UINT32_MAX);
  };
  w.when(w.invert(w.is(w.load(process.first_dead), UINT32_MAX)),
         [&] { w.call(shop_.promise("bury " + process.name, script, true)); });
}

}  // namespace verilane::program
