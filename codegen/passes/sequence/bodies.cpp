#include "codegen/passes/sequence/bodies.h"

#include <algorithm>

#include "codegen/passes/sequence/body.h"

namespace verilane::program {

Stage::Stage(Sequence& sequence, Workshop& workshop, const Survey& found, const Unfolded& routines,
             const Wishes& wanted)
    : shop(workshop), survey(found), unfolded(routines), wishes(wanted), questions(sequence.questions) {
  for (uint32_t actor = 0; actor < survey.actors.size(); ++actor)
    for (const Extent& extent : survey.of(actor).sampled)
      if (!samples.contains(extent.variable))
        samples[extent.variable] = shop.companion(extent.variable, "sampled");
  for (uint32_t actor = 0; actor < survey.actors.size(); ++actor) has_stalls |= may_stall(actor);
}

bool Stage::may_stall(uint32_t actor) const {
  const uint32_t unit = survey.unit_of[actor];
  const Routine::Kind kind = survey.source_of(actor).kind;
  const auto spawns = [&](RoutineId id) {
    return std::ranges::count(survey.program[id].code, Code::Spawn, &Instruction::code) != 0;
  };
  const Footprint& footprint = survey.of(actor);
  return wishes.has_company && (kind == Routine::Kind::Always || kind == Routine::Kind::Initial) &&
         !survey.units[unit].is_clocked && footprint.waits != 0 && footprint.has_busy_loops &&
         !footprint.has_violations && std::ranges::none_of(footprint.routines, spawns);
}

Value Stage::ask(Writer& w, lockstep::Question question, std::vector<Value> operands) {
  for (const Value operand : operands) question.operands.push_back(w.type(operand));
  operands.push_back(w.load(now));
  questions.push_back(std::move(question));
  return w.add(kAsk, questions.back().result, std::move(operands), std::ssize(questions) - 1);
}

void Stage::end_lane(Writer& w, vl::End end, Value location, uint32_t runaway) const {
  w.act(kEnd, {location, w.load(now), w.constant(32, static_cast<uint32_t>(end) + runaway)});
}

void Stage::finish(Writer& w, Location location) const {
  w.when(w.invert(w.load(has_ended)), [&] { w.set(finish_location, location); });
  w.set(has_ended, 1);
  w.set(has_finished_again, 1);
}

void Stage::count_round(Writer& w, VariableId counter, Runaway runaway,
                        const std::function<Value()>& culprit) const {
  w.store(counter, w.plus(w.load(counter), 1));
  w.when(w.less(w.constant(32, std::min<uint64_t>(wishes.limits.rounds, INT32_MAX)), w.load(counter)),
         [&] { end_lane(w, vl::End::Stuck, culprit(), static_cast<uint32_t>(runaway)); });
}

/// As vl::RandomStream::next_word.
Value Stage::next_word(Writer& w, Value stream) {
  Value x = w.plus(w.load(stream), 0x9e3779b97f4a7c15);
  w.store(stream, x);
  const auto fold = [&](uint32_t shift) {
    return w.binary(Code::Xor, x, w.resize(w.extract(x, shift, 64 - shift), 64));
  };
  x = w.binary(Code::Mul, fold(30), w.constant(64, 0xbf58476d1ce4e5b9));
  x = w.binary(Code::Mul, fold(27), w.constant(64, 0x94d049bb133111eb));
  return fold(31);
}

Bodies::Bodies(Stage& stage) : s_(stage) {
  std::map<ScopeId, uint32_t> initials;
  for (const Actor& actor : s_.survey.actors)
    if (const Routine& routine = s_.survey.source[actor.source];
        routine.is_reactive && routine.kind == Routine::Kind::Initial)
      ++initials[interpret::instance_of(s_.survey.source, actor.source)];
  for (const auto& [scope, count] : initials)
    running_initials_[scope] = s_.shop.variable("initials", 32, count);
  running_programs_ = s_.shop.variable("programs", 32, initials.size());
}

Bodies::~Bodies() = default;

Bodies::Pieces& Bodies::pieces_of(uint32_t actor) {
  std::unique_ptr<Pieces>& pieces = pieces_[actor];
  if (pieces) return *pieces;
  pieces = std::make_unique<Pieces>(*this, actor);
  const RoutineId body = s_.survey.actors[actor].body;
  pieces->body = std::make_unique<Body>(*this, actor, body, pieces.get());
  pieces->body->write_pieces();
  for (const RoutineId id : s_.survey.of(actor).routines)
    if (id != body && s_.survey.footprints[index_of(id)].waits != 0)
      Body(*this, actor, id, pieces.get()).write_pieces();
  return *pieces;
}

void Bodies::forget_violations(Writer& w, uint32_t actor) {
  if (!s_.survey.of(actor).has_violations) return;
  const Processes::Who who = s_.processes.running(w, actor);
  const Value place = s_.processes.at(w, who, s_.processes[actor].has_violations);
  w.when(w.load(place), [&] {
    s_.ask(w,
           {.purpose = lockstep::Question::Purpose::Forget,
            .root = s_.survey.actors[s_.survey.actors[actor].root].source},
           {s_.processes.birth_of(w, who)});
    w.store(place, w.flag(false));
  });
}

void Bodies::write_once(Writer& w, uint32_t actor) {
  const RoutineId body = s_.survey.actors[actor].body;
  const uint32_t unit = s_.survey.unit_of[actor];
  forget_violations(w, actor);
  if (s_.survey.of(actor).waits == 0 || (unit != kNobody && s_.survey.units[unit].is_clocked))
    return Body(*this, actor, body, nullptr).write_whole(w);
  Pieces& pieces = pieces_of(actor);
  w.store(pieces.next, pieces.number_of(w, {body, 0}));
  pieces.dispatch(w);
}

RoutineId Bodies::runner(uint32_t actor) {
  if (runners_.contains(actor)) return runners_[actor];
  Process& process = s_.processes[actor];
  if (s_.survey.source_of(actor).is_combinational()) {
    const RoutineId once = s_.shop.define(process.name, [&](Writer& w) { write_once(w, actor); });
    return runners_[actor] = s_.shop.promise("run " + process.name, [this, actor, once](Writer& w) {
      const Extents& stores = s_.survey.of(actor).stores;
      const bool wakes_itself = s_.survey.source_of(actor).kind == Routine::Kind::Assign;
      const auto await = [&] {
        for (const auto& [events, flag] : s_.processes[actor].waits) w.set(flag, 1);
      };
      s_.processes.stop_waiting(w, {actor});
      s_.processes.drop_deferred(w, {actor});
      const std::vector<Changes::Seen> seen = s_.changes.look(w, stores);
      w.call(once);
      if (wakes_itself) await();
      s_.changes.tell(w, seen, Changes::Audience::All);
      s_.changes.flag(w, stores);
      s_.changes.test(w, stores);
      await();
    });
  }
  pieces_of(actor);
  return runners_[actor] =
             s_.shop.promise("run " + process.name, [this, actor](Writer& w) { write_runner(w, actor); });
}

void Bodies::write_runner(Writer& w, uint32_t actor) {
  Process& process = s_.processes[actor];
  Pieces& pieces = pieces_of(actor);
  const RoutineId body = s_.survey.actors[actor].body;
  const auto move_frame = [&](void (Table::*move)(Writer&, Value)) {
    if (!process.frames) return;
    w.call(s_.shop.promise(
        "frame " + process.name,
        [&process, move](Writer& mover) { (*process.frames.*move)(mover, mover.load(process.current)); },
        true));
  };
  if (process.frames) {
    for (const VariableId variable : pieces.frame) process.frames->add(variable);
    for (const VariableId variable : pieces.stack ? pieces.stack->storage() : std::vector<VariableId>())
      process.frames->add(variable);
    if (process.stream != VariableId::None) process.frames->add(process.stream);
  }

  const Processes::Who who = s_.processes.running(w, actor);
  s_.processes.stop_waiting(w, who);
  s_.processes.drop_deferred(w, who);
  forget_violations(w, actor);
  move_frame(&Table::load);
  w.store(pieces.next, w.load(s_.processes.at(w, who, process.resume, 32)));
  pieces.dispatch(w);
  move_frame(&Table::save);

  if (process.create == RoutineId::None) return;
  Writer maker(s_.shop, process.create);
  s_.processes.write_creation(maker, actor, [&](Processes::Who child) {
    maker.store(s_.processes.at(maker, child, process.resume), pieces.number_of(maker, {body, 0}));
    const uint32_t parameters = s_.survey.program[body].parameters;
    for (uint32_t i = 0; i < process.arguments.size(); ++i) {
      const VariableId own = i < parameters ? s_.survey.program[body].locals[i] : process.stream;
      if (own == VariableId::None) continue;
      maker.store(process.frames ? process.frames->place(maker, own, child.row) : maker.variable(own),
                  maker.load(process.arguments[i]));
    }
    // One that was ended from outside may have left calls behind.
    if (pieces.stack && !process.frames)
      maker.loop([&](Value unwind) {
        maker.exit_if(maker.is(maker.load(pieces.depth), 0), unwind);
        maker.call(pieces.pop);
      });
  });
  maker.finish();
}

bool Bodies::has_turn_at_start(uint32_t actor) {
  const Routine& routine = s_.survey.source_of(actor);
  // A Disable could find it in a block that it has not yet entered.
  return !routine.is_reactive && !routine.is_combinational() &&
         !s_.survey.network.begins_by_waiting(s_.survey.actors[actor].source) &&
         !(s_.processes[actor].blocks.empty() && pieces_of(actor).body->begins_by_sleeping());
}

void Bodies::start(Writer& w, uint32_t actor) {
  Process& process = s_.processes[actor];
  if (s_.survey.source_of(actor).is_combinational()) return w.set(process.queues[Process::Woken], 1);
  Pieces& pieces = pieces_of(actor);
  if (s_.survey.network.begins_by_waiting(s_.survey.actors[actor].source) ||
      (!s_.processes.is_reactive(actor) && !has_turn_at_start(actor)))
    return pieces.body->write_first_wait(w);
  w.store(s_.processes.at(w, {actor}, process.resume, 32),
          pieces.number_of(w, {s_.survey.actors[actor].body, 0}));
  if (s_.processes.is_reactive(actor)) w.set(process.queues[Process::Woken], 1);
}

/// With its last `initial`, a program block's other processes end. With the last such block, the run does.
void Bodies::end_program_block(Writer& w, uint32_t actor) {
  const Routine& routine = s_.survey.source_of(actor);
  if (!routine.is_reactive || routine.kind != Routine::Kind::Initial) return;
  const auto block_of = [&](uint32_t each) {
    return interpret::instance_of(s_.survey.source, s_.survey.actors[s_.survey.actors[each].root].source);
  };
  const auto when_last = [&](VariableId counter, const auto& then) {
    w.store(counter, w.plus(w.load(counter), UINT32_MAX));
    w.when(w.is(w.load(counter), 0), then);
  };
  when_last(running_initials_.at(block_of(actor)), [&] {
    for (uint32_t other = 0; other < s_.survey.actors.size(); ++other) {
      if (s_.survey.actors[other].spawners.empty() || !s_.processes.is_reactive(other) ||
          block_of(other) != block_of(actor))
        continue;
      s_.processes.visit(w, other, [&](Processes::Who who) {
        w.when(s_.processes.get(w, who, s_.processes[other].is_alive), [&] { s_.processes.end(w, who); });
      });
    }
    when_last(running_programs_, [&] { s_.finish(w, routine.location); });
  });
}

void Bodies::number_pieces() {
  for (const auto& [actor, pieces] : pieces_) pieces->patch_numbers();
}

}  // namespace verilane::program
