// The scheduler. A *step* takes each lane once round the interpreter's loop:
//
//     settle the combinational logic
//     if no process is ready, do the next of: #0, commit, deferred, observed, reactive, postponed, advance
//     after a commit, begin again; or else run a round
//
// A lane that is about to run the heaviest unit may first let the others catch up.
#include "codegen/passes/sequence/sequence.h"

#include <algorithm>

#include "codegen/passes/sequence/arrays/fold_arrays.h"
#include "codegen/passes/sequence/settle.h"
#include "codegen/passes/sequence/tallies.h"

namespace verilane::program {
namespace {

class Scheduler {
 public:
  explicit Scheduler(Stage& stage) : s_(stage) {
    for (uint32_t unit = 0; unit < survey_.units.size(); ++unit) listen_for(unit);
    s_.later.emplace(shop_, survey_, s_.changes, s_.now);
    if (s_.wishes.counters != nullptr) tallies_.emplace(s_);
  }

  void run() {
    // All the actors' code comes first, since it tells what the rest must look after.
    const RoutineId settle = shop_.define("settle", [&](Writer& w) { settling_.write(w, bodies_); });
    for (uint32_t unit = 0; unit < survey_.units.size(); ++unit)
      if (survey_.units[unit].is_clocked)
        units_[unit].run = shop_.define(s_.processes[survey_.units[unit].actors[0]].name,
                                        [&](Writer& w) { write_clocked(w, unit); });
    for (uint32_t actor = 0; actor < survey_.actors.size(); ++actor) {
      const uint32_t unit = survey_.unit_of[actor];
      if (unit == kNobody || survey_.units[unit].is_clocked) continue;
      if (!survey_.actors[actor].spawners.empty()) units_[unit].children.push_back(actor);
      if (runs_alone(actor))
        alone_[actor] =
            shop_.define(s_.processes[actor].name, [&](Writer& w) { bodies_.write_once(w, actor); });
      if (!runs_alone(actor)) bodies_.runner(actor);
    }
    shop_.sequence.start = shop_.define("start", [&](Writer& w) { write_start(w); });
    shop_.sequence.step = shop_.define("step", [&](Writer& w) { write_step(w, settle); });
    shop_.keep_promises();
    bodies_.number_pieces();
    Table::settle_types(shop_.sequence.program);
  }

 private:
  /// The clocked processes of a unit that have the same triggers.
  struct Clocking {
    VariableId woken;
    VariableId runs;
  };
  struct UnitState {
    std::map<std::pair<Events, bool>, Clocking> clockings;
    std::vector<uint32_t> children;
    RoutineId run = RoutineId::None;  ///< The clocked processes, or the children.
  };

  [[nodiscard]] bool runs_alone(uint32_t actor) const {
    const Routine::Kind kind = survey_.source_of(actor).kind;
    return survey_.actors[actor].spawners.empty() &&
           (kind == Routine::Kind::Subroutine || kind == Routine::Kind::Initializer ||
            kind == Routine::Kind::Final);
  }
  [[nodiscard]] std::pair<Events, bool> clocking_key(uint32_t actor) const {
    return {survey_.first_events(actor), survey_.network.is_listed_logic(survey_.actors[actor].source)};
  }
  Clocking& clocking_of(uint32_t actor) {
    return units_[survey_.unit_of[actor]].clockings.at(clocking_key(actor));
  }

  void listen_for(uint32_t unit) {
    if (!survey_.units[unit].is_clocked) return;
    for (const uint32_t actor : survey_.units[unit].actors) {
      const auto [entry, is_new] = units_[unit].clockings.try_emplace(clocking_key(actor));
      if (!is_new) continue;
      entry->second = {shop_.variable("woken"), shop_.variable("runs")};
      const auto hear = [woken = entry->second.woken](Writer& w, Value event) { w.raise(woken, event); };
      for (const Event& event : entry->first.first)
        s_.changes.listen(event.extent, {event.code, hear, false, survey_.hears_first_values(actor, event)});
    }
  }

