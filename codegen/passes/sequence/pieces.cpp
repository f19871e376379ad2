#include <algorithm>

#include "codegen/passes/sequence/body.h"

namespace verilane::program {

Bodies::Pieces::Pieces(Bodies& bodies, uint32_t actor)
    : next(bodies.s_.shop.scratch("piece", Type::bits(32))), s_(bodies.s_), actor_(actor) {
  const std::vector<RoutineId>& routines = s_.survey.of(actor).routines;
  if (std::ranges::any_of(routines, [&](RoutineId id) { return s_.unfolded.is_recursive[index_of(id)]; })) {
    stack.emplace(s_.shop, "stack");
    depth = frame.emplace_back(s_.shop.variable("depth", 32));
    push = s_.shop.promise(
        "push",
        [this](Writer& w) {
          stack->insert(w, w.load(depth));
          w.store(depth, w.plus(w.load(depth), 1));
        },
        true);
    pop = s_.shop.promise(
        "pop",
        [this](Writer& w) {
          w.store(depth, w.plus(w.load(depth), UINT32_MAX));
          stack->load(w, w.load(depth));
          stack->erase(w, w.load(depth));
        },
        true);
  }
  for (const RoutineId id : routines)
    if (id == s_.survey.actors[actor].body || s_.survey.footprints[index_of(id)].waits != 0)
      for (const VariableId local : std::vector(s_.survey.program[id].locals)) add_to_frame(id, local);
}

VariableId Bodies::Pieces::add_to_frame(RoutineId routine, VariableId variable) {
  s_.shop.sequence.program.variables[index_of(variable)].lifetime = Lifetime::Static;
  if (s_.unfolded.is_recursive[index_of(routine)]) stack->add(variable);
  return frame.emplace_back(variable);
}

VariableId Bodies::Pieces::return_address(RoutineId routine) {
  if (!return_addresses_.contains(routine))
    return_addresses_[routine] = add_to_frame(routine, s_.shop.variable("return", 32));
  return return_addresses_[routine];
}

VariableId Bodies::Pieces::returned(RoutineId routine) {
  if (!returned_.contains(routine))
    returned_[routine] =
        s_.shop.variable("returned", s_.survey.program[s_.survey.program[routine].result].type);
  return returned_[routine];
}

Value Bodies::Pieces::number_of(Writer& w, Label label) {
  return uses_.emplace_back(Use{w.id, w.add(Code::Const, Type::bits(32)), label}).constant;
}

Writer& Bodies::Pieces::open(Label label) {
  current_label_ = label;
  current_ = std::make_unique<Writer>(s_.shop, s_.shop.reserve(s_.processes[actor_].name));
  return *current_;
}

void Bodies::Pieces::close(std::optional<Label> only) {
  current_->act(Code::End);
  current_->finish();
  if (only && resolved(*only) != current_label_) {
    aliases_[current_label_] = *only;
    emptied_.insert(current_->id);
  } else {
    order_.emplace_back(current_label_, current_->id);
  }
  current_.reset();
}

Bodies::Pieces::Label Bodies::Pieces::resolved(Label label) const {
  while (aliases_.contains(label)) label = aliases_.at(label);
  return label;
}

void Bodies::Pieces::drop_unreached() {
  std::map<RoutineId, std::vector<Label>> targets;
  for (const Use& use : uses_) targets[use.routine].push_back(resolved(use.label));
  const std::map<Label, RoutineId> routines(order_.begin(), order_.end());
  std::set<RoutineId> pieces = emptied_;
  for (const auto& [label, routine] : order_) pieces.insert(routine);
  std::vector<Label> pending;
  for (const auto& [routine, labels] : targets)
    if (!pieces.contains(routine)) pending.insert(pending.end(), labels.begin(), labels.end());
  if (!s_.survey.actors[actor_].spawners.empty())
    pending.push_back(resolved({s_.survey.actors[actor_].body, 0}));
  std::set<Label> reached;
  for (size_t i = 0; i < pending.size(); ++i)
    if (reached.insert(pending[i]).second)
      std::ranges::copy(targets[routines.at(pending[i])], std::back_inserter(pending));
  std::erase_if(order_, [&](const auto& piece) { return !reached.contains(piece.first); });
  std::erase_if(uses_, [&](const Use& use) { return !reached.contains(resolved(use.label)); });
}

void Bodies::Pieces::run_or_stall(Writer& w, RoutineId piece) {
  constexpr uint32_t kLeastPasses = 64;
  constexpr uint32_t kMostPasses = 1 << 12;
  // A waiting lane wastes only its share of each step, and lanes that have met tend to stay together.
  constexpr uint32_t kWorkToWaitForPass = 1 << 13;
  if (!s_.may_stall(actor_) ||
      std::ranges::count(w.program()[piece].code, Code::Loop, &Instruction::code) == 0)
    return w.call(piece);
  const VariableId cost = s_.shop.variable("cost", 32);  // When it last ran.
  Process& process = s_.processes[actor_];
  w.when(
      w.either(w.load(s_.is_released), w.less(w.load(cost), w.constant(32, kLeastPasses))),
      [&] {
        const Value before = w.load(s_.passes);
        w.set(s_.is_released, 0);
        w.call(piece);
        w.store(cost, w.binary(Code::Sub, w.load(s_.passes), before));
      },
      [&] {
        w.store(process.resume, w.load(next));
        w.set(next, kParked);
        w.set(process.runs, 1);
        w.set(s_.is_stalled, 1);
        w.store(s_.patience, w.binary(Code::Mul, w.least(w.load(cost), w.constant(32, kMostPasses)),
                                      w.constant(32, kWorkToWaitForPass)));
      });
}

void Bodies::Pieces::dispatch(Writer& w) {
  drop_unreached();
  w.loop([&](Value all) {
    order_.size() == 1 ? w.call(order_[0].second) : dispatch(w, 0, order_.size());
    w.exit_if(w.is(w.load(next), kParked), all);
  });
}

/// In the order of the source, so that lanes which part at a branch meet again after it.
void Bodies::Pieces::dispatch(Writer& w, uint32_t first, uint32_t end) {
  constexpr uint32_t kMostTests = 6;
  const uint32_t size =
      end - first <= kMostTests ? 1 : std::max<uint32_t>(ceil_div(end - first, kMostTests), 3);
  for (uint32_t at = first; at < end; at += size) {
    const uint32_t count = std::min(size, end - at);
    if (count == 1) w.when(w.is(w.load(next), at), [&] { run_or_stall(w, order_[at].second); });
    if (count == 1) continue;
    const Script some = [&](Writer& inner) { dispatch(inner, at, at + count); };
    // A compiler slows down on a long function.
    w.when(w.less(w.plus(w.load(next), 0U - at), w.constant(32, count)), [&] {
      count > kMostTests ? w.call(s_.shop.define("run " + s_.processes[actor_].name, some)) : some(w);
    });
  }
}

void Bodies::Pieces::patch_numbers() {
  std::map<Label, uint32_t> numbers;
  for (const auto& [label, routine] : order_) numbers.emplace(label, numbers.size());
  for (const auto& [routine, constant, label] : uses_) {
    const ConstantId number = s_.shop.tables.constant({Bits(32, numbers.at(resolved(label)))});
    s_.shop.sequence.program.routines[index_of(routine)].code[index_of(constant)].n =
        static_cast<int64_t>(number);
  }
}

// Where a routine is cut.

bool Bodies::Body::cuts(const Instruction& step) const {
  if (step.code == Code::Call)
    return s_.unfolded.is_recursive[step.n] || s_.survey.footprints[step.n].waits != 0;
  return step.code >= Code::Wait && step.code <= Code::Disable && step.code != Code::Spawn &&
         step.code != Code::DisableFork;
}

bool Bodies::Body::is_tracked(uint32_t at) const {
  return is_cut_[at] && routine_.code[at].code == Code::Block &&
         s_.processes.is_disabled(routine_.code[at].n);
}

void Bodies::Body::find_cuts() {
  std::vector<uint32_t> open;
  std::vector<uint32_t> openers(routine_.code.size());
  for (uint32_t at = 0; at < routine_.code.size(); ++at) {
    const Instruction& step = routine_.code[at];
    if (opens_region(step.code)) open.push_back(at);
    openers[at] = open.empty() ? 0 : open.back();
    if (step.code == Code::End) open.pop_back();
    // A Block that is disabled must know what is spawned in it.
    bool is_needed = cuts(step);
    for (auto outer = open.rbegin(); outer != open.rend() && (is_needed || step.code == Code::Spawn);
         ++outer) {
      is_needed |=
          routine_.code[*outer].code == Code::Block && s_.processes.is_disabled(routine_.code[*outer].n);
      if (is_needed) is_cut_[*outer] = true;
    }
  }
  for (uint32_t at = 0, stretch = 0; at < routine_.code.size(); ++at) {
    const Instruction& step = routine_.code[at];
    if (!is_place(step.code) && !is_trigger(step.code) && step.code != Code::Exit)
      for (const Value operand : step.operands) note_use(operand, stretch);
    if (cuts(step) || (step.code >= Code::If && step.code <= Code::End && is_cut_[openers[at]])) ++stretch;
    stretches_[at] = stretch;
  }
}

void Bodies::Body::note_use(Value value, uint32_t stretch) {
  const Instruction& step = routine_[value];
  if (step.code <= Code::Text || step.code == Code::Default || is_place(step.code) || is_trigger(step.code)) {
    for (const Value operand : step.operands) note_use(operand, stretch);
  } else if (stretches_[index_of(value)] != stretch && !kept_.contains(index_of(value))) {
    kept_[index_of(value)] = pieces_->add_to_frame(id_, s_.shop.variable("kept", step.type));
  }
}

// The pieces.

void Bodies::Body::begin_piece(uint32_t at) {
  writer_ = &pieces_->open({id_, at});
  way_out_ = w().act(Code::Block, {}, -1);
  piece_start_ = w().routine().code.size();
  has_just_waited_ = false;
}

void Bodies::Body::go_to(Label label) {
  const bool is_empty = w().routine().code.size() == piece_start_;
  w().store(pieces_->next, pieces_->number_of(w(), label));
  pieces_->close(is_empty ? std::optional(label) : std::nullopt);
}

void Bodies::Body::write_pieces() {
  begin_piece(0);
  std::vector<uint32_t> tracked;
  for (uint32_t at = 0; at < routine_.code.size(); ++at) {
    const Instruction& step = routine_.code[at];
    const bool closes = step.code == Code::Else || step.code == Code::End;
    if (is_tracked(at)) tracked.push_back(at);
    cuts(step) || is_cut_[closes ? open_.back() : at] ? write_cut(at) : write_plain(at);
  }
  write_return();
  for (const uint32_t at : tracked) {
    begin_piece(routine_.code.size() + 1 + at);
    if (pieces_->stack) {
      const Value depth =
          s_.processes.get(w(), s_.processes.running(w(), actor_),
                           s_.processes.block_of(actor_, static_cast<ScopeId>(routine_.code[at].n)).depth);
      w().loop([&](Value unwind) {
        w().exit_if(w().equal(w().load(pieces_->depth), depth), unwind);
        w().call(pieces_->pop);
      });
    }
    go_to({id_, closers_[at] + 1});
  }
}

void Bodies::Body::write_cut(uint32_t at) {
  const Instruction& step = routine_.code[at];
  stretch_ = at == 0 ? 0 : stretches_[at - 1];
  w().set_location(step.location);
  const Label after{id_, at + 1};
  const auto choose = [&](Value condition, Value if_set, Value if_clear) {
    w().store(pieces_->next, w().mux(condition, if_set, if_clear));
    pieces_->close();
  };
  switch (step.code) {
    case Code::Block: open_.push_back(at); return enter_block(at);
    case Code::Call: return call_piece(at);
    case Code::End: write_end(at); break;
    case Code::Loop:
      open_.push_back(at);
      go_to(after);
      break;
    case Code::Else: go_to({id_, closers_[at] + 1}); break;
    case Code::If:
      open_.push_back(at);
      choose(use(step.operands[0]), pieces_->number_of(w(), after),
             pieces_->number_of(w(), {id_, closers_[at] + 1}));
      break;
    case Code::Join:
    case Code::WaitFork: {
      const Value waits = s_.processes.join(w(), actor_, step);
      park(at);
      choose(waits, w().constant(32, Pieces::kParked), pieces_->number_of(w(), after));
      break;
    }
    case Code::Kill: {
      s_.processes.kill(w(), use(step.operands[0]));
      const VariableId is_alive = s_.processes[actor_].is_alive;
      choose(is_alive == VariableId::None
                 ? w().flag(true)
                 : s_.processes.get(w(), s_.processes.running(w(), actor_), is_alive),
             pieces_->number_of(w(), after), w().constant(32, Pieces::kParked));
      break;
    }
    case Code::Disable: {
      // If it is itself in the block, it has been woken, or ended.
      Process& process = s_.processes[actor_];
      park(at);
      s_.processes.disable(w(), static_cast<ScopeId>(step.n));
      const Processes::Who who = s_.processes.running(w(), actor_);
      s_.processes.put(w(), who, process.queues[Process::Woken], 0);
      choose(process.is_alive == VariableId::None ? w().flag(true)
                                                  : s_.processes.get(w(), who, process.is_alive),
             s_.processes.get(w(), who, process.resume), w().constant(32, Pieces::kParked));
      break;
    }
    default: wait(at); pieces_->close();
  }
  begin_piece(at + 1);
  has_just_waited_ = step.code == Code::Wait;
  if (step.code != Code::Wait || uses_[at] == 0) return;
  stretch_ = stretches_[at];
  define(at,
         w().load(s_.processes.at(w(), s_.processes.running(w(), actor_), s_.processes[actor_].timed_out)));
}

void Bodies::Body::write_end(uint32_t at) {
  const uint32_t opener = open_.back();
  if (routine_.code[opener].code == Code::Loop) {
    go_back(opener + 1, routine_.code[opener].location);
  } else {
    leave_block(opener);
    go_to({id_, at + 1});
  }
  open_.pop_back();
}

void Bodies::Body::write_return() {
  stretch_ = stretches_.empty() ? 0 : stretches_.back();
  if (routine_.kind == Routine::Kind::Always) return go_back(0, routine_.location);
  if (id_ == s_.survey.actors[actor_].body) {
    s_.processes.end(w(), s_.processes.running(w(), actor_));
    bodies_.end_program_block(w(), actor_);
    w().set(pieces_->next, Pieces::kParked);
  } else {
    if (routine_.result != VariableId::None) w().store(pieces_->returned(id_), w().load(routine_.result));
    w().store(pieces_->next, w().load(pieces_->return_address(id_)));
  }
  pieces_->close();
}

/// A loop that begins by waiting waits here and now, which spares a pass over the pieces.
void Bodies::Body::go_back(uint32_t first, Location location) {
  constexpr uint32_t kMostRepeated = 8;
  if (const std::optional<uint32_t> wait = wait_after(first, kMostRepeated)) {
    write_through_wait(first, *wait);
    return pieces_->close();
  }
  const auto depth =
      std::ranges::count(open_, Code::Loop, [&](uint32_t each) { return routine_.code[each].code; });
  if (!has_just_waited_) count_pass(passes_in(first), depth, location);
  go_to({id_, first});
}

/// The Wait that it surely comes to next, if nothing on the way has an effect.
std::optional<uint32_t> Bodies::Body::wait_after(uint32_t first, uint32_t most_work) const {
  for (uint32_t at = first, work = 0; at < routine_.code.size() && work <= most_work; ++at) {
    const Instruction& step = routine_.code[at];
    if (step.code == Code::Wait) return at;
    const bool is_simple =
        step.code <= Code::Store && step.code != Code::Sampled && !needs_host(routine_, step);
    if (!is_simple && !is_trigger(step.code) && !(is_cut_[at] && step.code != Code::If)) break;
    work += is_simple && does_work(step.code) ? 1 : 0;
  }
  return std::nullopt;
}

void Bodies::Body::write_through_wait(uint32_t first, uint32_t wait_at) {
  for (uint32_t at = first; at < wait_at; ++at) is_cut_[at] ? enter_block(at) : write_plain(at);
  stretch_ = stretches_[wait_at - std::min(wait_at, 1U)];
  wait(wait_at);
}

bool Bodies::Body::begins_by_sleeping() const {
  const std::optional<uint32_t> wait = wait_after(0, 1);
  return wait && routine_.code[*wait].operands.size() == 1 &&
         routine_[routine_.code[*wait].operands[0]].code == Code::After &&
         std::none_of(routine_.code.begin(), routine_.code.begin() + *wait, [](const Instruction& step) {
           return step.code == Code::Load || step.code == Code::Store;
         });
}

void Bodies::Body::write_first_wait(Writer& w) {
  writer_ = &w;
  write_through_wait(0, wait_after(0, UINT32_MAX).value());
}

void Bodies::Body::park(uint32_t at) {
  w().store(s_.processes.at(w(), s_.processes.running(w(), actor_), s_.processes[actor_].resume, 32),
            pieces_->number_of(w(), {id_, at + 1}));
}

void Bodies::Body::wait(uint32_t at) {
  const Instruction& step = routine_.code[at];
  const Processes::Who who = s_.processes.running(w(), actor_);
  if (step.code == Code::AwaitObserved) s_.processes.enqueue(w(), who, Process::Observed, w().flag(true));
  s_.processes.await(w(), actor_, Survey::events_of(routine_, step));
  for (const Value operand : step.operands) {
    const Instruction& trigger = routine_[operand];
    if (trigger.code == Code::After) s_.processes.await_time(w(), actor_, use(trigger.operands[0]));
    if (trigger.n != 0) s_.processes.await_loosely(w(), actor_, trigger.code, use(trigger.operands[0]));
  }
  if (uses_[at] != 0) w().store(s_.processes.at(w(), who, s_.processes[actor_].timed_out), w().flag(false));
  park(at);
  w().set(pieces_->next, Pieces::kParked);
}

void Bodies::Body::call_piece(uint32_t at) {
  const Instruction& step = routine_.code[at];
  const auto callee = static_cast<RoutineId>(step.n);
  const bool is_recursive = s_.unfolded.is_recursive[step.n];
  const std::vector<Value> arguments = use_all(step);
  if (is_recursive) {
    count_pass(1, 100, step.location);
    w().when(w().less(w().constant(32, s_.wishes.limits.call_depth - 1), w().load(pieces_->depth)),
             [&] { s_.end_lane(w(), vl::End::TooDeep, w().constant(32, step.location)); });
    w().call(pieces_->push);
  }
  for (size_t i = 0; i < arguments.size(); ++i) w().store(s_.survey.program[callee].locals[i], arguments[i]);
  w().store(pieces_->return_address(callee), pieces_->number_of(w(), {id_, at + 1}));
  go_to({callee, 0});
  begin_piece(at + 1);
  stretch_ = stretches_[at];
  if (is_recursive) w().call(pieces_->pop);
  if (uses_[at] != 0) define(at, w().load(pieces_->returned(callee)));
}

// Blocks that can be disabled. Of several that recursion has nested, the outermost counts.

void Bodies::Body::enter_block(uint32_t at) {
  if (!is_tracked(at)) return;
  Processes& all = s_.processes;
  const Processes::Who who = all.running(w(), actor_);
  Process::Block& block = all.block_of(actor_, static_cast<ScopeId>(routine_.code[at].n));
  w().when(w().is(all.get(w(), who, block.level), 0), [&] {
    const Value level = w().plus(all.get(w(), who, all[actor_].level), 1);
    w().store(all.at(w(), who, all[actor_].level), level);
    w().store(all.at(w(), who, block.level), level);
    w().store(all.at(w(), who, block.landing), pieces_->number_of(w(), {id_, routine_.code.size() + 1 + at}));
    if (pieces_->stack) w().store(all.at(w(), who, block.depth), w().load(pieces_->depth));
  });
}

void Bodies::Body::leave_block(uint32_t at) {
  if (!is_tracked(at)) return;
  Processes& all = s_.processes;
  const Processes::Who who = all.running(w(), actor_);
  Process::Block& block = all.block_of(actor_, static_cast<ScopeId>(routine_.code[at].n));
  w().when(
      pieces_->stack ? w().equal(all.get(w(), who, block.depth), w().load(pieces_->depth)) : w().flag(true),
      [&] {
        w().store(all.at(w(), who, all[actor_].level), w().plus(all.get(w(), who, block.level), UINT32_MAX));
        all.put(w(), who, block.level, 0);
      });
}

void Bodies::Body::leave_to(uint32_t target) {
  for (auto outer = open_.rbegin(); outer != open_.rend() && *outer >= target; ++outer) leave_block(*outer);
  w().store(pieces_->next, pieces_->number_of(w(), {id_, closers_[target] + 1}));
}

}  // namespace verilane::program
