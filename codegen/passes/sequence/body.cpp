#include "codegen/passes/sequence/body.h"

#include <algorithm>
#include <utility>

namespace verilane::program {
namespace {

constexpr Type kBit = Type::bits(1);

}  // namespace

Bodies::Body::Body(Bodies& bodies, uint32_t actor, RoutineId id, Pieces* pieces)
    : bodies_(bodies),
      s_(bodies.s_),
      actor_(actor),
      id_(id),
      pieces_(pieces),
      routine_(s_.survey.program[id]),
      uses_(routine_.code.size()),
      values_(routine_.code.size(), Value::None),
      is_cut_(routine_.code.size()),
      stretches_(routine_.code.size()) {
  for (const Instruction& step : routine_.code)
    for (const Value operand : step.operands) ++uses_[index_of(operand)];
  if (pieces != nullptr) find_cuts();
}

void Bodies::Body::write_whole(Writer& w) {
  writer_ = &w;
  if (const auto part = s_.unfolded.folded_parts.find(id_); part != s_.unfolded.folded_parts.end())
    w.call(part->second.code);
  w.block([&](Value all) {
    way_out_ = all;
    count_arm(0);
    for (uint32_t at = 0; at < routine_.code.size(); ++at) write_plain(at);
  });
}

/// What costs nothing is made again wherever it is used.
Value Bodies::Body::use(Value old) {
  const Instruction& step = routine_[old];
  if (step.code <= Code::Text || step.code == Code::Default || is_place(step.code))
    return w().add(step.code, step.type, use_all(step), step.n, step.m);
  return stretches_[index_of(old)] == stretch_ ? values_[index_of(old)] : w().load(kept_.at(index_of(old)));
}

std::vector<Value> Bodies::Body::use_all(const Instruction& step) {
  std::vector<Value> operands;
  for (const Value operand : step.operands) operands.push_back(use(operand));
  return operands;
}

void Bodies::Body::define(uint32_t at, Value value) {
  values_[at] = value;
  if (kept_.contains(at)) w().store(kept_[at], value);
}

/// Whether it is a Format that the host can make as it prints it, and so only if it is wanted.
bool Bodies::Body::is_only_printed(uint32_t at) const {
  if (routine_.code[at].code != Code::Format || uses_[at] != 1) return false;
  const Instruction* user = &routine_.code[at + 1];
  while (user->code == Code::Const) ++user;
  return (user->code == Code::Print || user->code == Code::Report) && user->operands.back() == Value{at};
}

void Bodies::Body::write_plain(uint32_t at) {
  const Instruction& step = routine_.code[at];
  const Code code = step.code;
  stretch_ = stretches_[at];
  w().set_location(step.location);
  if (code <= Code::Text || code == Code::Default || is_place(code) || is_trigger(code) || code == Code::Wait)
    return;
  if (opens_region(code)) {
    values_[at] = w().act(code, use_all(step), code == Code::Block ? -1 : 0);
    open_.push_back(at);
    if (code == Code::If) count_arm(at + 1);
  } else if (code == Code::Else) {
    w().act(code);
    count_arm(at + 1);
  } else if (code == Code::End) {
    const uint32_t opener = open_.back();
    const auto depth =
        std::ranges::count(open_, Code::Loop, [&](uint32_t each) { return routine_.code[each].code; });
    if (routine_.code[opener].code == Code::Loop)
      count_pass(passes_in(opener + 1), depth, routine_.code[opener].location);
    open_.pop_back();
    w().act(Code::End);
    if (routine_.code[opener].code != Code::Block && may_skip_on(opener, at)) count_arm(at + 1);
  } else if (code == Code::Exit) {
    const uint32_t target = index_of(step.operands[0]);
    if (is_cut_[target]) leave_to(target);
    w().exit(is_cut_[target] ? way_out_ : values_[target]);
  } else if (is_wanted(s_.survey.program, routine_, step, s_.wishes) && !is_only_printed(at)) {
    define(at, write_instruction(step));
  }
}

Value Bodies::Body::write_instruction(const Instruction& step) {
  if (needs_host(routine_, step)) return ask(step, step.type);
  switch (step.code) {
    case Code::Eq: return w().equal(use(step.operands[0]), use(step.operands[1]));
    case Code::Sampled: {
      const Value place = use(step.operands[0]);
      return w().load(w().rebased(place, s_.samples.at(root_of(w().routine(), place))));
    }
    case Code::Store:
    case Code::Insert:
    case Code::Erase:
    case Code::Resize: store(step); return Value::None;
    case Code::StoreLater: {
      const std::vector<Value> operands = use_all(step);
      s_.later->store(w(), actor_, operands[0], operands[1], operands.size() > 2 ? operands[2] : Value::None);
      if (s_.survey.unit_of[actor_] == kNobody)
        w().set(s_.storing_logic, s_.survey.source_of(actor_).location + 1);
      return Value::None;
    }
    case Code::Call: return call(step);
    default:
      return step.code >= Code::Spawn && !is_pure(step.code)
                 ? effect(step)
                 : w().add(step.code, step.type, use_all(step), step.n, step.m);
  }
}

void Bodies::Body::store(const Instruction& step) {
  const Instruction made{step.code, {}, use_all(step)};
  const Routine& source = s_.survey.source_of(actor_);
  const VariableId root = root_of(w().routine(), made.operands[0]);
  if (index_of(root) >= s_.survey.source.variables.size()) return s_.changes.store(w(), made);
  if (s_.survey.network.has_effects(s_.survey.actors[actor_].source) ||
      source.kind == Routine::Kind::Initializer)
    return s_.changes.store_unheard(w(), made);
  if (!source.is_combinational()) return s_.changes.store(w(), made);
  w().act(made.code, made.operands);
  if (const auto stored = s_.stored.find({actor_, root}); stored != s_.stored.end())
    w().store(w().rebased(made.operands[0], stored->second),
              w().constant(Bits::ones(w().width(made.operands[0]))));
}

Value Bodies::Body::call(const Instruction& step) {
  const auto id = static_cast<RoutineId>(step.n);
  if (!bodies_.subroutines_.contains(id))
    bodies_.subroutines_[id] =
        s_.shop.define(s_.survey.source.locations[s_.survey.program[id].location],
                       [&](Writer& inner) { Body(bodies_, actor_, id, nullptr).write_whole(inner); });
  const std::vector<Value> arguments = use_all(step);
  for (size_t i = 0; i < arguments.size(); ++i) w().store(s_.survey.program[id].locals[i], arguments[i]);
  w().call(bodies_.subroutines_[id]);
  if (s_.survey.footprints[step.n].may_quit) w().when(w().load(s_.is_quitting), [&] { quit(); });
  const VariableId result = s_.survey.program[id].result;
  return result == VariableId::None ? Value::None : w().load(result);
}

/// The process goes no further.
void Bodies::Body::quit() {
  w().set(s_.is_quitting, pieces_ == nullptr && id_ != s_.survey.actors[actor_].body ? 1 : 0);
  if (pieces_ != nullptr) w().set(pieces_->next, Pieces::kParked);
  w().exit(way_out_);
}

Value Bodies::Body::stream() {
  Process& process = s_.processes[actor_];
  if (process.stream == VariableId::None) process.stream = s_.shop.variable("stream", 64);
  return w().variable(process.stream);
}

void Bodies::Body::spawn(const Instruction& step) {
  std::vector<Value> arguments = use_all(step);
  // A deferred child has a copy, so that an assertion changes no stimulus.
  if (s_.processes.draws(actor_))
    arguments.push_back(step.m == 2 ? w().load(stream()) : Stage::next_word(w(), stream()));
  s_.processes.spawn(w(), actor_, step.n, arguments);
}

Value Bodies::Body::effect(const Instruction& step) {
  const auto judge = [&] { w().raise(s_.is_decided, ask(step, kBit)); };
  switch (step.code) {
    case Code::Spawn: spawn(step); break;
    case Code::DisableFork: s_.processes.disable_fork(w(), s_.processes.running(w(), actor_)); break;
    case Code::Self: return s_.processes.self(w(), actor_);
    case Code::IsAlive: return s_.processes.is_alive(w(), use(step.operands[0]));
    case Code::Postpone: {
      const Value list = w().variable(s_.postponed);
      w().act(Code::Insert, {list, w().add(Code::Size, Type::bits(32), {list}), w().constant(32, step.n)});
      w().set(s_.has_postponed, 1);
      break;
    }
    case Code::Now: return w().load(s_.now);
    case Code::Random: {
      const Value drawn = w().add(Code::Draw, Type::bits(64), {w().load(s_.random_seed)});
      w().store(s_.random_seed, w().extract(drawn, 32, 32));
      return w().extract(drawn, 0, 32);
    }
    case Code::Urandom: return w().extract(Stage::next_word(w(), stream()), 32, 32);
    case Code::Reseed: {
      const Value before = w().load(stream());
      w().store(stream(), w().resize(use(step.operands[0]), 64));
      return before;
    }
    case Code::Check: w().when(w().invert(use(step.operands[0])), judge); break;
    default:
      if (step.code != Code::Finish || (step.n == 1 && !s_.wishes.stop_passes)) judge();
      if (step.code == Code::Print ||
          (step.code == Code::Report && static_cast<ReportKind>(step.n) != ReportKind::Fatal))
        break;
      s_.finish(w(), step.location);
      quit();
  }
  return Value::None;
}

Value Bodies::Body::ask(const Instruction& step, Type result) {
  lockstep::Question question{.instruction = step, .scope = scope_in(step), .result = result};
  std::vector<Value> operands;
  if (step.code == Code::Report && static_cast<ReportKind>(step.n) == ReportKind::Violation) {
    const Processes::Who who = s_.processes.running(w(), actor_);
    question.root = s_.survey.actors[s_.survey.actors[actor_].root].source;
    operands.push_back(s_.processes.birth_of(w(), who));
    w().store(s_.processes.at(w(), who, s_.processes[actor_].has_violations), w().flag(true));
    w().set(s_.has_violations, 1);
  }
  for (const Value operand : step.operands) {
    const Instruction& format = routine_[operand];
    if (!is_only_printed(index_of(operand))) {
      operands.push_back(use(operand));
      continue;
    }
    question.letters = format.n;
    question.scope = scope_in(format);
    std::ranges::copy(use_all(format), std::back_inserter(operands));
  }
  question.instruction.m &= step.code == Code::ReadImage ? -1 : UINT32_MAX;
  question.instruction.operands.clear();
  return s_.ask(w(), std::move(question), std::move(operands));
}

/// Whether those instructions may leave a Block around them.
bool Bodies::Body::may_skip_on(uint32_t first, uint32_t end) const {
  return std::any_of(routine_.code.begin() + first, routine_.code.begin() + end,
                     [&](const Instruction& step) {
                       return step.code == Code::Exit && index_of(step.operands[0]) < first &&
                              routine_[step.operands[0]].code == Code::Block;
                     });
}

/// The passes that the instructions from `first` are worth, up to the end of their arm and leaving out the
/// arms and loops within. It is never more than the interpreter counts.
uint64_t Bodies::Body::passes_in(uint32_t first) const {
  constexpr uint64_t kWorkInPass = 24;
  constexpr uint64_t kQuestionWork = 8 * kWorkInPass;
  uint64_t work = 0;
  for (uint32_t at = first, blocks = 0; at < routine_.code.size(); ++at) {
    const Instruction& step = routine_.code[at];
    if (step.code == Code::Else || step.code == Code::Exit || step.code == Code::Wait ||
        (step.code == Code::End && blocks-- == 0))
      break;
    blocks += step.code == Code::Block ? 1 : 0;
    work += step.code == Code::Print || needs_host(routine_, step) ? kQuestionWork
            : does_work(step.code)                                 ? 1
                                                                   : 0;
    if (step.code != Code::If && step.code != Code::Loop) continue;
    const uint32_t opener = std::exchange(at, closers_[at]);
    if (routine_.code[at].code == Code::Else) at = closers_[at];
    if (may_skip_on(opener, at)) break;
  }
  return std::min<uint64_t>(work / kWorkInPass, 1 << 20);
}

/// Only where it may be repeated with no time passing.
void Bodies::Body::count_arm(uint32_t first) {
  constexpr uint64_t kFewestCounted = 3;
  const bool may_repeat =
      id_ != s_.survey.actors[actor_].body ||
      std::ranges::count(open_, Code::Loop, [&](uint32_t each) { return routine_.code[each].code; }) != 0;
  if (const uint64_t passes = may_repeat ? passes_in(first) : 0; passes >= kFewestCounted)
    w().store(s_.passes, w().plus(w().load(s_.passes), passes));
}

/// A long pass counts as several, as in the interpreter.
void Bodies::Body::count_pass(uint64_t weight, uint32_t depth, Location location) {
  const uint64_t limit = std::min<uint64_t>(s_.wishes.limits.loop_passes, INT32_MAX);
  const uint32_t nesting = depth + (id_ == s_.survey.actors[actor_].body ? 0 : 1000);
  const Value passes = w().plus(w().load(s_.passes), std::max<uint64_t>(weight, 1));
  w().store(s_.passes, passes);
  w().when(w().less(w().constant(32, limit - limit / 4), passes), [&] {
    const Value own = w().constant(64, uint64_t{~nesting} << 32 | location);
    const Value suspect = w().mux(w().less(w().load(s_.suspect), own), own, w().load(s_.suspect));
    w().store(s_.suspect, suspect);
    w().when(w().less(w().constant(32, limit), passes),
             [&] { s_.end_lane(w(), vl::End::Stuck, w().extract(suspect, 0, 32)); });
  });
}

}  // namespace verilane::program