  std::vector<VariableId> flags_of(uint32_t unit, VariableId Clocking::*flag) {
    std::vector<VariableId> flags;
    for (const auto& [key, clocking] : units_[unit].clockings) flags.push_back(clocking.*flag);
    return flags;
  }

  // Rounds.

  void write_clocked(Writer& w, uint32_t number) {
    const Unit& unit = survey_.units[number];
    s_.later->begin_unit(w, number);
    std::vector<uint32_t> all = unit.logic;
    all.insert(all.end(), unit.actors.begin(), unit.actors.end());
    settling_.write_all(w, all, [&](Writer& inner, uint32_t actor) {
      if (survey_.source_of(actor).is_combinational()) return settling_.write_pure(inner, bodies_, actor);
      inner.when(
          units_[number].clockings.size() == 1 ? inner.flag(true) : inner.load(clocking_of(actor).runs),
          [&] { bodies_.write_once(inner, actor); });
    });
    s_.later->end_unit(w, number);
    for (const auto& [key, clocking] : units_[number].clockings) {
      w.store(clocking.woken, w.both(w.load(clocking.woken), w.invert(w.load(clocking.runs))));
      if (s_.has_stalls) w.set(clocking.runs, 0);
    }
  }

  /// Marks the children that are in that queue to run, where `goes` is set.
  void choose_children(Writer& w, uint32_t unit, Process::Queue queue, Value goes) {
    for (const uint32_t child : units_[unit].children) {
      Process& process = s_.processes[child];
      const VariableId flag = process.queues.at(queue);
      if (flag == VariableId::None) continue;
      w.store(process.runs, w.both(goes, w.load(flag)));
      if (!process.table) continue;
      w.when(w.load(process.runs), [&] {
        w.store(process.current, queue == Process::Woken ? w.load(process.first_woken) : w.integer(0));
        s_.processes.visit(
            w, child,
            [&](Processes::Who who) {
              w.store(s_.processes.at(w, who, process.runs), s_.processes.get(w, who, flag));
            },
            w.load(process.current));
        w.set(flag, 0);
        if (queue == Process::Woken) w.set(process.first_woken, UINT32_MAX);
      });
    }
  }

  /// The birth of the first instance that is still to run.
  Value next_birth(Writer& w, uint32_t child) {
    Process& process = s_.processes[child];
    if (process.table)
      w.when(w.load(process.runs), [&] {
        w.loop([&](Value search) {
          w.store(process.runs, w.less(w.load(process.current), process.table->size(w)));
          w.exit_if(w.either(w.invert(w.load(process.runs)),
                             s_.processes.get(w, s_.processes.running(w, child), process.runs)),
                    search);
          w.store(process.current, w.plus(w.load(process.current), 1));
        });
      });
    return w.mux(w.load(process.runs), s_.processes.birth_of(w, s_.processes.running(w, child)),
                 w.constant(64, kNever));
  }

  void write_children(Writer& w, const std::vector<uint32_t>& children) {
    // Single children of the root are born in the order of the source.
    if (std::ranges::all_of(children, [&](uint32_t child) {
          return !survey_.actors[child].is_many &&
                 survey_.actors[child].spawners[0] == survey_.actors[child].root;
        })) {
      for (const uint32_t child : children)
        w.when(w.load(s_.processes[child].runs), [&] { w.call(bodies_.runner(child)); });
      return;
    }
    w.loop([&](Value all) {
      std::vector<Value> births;
      Value first = w.constant(64, kNever);
      for (const uint32_t child : children) first = w.least(first, births.emplace_back(next_birth(w, child)));
      w.exit_if(w.is(first, kNever), all);
      for (size_t i = 0; i < children.size(); ++i)
        w.when(w.equal(births[i], first), [&] { w.call(bodies_.runner(children[i])); });
    });
    for (const uint32_t child : children)
      if (survey_.actors[child].is_many) s_.processes.bury(w, child);
  }

