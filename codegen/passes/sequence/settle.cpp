#include "codegen/passes/sequence/settle.h"

#include <algorithm>

namespace verilane::program {
namespace {

/// Which bits of a result are x, as the interpreter has it. `x` has those of the operands.
Value unknown_result(Writer& w, const Instruction& step, const std::vector<Value>& x) {
  const std::vector<Value>& in = step.operands;
  const auto all_if = [&](Value is_x) { return w.replicate(is_x, step.type.number); };
  const Value any_x = x.size() > 1 && w.type(x[0]) == w.type(x[1]) ? w.either(x[0], x[1]) : x[0];
  switch (step.code) {
    case Code::Not:
    case Code::Xor: return any_x;
    case Code::And: return w.both(any_x, w.both(w.either(x[0], in[0]), w.either(x[1], in[1])));
    case Code::Or:
      return w.both(any_x, w.both(w.either(x[0], w.invert(in[0])), w.either(x[1], w.invert(in[1]))));
    case Code::ReduceOr: return w.both(w.any(x[0]), w.is(w.both(in[0], w.invert(x[0])), 0));
    case Code::Eq:
      return w.both(w.any(any_x), w.is(w.both(w.binary(Code::Xor, in[0], in[1]), w.invert(any_x)), 0));
    case Code::Mux:
      return w.mux(x[0], w.either(w.either(x[1], x[2]), w.binary(Code::Xor, in[1], in[2])),
                   w.mux(in[0], x[1], x[2]));
    case Code::Shl:
    case Code::Shr: return w.either(all_if(w.any(x[1])), w.binary(step.code, x[0], in[1]));
    case Code::Extract:
    case Code::Concat:
    case Code::Extend:
    case Code::SignedExtend:
    case Code::Replicate: return w.add(step.code, step.type, x, step.n);
    default: return all_if(w.either(w.any(x.front()), w.any(x.back())));
  }
}

}  // namespace

Settling::Settling(Stage& stage)
    : s_(stage),
      is_tracing_(s_.shop.variable("is_tracing", 1, 1)),
      is_first_step_(s_.shop.variable("is_first_step", 1, 1)) {
  for (const Cluster& cluster : s_.survey.clusters) {
    const VariableId is_dirty = dirty_clusters_.emplace_back(s_.shop.variable("is_dirty", 1, 1));
    std::vector<Extent> loads;
    for (const uint32_t actor : cluster.actors) {
      const bool is_traced = s_.survey.network.is_traced(s_.survey.actors[actor].source);
      for (const Extent& store : s_.survey.of(actor).stores) {
        if (s_.changes.known(store.variable) == VariableId::None) continue;
        if (revealers_.empty() || revealers_.back() != actor) revealers_.push_back(actor);
        if (!is_traced && !s_.stored.contains({actor, store.variable}))
          s_.stored[{actor, store.variable}] = s_.shop.companion(store.variable, "stored");
      }
      std::ranges::copy(s_.survey.of(actor).exposed, std::back_inserter(loads));
      if (!revealers_.empty() && revealers_.back() == actor)
        std::ranges::copy(s_.survey.x_inputs[actor], std::back_inserter(loads));
      if (cluster.kind != Cluster::Kind::Exact) continue;
      const VariableId own = dirty_actors_[actor] = s_.shop.variable("is_dirty", 1, 1);
      for (const Extent& input : s_.survey.inputs[actor])
        s_.changes.listen(input,
                          {Code::Changes, [own](Writer& w, Value event) { w.raise(own, event); }, true});
    }
    if (cluster.kind != Cluster::Kind::Exact) s_.changes.flag_stores(joined(std::move(loads)), is_dirty);
  }
}

Extents Settling::stores_of(std::span<const uint32_t> actors) const {
  std::vector<Extent> stores;
  for (const uint32_t actor : actors)
    std::ranges::copy(s_.survey.of(actor).stores, std::back_inserter(stores));
  return joined(std::move(stores));
}

void Settling::write_all(Writer& w, std::span<const uint32_t> actors,
                         const std::function<void(Writer&, uint32_t)>& write_one, bool is_harmless) {
  constexpr uint64_t kLongestFunction = 2500;
  while (!actors.empty()) {
    size_t count = 0;
    for (uint64_t size = 0; count < actors.size() && size < kLongestFunction; ++count)
      size += s_.survey.of(actors[count]).size;
    const auto write_some = [&](Writer& inner) {
      for (const uint32_t actor : actors.first(count)) write_one(inner, actor);
    };
    if (count == actors.size()) return write_some(w);
    w.call(s_.shop.define(s_.processes[actors[0]].name, write_some));
    s_.shop.sequence.functions[w.routine().code.back().n].is_harmless = is_harmless;
    actors = actors.subspan(count);
  }
}

/// Clearing what it will surely store frees its results from their old values.
void Settling::write_pure(Writer& w, Bodies& bodies, uint32_t actor) {
  constexpr uint32_t kWidestCleared = 1024;
  const Footprint& footprint = s_.survey.of(actor);
  for (const Extent& extent : footprint.defined)
    if (extent.end - extent.first <= kWidestCleared && w.program()[extent.variable].type.is_bits() &&
        !s_.survey.network.is_traced(s_.survey.actors[actor].source) &&
        common(footprint.exposed, {extent}).empty())
      w.store(w.place_of(extent), w.constant(extent.end - extent.first, 0));
  bodies.write_once(w, actor);
}

void Settling::write(Writer& w, Bodies& bodies) {
  std::vector<uint32_t> all;
  for (size_t i = 0; i < s_.survey.clusters.size(); ++i) {
    const Cluster& cluster = s_.survey.clusters[i];
    all.insert(all.end(), cluster.actors.begin(), cluster.actors.end());
    if (cluster.kind != Cluster::Kind::Exact) {
      write_pure_cluster(w, bodies, cluster, dirty_clusters_[i]);
      continue;
    }
    std::vector<VariableId> flags;
    for (const uint32_t actor : cluster.actors) flags.push_back(dirty_actors_[actor]);
    w.when(w.any_of(flags), [&] {
      sweep(w, cluster, [&] {
        for (const uint32_t actor : cluster.actors) write_exact(w, bodies, actor);
        return w.any_of(flags);
      });
    });
  }
  for (const auto& entry : noted_) {
    const Noted& noted = entry.second;
    w.when(w.load(noted.is_noted), [&] {
      w.set(noted.is_noted, 0);
      s_.changes.tell(w,
                      {{entry.first, w.place_of(s_.changes.extent_of_watch(entry.first)), w.load(noted.value),
                        noted.known == VariableId::None ? Value::None : w.load(noted.known)}},
                      Changes::Audience::Settled);
    });
  }
  s_.changes.test(w, stores_of(all));
  w.set(s_.changes.is_first_settle, 0);
}

/// `once` says whether to go round again.
void Settling::sweep(Writer& w, const Cluster& cluster, const std::function<Value()>& once) {
  const uint32_t first = cluster.actors[0];
  const bool wakes_itself = s_.survey.source_of(first).kind == Routine::Kind::Assign &&
                            !common(s_.survey.inputs[first], s_.survey.of(first).stores).empty();
  if (cluster.kind == Cluster::Kind::Pure || (cluster.actors.size() == 1 && !wakes_itself))
    return void(once());
  const VariableId sweeps = w.temporary(Type::bits(32));
  w.set(sweeps, 0);
  w.loop([&](Value all) {
    w.exit_if(w.invert(once()), all);
    s_.count_round(w, sweeps, Runaway::Logic, [&] { return w.constant(32, cluster.cycle); });
  });
}

void Settling::write_pure_cluster(Writer& w, Bodies& bodies, const Cluster& cluster, VariableId is_dirty) {
  const Extents stores = stores_of(cluster.actors);
  const bool is_harmless =
      cluster.kind == Cluster::Kind::Pure && !s_.has_stalls &&
      std::ranges::all_of(cluster.actors, [&](uint32_t actor) { return s_.survey.of(actor).is_straight; });
  const RoutineId routine = s_.shop.define("settle " + s_.processes[cluster.actors[0]].name, [&](Writer& c) {
    c.set(is_dirty, 0);
    const std::vector<Changes::Seen> seen = s_.changes.look(c, stores);
    run_and_reveal(c, cluster.actors, [&] {
      sweep(c, cluster, [&] {
        std::vector<Value> before;
        for (const Extent& extent : cluster.feedback) before.push_back(c.load(c.place_of(extent)));
        write_all(
            c, cluster.actors, [&](Writer& inner, uint32_t actor) { write_pure(inner, bodies, actor); },
            is_harmless);
        Value has_changed = c.flag(false);
        for (size_t i = 0; i < before.size(); ++i)
          has_changed =
              c.either(has_changed, c.invert(c.equal(before[i], c.load(c.place_of(cluster.feedback[i])))));
        return has_changed;
      });
    });
    s_.changes.tell(c, seen, Changes::Audience::Logic);
    s_.changes.tell(c, seen, Changes::Audience::Settled);
    s_.changes.flag(c, stores, is_dirty);
  });
  s_.shop.sequence.functions[index_of(routine)].is_harmless = is_harmless;
  w.when(w.load(is_dirty), [&] { w.call(routine); });
}

void Settling::write_exact(Writer& w, Bodies& bodies, uint32_t actor) {
  const Extents& stores = s_.survey.of(actor).stores;
  const RoutineId routine = s_.shop.define("settle " + s_.processes[actor].name, [&](Writer& c) {
    c.set(dirty_actors_[actor], 0);
    const std::vector<Changes::Seen> seen = s_.changes.look(c, stores);
    std::vector<Changes::Seen> told_at_once;
    for (const Changes::Seen& each : seen) {
      const Extent extent = s_.changes.extent_of_watch(each.watch);
      if (!c.type(each.place).is_bits()) told_at_once.push_back(each);
      if (!c.type(each.place).is_bits() || !s_.changes.has_triggers(each.watch)) continue;
      const VariableId known = s_.changes.known(extent.variable);
      const uint32_t width = extent.end - extent.first;
      if (!noted_.contains(each.watch))
        noted_[each.watch] = {s_.shop.variable("is_noted"), s_.shop.variable("before", width),
                              known == VariableId::None ? known : s_.shop.variable("known_before", width)};
      const Noted& noted = noted_[each.watch];
      c.when(c.invert(c.load(noted.is_noted)), [&] {
        c.set(noted.is_noted, 1);
        c.store(noted.value, c.load(c.place_of(extent)));
        if (known != VariableId::None) c.store(noted.known, c.load(c.rebased(c.place_of(extent), known)));
      });
    }
    run_and_reveal(c, {&actor, 1}, [&] { bodies.write_once(c, actor); });
    s_.changes.tell(c, seen, Changes::Audience::Logic);
    s_.changes.tell(c, told_at_once, Changes::Audience::Settled);
    s_.changes.flag(c, stores);
    if (s_.survey.source_of(actor).kind != Routine::Kind::Assign) c.set(dirty_actors_[actor], 0);
  });
  w.when(w.load(dirty_actors_[actor]), [&] { w.call(routine); });
}

// Bits that are still x.

void Settling::run_and_reveal(Writer& w, std::span<const uint32_t> actors, const std::function<void()>& run) {
  std::map<uint32_t, std::vector<std::pair<Value, Value>>> before;
  for (const uint32_t actor : actors)
    for (const Extent& store : s_.survey.of(actor).stores)
      if (s_.changes.known(store.variable) != VariableId::None) {
        const Value place = w.place_of(store);
        before[actor].emplace_back(place, w.load(place));
      }
  run();
  if (before.empty()) return;
  w.when(w.load(is_tracing_), [&] {
    for (const uint32_t actor : actors) {
      if (!before.contains(actor)) continue;
      w.when(w.invert(w.load(s_.changes.is_first_settle)), [&] {
        for (const auto& [place, old] : before[actor]) {
          const Value known = w.rebased(place, s_.changes.known(root_of(w.routine(), place)));
          w.store(known, w.either(w.load(known), w.binary(Code::Xor, old, w.load(place))));
        }
      });
      reveal(w, actor, false);
    }
  });
}

void Settling::reveal(Writer& w, uint32_t actor, bool despite_x) {
  if (s_.survey.network.is_traced(s_.survey.actors[actor].source)) return trace(w, actor);
  Value is_known = w.flag(true);
  for (const Extent& input : s_.survey.x_inputs[actor])
    if (const VariableId known = s_.changes.known(input.variable); known != VariableId::None && !despite_x)
      is_known = w.both(is_known, w.is(w.invert(w.load(w.rebased(w.place_of(input), known))), 0));
  w.when(w.either(is_known, w.invert(w.load(is_first_step_))), [&] {
    for (const Extent& store : s_.survey.of(actor).stores) {
      if (s_.changes.known(store.variable) == VariableId::None) continue;
      const Value known = w.rebased(w.place_of(store), s_.changes.known(store.variable));
      w.store(known,
              w.either(w.load(known), w.load(w.rebased(known, s_.stored.at({actor, store.variable})))));
    }
  });
}

void Settling::trace(Writer& w, uint32_t actor) {
  const Routine routine = s_.survey.program[s_.survey.actors[actor].body];
  std::vector<Value> values;
  std::vector<Value> unknowns;
  for (Instruction step : routine.code) {
    std::vector<Value> x;
    for (Value& operand : step.operands) {
      x.push_back(unknowns[index_of(operand)]);
      operand = values[index_of(operand)];
    }
    const bool is_access = step.code == Code::Load || step.code == Code::Store;
    const VariableId known =
        is_access ? s_.changes.known(root_of(w.routine(), step.operands[0])) : VariableId::None;
    const Value shadow = known == VariableId::None ? Value::None : w.rebased(step.operands[0], known);
    if (step.code == Code::Store && shadow != Value::None)
      w.store(shadow, w.either(w.load(shadow), w.invert(x[1])));
    values.push_back(step.type.is_bits() ? w.add(step.code, step.type, step.operands, step.n) : Value::None);
    if (!step.type.is_bits() || is_place(step.code)) {
      unknowns.push_back(Value::None);
    } else if (step.code == Code::Const || step.code == Code::Load) {
      unknowns.push_back(shadow == Value::None ? w.nothing(step.type) : w.invert(w.load(shadow)));
    } else {
      unknowns.push_back(unknown_result(w, step, x));
    }
  }
}

void Settling::end_step(Writer& w) {
  constexpr uint32_t kWidestTested = 1024;
  if (revealers_.empty()) return;
  const RoutineId routine = s_.shop.define("reveal", [&](Writer& c) {
    c.when(c.load(is_first_step_), [&] {
      for (const bool is_traced : {false, true})
        for (const uint32_t actor : revealers_)
          if (s_.survey.network.is_traced(s_.survey.actors[actor].source) == is_traced)
            reveal(c, actor, true);
    });
    c.set(is_first_step_, 0);
    Value is_any_left = c.flag(false);
    for (const Extent& extent : s_.survey.x_awaited) {
      if (std::ranges::none_of(s_.survey.writers.find(extent),
                               [&](uint32_t actor) { return s_.survey.unit_of[actor] == kNobody; }))
        continue;
      is_any_left = c.either(
          is_any_left,
          extent.end - extent.first > kWidestTested
              ? c.flag(true)
              : c.any(c.invert(c.load(c.rebased(c.place_of(extent), s_.changes.known(extent.variable))))));
    }
    c.store(is_tracing_, is_any_left);
  });
  w.when(w.load(is_tracing_), [&] { w.call(routine); });
}

}  // namespace verilane::program