  void run_children(Writer& w, uint32_t unit) {
    UnitState& state = units_[unit];
    if (state.children.empty()) return;
    if (state.run == RoutineId::None)
      state.run = shop_.define("children", [&](Writer& inner) { write_children(inner, state.children); });
    std::vector<VariableId> flags;
    for (const uint32_t child : state.children) flags.push_back(s_.processes[child].runs);
    w.when(w.any_of(flags), [&] { w.call(state.run); });
  }

  /// Outside the regions, so that nothing can be deferred to one.
  void run_alone(Writer& w, uint32_t actor) {
    w.call(alone_.at(actor));
    const uint32_t unit = survey_.unit_of[actor];
    if (std::ranges::none_of(units_[unit].children,
                             [&](uint32_t child) { return s_.processes[child].mode == 2; }))
      return;
    choose_children(w, unit, Process::Deferred, w.flag(true));
    run_children(w, unit);
  }

  void choose_round(Writer& w) {
    const Value goes = w.load(goes_);
    const std::array in_region = {w.both(goes, w.invert(w.load(is_reactive_))),
                                  w.both(goes, w.load(is_reactive_))};
    for (uint32_t unit = 0; unit < units_.size(); ++unit) {
      const uint32_t root = survey_.units[unit].actors[0];
      const Value chosen = has_reactive_ ? in_region.at(s_.processes.is_reactive(root) ? 1 : 0) : goes;
      for (const auto& [key, clocking] : units_[unit].clockings)
        w.store(clocking.runs, w.both(chosen, w.load(clocking.woken)));
      choose_children(w, unit, Process::Woken, chosen);
      if (survey_.units[unit].is_clocked || runs_alone(root)) continue;
      const Routine& routine = survey_.source_of(root);
      Value runs = w.both(chosen, w.load(s_.processes[root].queues[Process::Woken]));
      if (bodies_.has_turn_at_start(root))
        runs =
            w.either(runs, w.load(routine.kind == Routine::Kind::Always ? starts_always_ : starts_initials_));
      w.store(s_.processes[root].runs, runs);
    }
  }

  /// Of the first process that is to run.
  Value first_location(Writer& w) {
    std::multimap<RoutineId, VariableId, std::greater<>> flags;
    for (uint32_t actor = 0; actor < survey_.actors.size(); ++actor)
      if (const uint32_t unit = survey_.unit_of[actor];
          unit != kNobody && !(survey_.units[unit].is_clocked && survey_.source_of(actor).is_combinational()))
        flags.emplace(survey_.actors[survey_.actors[actor].root].source,
                      survey_.units[unit].is_clocked ? clocking_of(actor).runs : s_.processes[actor].runs);
    Value location = w.integer(0);
    for (const auto& [root, runs] : flags)
      location = w.mux(w.load(runs), w.constant(32, survey_.source[root].location), location);
    return location;
  }

  void write_round(Writer& w) {
    w.when(s_.has_stalls ? w.invert(w.load(s_.is_released)) : w.flag(true), [&] {
      choose_round(w);
      w.when(w.load(goes_),
             [&] { s_.count_round(w, rounds_, Runaway::Processes, [&] { return first_location(w); }); });
    });
    w.block([&](Value round) {
      for (uint32_t unit = 0; unit < units_.size(); ++unit) {
        const uint32_t root = survey_.units[unit].actors[0];
        if (survey_.units[unit].is_clocked) {
          w.when(w.any_of(flags_of(unit, &Clocking::runs)), [&] { w.call(units_[unit].run); });
          continue;
        }
        if (!runs_alone(root)) w.when(w.load(s_.processes[root].runs), [&] { w.call(bodies_.runner(root)); });
        if (s_.may_stall(root)) w.exit_if(w.load(s_.is_stalled), round);
        run_children(w, unit);
      }
    });
  }

  // The other regions.

  Value is_ready(Writer& w, bool is_reactive) {
    Value result = s_.processes.any_in(w, Process::Woken, is_reactive);
    for (uint32_t unit = 0; unit < units_.size() && !is_reactive; ++unit)
      result = w.either(result, w.any_of(flags_of(unit, &Clocking::woken)));
    return result;
  }

  Value has_reactive_work(Writer& w) {
    return w.either(w.either(is_ready(w, true), s_.processes.any_in(w, Process::Inactive, true)),
                    s_.later->is_pending(w, true));
  }

  void run_postponed(Writer& w) {
    const VariableId list = w.temporary(w.program()[s_.postponed].type);
    const auto actor_at = [&](Value index) {
      return w.load(w.add(Code::Element, Type::bits(32), {w.variable(list), index}));
    };
    const auto each_postponed = [&](const auto& act) {
      for (const auto& [actor, routine] : alone_)
        if (survey_.source_of(actor).kind == Routine::Kind::Subroutine) act(actor);
    };
    w.store(list, w.load(s_.postponed));
    w.store(s_.postponed, w.nothing(w.program()[list].type));
    w.set(s_.has_postponed, 0);
    s_.count_round(w, rounds_, Runaway::Postponed, [&] {
      Value location = w.integer(0);
      each_postponed([&](uint32_t actor) {
        location = w.mux(w.is(actor_at(w.integer(0)), actor),
                         w.constant(32, survey_.source_of(actor).location), location);
      });
      return location;
    });
    w.count(
        w.integer(0), [&] { return w.add(Code::Size, Type::bits(32), {w.variable(list)}); },
        [&](Value index) {
          const Value chosen = actor_at(index);
          each_postponed([&](uint32_t actor) { w.when(w.is(chosen, actor), [&] { run_alone(w, actor); }); });
        });
  }

  void sample(Writer& w) {
    std::vector<Extent> extents;
    for (uint32_t actor = 0; actor < survey_.actors.size(); ++actor)
      std::ranges::copy(survey_.of(actor).sampled, std::back_inserter(extents));
    for (const Extent& extent : joined(std::move(extents))) {
      const Value place = w.place_of(extent);
      w.store(w.rebased(place, s_.samples.at(extent.variable)), w.load(place));
    }
  }

  void end_step(Writer& w) {
    if (s_.wishes.messages)
      w.when(w.load(s_.has_violations), [&] {
        s_.ask(w, {.purpose = lockstep::Question::Purpose::Flush}, {});
        w.set(s_.has_violations, 0);
      });
    if (tallies_) w.when(w.load(s_.is_decided), [&] { tallies_->hand_in(w); });
    if (!s_.wishes.is_alone)
      w.when(w.load(s_.is_decided), [&] { s_.end_lane(w, vl::End::Decided, w.integer(0)); });
    for (const VariableId counter : {rounds_, s_.passes, s_.suspect}) w.set(counter, 0);
  }

  void advance(Writer& w) {
    settling_.end_step(w);
    if (tallies_ && s_.wishes.counters->sample != VariableId::None) {
      w.call(alone_.at(survey_.writers.find(Extent{s_.wishes.counters->sample, 0, 1}).at(0)));
      tallies_->count_changes(w);
    }
    end_step(w);
    const Value next = s_.later->soonest(w, s_.processes.soonest(w, w.constant(64, kNever)));
    const Value is_over = w.is(next, kNever);
    const Value is_late = w.less(w.load(timeout_), next);
    w.when(w.invert(is_over), [&] {
      sample(w);
      w.store(s_.now, w.mux(is_late, w.load(timeout_), next));
    });
    w.when(
        w.either(is_over, is_late),
        [&] {
          w.set(s_.has_ended, 1);
          w.store(s_.ending, w.mux(is_over, w.constant(32, static_cast<uint32_t>(vl::End::OutOfEvents)),
                                   w.constant(32, static_cast<uint32_t>(vl::End::TimedOut))));
        },
        [&] {
          s_.processes.wake_due(w);
          s_.later->release(w);
          w.store(goes_, is_ready(w, false));
        });
  }

  void write_idle(Writer& w) {
    // This adds to what a commit must store, so it is written first.
    const RoutineId advance_time = shop_.define("advance", [&](Writer& inner) { advance(inner); });
    w.block([&](Value done) {
      const auto first = [&](Value condition, const auto& act) {
        w.when(condition, [&] {
          act();
          w.exit(done);
        });
      };
      for (const bool is_reactive : {false, true}) {
        const Value is_here =
            has_reactive_ ? w.is(w.load(is_reactive_), is_reactive ? 1 : 0) : w.flag(!is_reactive);
        first(w.both(is_here, s_.processes.any_in(w, Process::Inactive, is_reactive)), [&] {
          s_.processes.wake_all(w, Process::Inactive, is_reactive);
          w.set(goes_, 1);
        });
        first(w.both(is_here, s_.later->is_pending(w, is_reactive)), [&] {
          if (has_storing_logic_)
            w.when(w.any(w.load(s_.storing_logic)), [&] {
              s_.count_round(w, rounds_, Runaway::Stores,
                             [&] { return w.plus(w.load(s_.storing_logic), UINT32_MAX); });
              w.set(s_.storing_logic, 0);
            });
          s_.later->commit(w, is_reactive, s_.wishes.has_vectors);
          w.set(has_committed_, 1);
        });
      }
      for (const Process::Queue queue : {Process::Deferred, Process::Observed})
        first(s_.processes.any_in(w, queue, std::nullopt),
              [&] { s_.processes.wake_all(w, queue, std::nullopt); });
      first(has_reactive_work(w), [&] { w.set(is_reactive_, 1); });
      if (has_postponed_) first(w.load(s_.has_postponed), [&] { run_postponed(w); });
      w.call(advance_time);
    });
  }

  [[nodiscard]] uint64_t weight_of(uint32_t unit) const {
    uint64_t size = 0;
    for (const auto* actors : {&survey_.units[unit].actors, &survey_.units[unit].logic})
      for (const uint32_t actor : *actors) size += survey_.of(actor).size + 1;
    return survey_.units[unit].is_clocked ? size : 0;
  }

  [[nodiscard]] std::optional<uint32_t> heaviest_unit() const {
    std::optional<uint32_t> heaviest;
    for (uint32_t unit = 0; unit < units_.size(); ++unit)
      if (weight_of(unit) > (heaviest ? weight_of(*heaviest) : 0)) heaviest = unit;
    return heaviest;
  }

  static Value vote(Writer& w, Value bit) { return w.add(kVote, Type::bits(1), {bit}); }

  /// Lanes that have drifted apart would each pay for the others' clock edges.
  void keep_in_step(Writer& w) {
    constexpr uint32_t kPatience = 12;
    const std::optional<uint32_t> heaviest = heaviest_unit();
    if (!heaviest || !s_.wishes.has_company) return;
    const VariableId waited = shop_.variable("waited", 32);
    const Value is_there = w.both(w.load(goes_), w.any_of(flags_of(*heaviest, &Clocking::woken)));
    const Value is_late = w.invert(w.either(is_there, w.load(s_.is_stalled)));
    w.when(
        w.both(is_there, vote(w, is_late)),
        [&] {
          const Value is_over = vote(w, w.is(w.load(waited), kPatience));
          w.store(waited, w.mux(is_over, w.integer(0), w.plus(w.load(waited), 1)));
          w.store(goes_, is_over);
        },
        [&] { w.set(waited, 0); });
  }

  /// A lane waits until that has cost about what running its piece alone would.
  void release_stalled(Writer& w) {
    constexpr uint64_t kWorkOfStep = 100;
    const std::optional<uint32_t> heaviest = heaviest_unit();
    const uint64_t spent = kWorkOfStep + (heaviest ? weight_of(*heaviest) / 4 : 0);
    const Value is_any_busy = vote(w, w.invert(w.load(s_.is_stalled)));
    w.when(w.load(s_.is_stalled), [&] {
      const Value is_over =
          w.either(w.invert(is_any_busy), vote(w, w.less(w.load(s_.patience), w.constant(32, spent))));
      w.store(s_.patience, w.plus(w.load(s_.patience), 0 - spent));
      w.store(s_.is_stalled, w.invert(is_over));
      w.store(s_.is_released, is_over);
    });
  }

  void write_step(Writer& w, RoutineId settle) {
    w.set(goes_, 0);
    w.when(w.invert(w.load(s_.is_stalled)), [&] {
      w.loop([&](Value passes) {
        w.call(settle);
        if (has_reactive_) w.store(is_reactive_, w.both(w.load(is_reactive_), has_reactive_work(w)));
        const Value runs = w.invert(w.either(w.load(starts_always_), w.load(s_.has_ended)));
        const Value ready = has_reactive_ ? w.mux(w.load(is_reactive_), is_ready(w, true), is_ready(w, false))
                                          : is_ready(w, false);
        w.store(goes_, w.both(runs, ready));
        w.set(has_committed_, 0);
        w.when(w.both(runs, w.invert(ready)),
               [&] { w.call(shop_.define("idle", [&](Writer& inner) { write_idle(inner); })); });
        w.exit_if(w.invert(w.load(has_committed_)), passes);
      });
    });
    keep_in_step(w);
    if (s_.has_stalls) release_stalled(w);
    // At time 0 the `always` blocks go to their first waits, and then the `initial` blocks, with no settle
    // between.
    w.when(
        w.both(w.any_of(std::array{goes_, starts_always_, s_.is_released}), w.invert(w.load(s_.is_stalled))),
        [&] {
          w.loop([&](Value rounds) {
            w.call(shop_.define("round", [&](Writer& inner) { write_round(inner); }));
            w.store(starts_initials_, w.both(w.load(starts_always_), w.invert(w.load(s_.is_stalled))));
            w.store(starts_always_, w.both(w.load(starts_always_), w.load(s_.is_stalled)));
            w.exit_if(w.invert(w.load(starts_initials_)), rounds);
          });
        });
    w.when(w.both(w.load(s_.has_ended), w.invert(w.load(s_.is_stalled))),
           [&] { w.call(shop_.define("wind_up", [&](Writer& inner) { wind_up(inner); })); });
  }

  // A lane's beginning and end.

  void run_each(Writer& w, Routine::Kind kind, VariableId unless) {
    for (const auto& entry : alone_)
      if (survey_.source_of(entry.first).kind == kind)
        w.when(w.invert(w.load(unless)), [&] { run_alone(w, entry.first); });
  }

  void wind_up(Writer& w) {
    end_step(w);
    w.set(s_.has_finished_again, 0);
    run_each(w, Routine::Kind::Final, s_.has_finished_again);
    if (tallies_) tallies_->hand_in(w);
    w.act(kEnd, {w.load(s_.finish_location), w.load(s_.now), w.load(s_.ending)});
  }

  void write_start(Writer& w) {
    const Value given = w.add(kGiven, Type::bits(160));
    w.store(s_.random_seed, w.extract(given, 64, 32));
    w.store(timeout_, w.extract(given, 96, 64));
    // As vl::RandomStream::branch.
    const VariableId state = shop_.scratch("state", Type::bits(64));
    const RoutineId mix =
        shop_.define("mix", [&](Writer& m) { m.store(state, Stage::next_word(m, m.variable(state))); });
    w.store(state, w.extract(given, 0, 64));
    w.call(mix);
    const Value trunk = w.load(state);
    const std::vector<uint64_t> keys = interpret::stream_keys(survey_.source);
    for (uint32_t actor = 0; actor < survey_.actors.size(); ++actor) {
      if (s_.processes[actor].stream == VariableId::None || survey_.actors[actor].root != actor) continue;
      w.store(state,
              w.binary(Code::Xor, trunk, w.constant(64, keys[index_of(survey_.actors[actor].source)])));
      w.call(mix);
      w.store(s_.processes[actor].stream, w.load(state));
    }

    s_.later->start(w);
    run_each(w, Routine::Kind::Initializer, s_.has_ended);
    sample(w);
    w.store(starts_always_, w.invert(w.load(s_.has_ended)));
    for (const Unit& unit : survey_.units)
      if (!unit.is_clocked && !runs_alone(unit.actors[0])) bodies_.start(w, unit.actors[0]);
  }

  [[nodiscard]] bool any_actor(const std::function<bool(uint32_t)>& test) const {
    for (uint32_t actor = 0; actor < survey_.actors.size(); ++actor)
      if (test(actor)) return true;
    return false;
  }

  Stage& s_;
  Workshop& shop_ = s_.shop;
  const Survey& survey_ = s_.survey;
  Settling settling_{s_};
  Bodies bodies_{s_};
  std::vector<UnitState> units_ = std::vector<UnitState>(survey_.units.size());
  std::map<uint32_t, RoutineId> alone_;
  std::optional<Tallies> tallies_;

  const bool has_reactive_ = any_actor([&](uint32_t actor) { return s_.processes.is_reactive(actor); });
  const bool has_storing_logic_ = any_actor(
      [&](uint32_t actor) { return survey_.unit_of[actor] == kNobody && !survey_.of(actor).later.empty(); });
  const bool has_postponed_ = any_actor([&](uint32_t actor) {
    return runs_alone(actor) && survey_.source_of(actor).kind == Routine::Kind::Subroutine;
  });

  VariableId goes_ = shop_.scratch("goes", Type::bits(1));  ///< It runs a round in this step.
  VariableId has_committed_ = shop_.scratch("has_committed", Type::bits(1));
  VariableId is_reactive_ = shop_.variable("is_reactive");
  VariableId starts_always_ = shop_.variable("starts_always");
  VariableId starts_initials_ = shop_.variable("starts_initials");
  VariableId rounds_ = shop_.variable("rounds", 32);
  VariableId timeout_ = shop_.variable("timeout", 64);
};

/// Returns the routine that commits them.
RoutineId add_code(FoldedArrays& arrays, Workshop& shop, Unfolded& unfolded) {
  const uint32_t first = shop.sequence.program.routines.size();
  for (Routine& routine : arrays.code) {
    for (Instruction& step : routine.code) step.n += step.code == Code::Call ? first : 0;
    const RoutineId id = shop.reserve("arrays");
    shop.sequence.program.routines[index_of(id)] = std::move(routine);
  }
  for (const FoldedArrays::Part& part : arrays.parts)
    unfolded.folded_parts[std::ranges::find(unfolded.actors, part.stand_in, &Actor::source)->body] = {
        RoutineId{first + part.code}, part.work};
  return RoutineId{first + arrays.commit};
}

}  // namespace

Sequence make_sequence(const Program& bench, const Wishes& wishes) {
  std::vector<Diagnostic> remarks;
  std::optional<FoldedArrays> arrays = fold_arrays(bench, wishes, remarks);
  const Program& program = arrays ? arrays->program : bench;
  Sequence sequence{.program = program, .remarks = std::move(remarks)};
  sequence.program.routines.clear();
  Workshop shop(sequence);
  Unfolded unfolded = unfold(program, shop.tables);
  // The survey may rename the variables that the arrays read, so their code comes before it.
  const RoutineId commit = arrays ? add_code(*arrays, shop, unfolded) : RoutineId::None;
  const Survey survey(program, sequence.program, unfolded, wishes, Survey::Copies::Drop);
  Stage stage(sequence, shop, survey, unfolded, wishes);
  if (arrays)
    stage.changes.listen({arrays->tick, 0, 1}, {Code::Changes, [commit](Writer& w, Value event) {
                                                  w.when(event, [&] { w.call(commit); });
                                                }});
  Scheduler(stage).run();
  inline_short_routines(sequence);
  loop_over_large_values(sequence);
  return sequence;
}

}  // namespace verilane::program
