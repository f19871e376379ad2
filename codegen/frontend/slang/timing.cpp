// Processes, and whatever makes them wait: delays, events and forks.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/respelling.h"

namespace verilane::lowering {
namespace {

using Control = ast::TimingControlKind;

constexpr Type kTicks = Type::bits(64);

uint64_t ten_to(int power) {
  uint64_t result = 1;
  while (power-- > 0) result *= 10;
  return result;
}

void flatten(const ast::TimingControl& control, std::vector<const ast::SignalEventControl*>& events) {
  if (const auto* list = control.as_if<ast::EventListControl>()) {
    for (const ast::TimingControl* each : list->events) flatten(*each, events);
  } else {
    events.push_back(control.as_if<ast::SignalEventControl>());
  }
}

/// Of several events, it is the one that the statement does not read. Null if that does not decide.
const ast::TimingControl* clock_of(const ast::TimedStatement& head) {
  std::vector<const ast::SignalEventControl*> events;
  flatten(head.timing, events);
  if (events.size() == 1) return &head.timing;
  std::erase_if(events,
                [](const auto* event) { return event == nullptr || event->edge == ast::EdgeKind::None; });
  if (events.size() > 1) {
    head.stmt.visit(ast::makeVisitor([&](auto&, const ast::NamedValueExpression& read) {
      std::erase_if(events,
                    [&](const auto* event) { return event->expr.getSymbolReference() == &read.symbol; });
    }));
  }
  return events.size() == 1 ? events[0] : nullptr;
}

bool is_in_program(const ast::Scope& scope) {
  const ast::InstanceBodySymbol* body = scope.getContainingInstance();
  return body != nullptr && body->getDefinition().definitionKind == ast::DefinitionKind::Program;
}

bool is_in_checker(const ast::Scope& scope) {
  const ast::Symbol& symbol = scope.asSymbol();
  if (symbol.kind == SymbolKind::GenerateBlock || symbol.kind == SymbolKind::GenerateBlockArray)
    return is_in_checker(*symbol.getParentScope());
  return symbol.kind == SymbolKind::CheckerInstanceBody;
}

/// The statement inside any blocks that hold nothing else.
const ast::Statement& unwrapped(const ast::Statement& statement) {
  const auto* block = statement.as_if<ast::BlockStatement>();
  if (block != nullptr && block->blockKind == ast::StatementBlockKind::Sequential)
    return unwrapped(block->body);
  const auto* list = statement.as_if<ast::StatementList>();
  return list != nullptr && list->list.size() == 1 ? unwrapped(*list->list[0]) : statement;
}

/// Follows a routine, and those that it calls, as far as the first wait.
struct Opening {
  const Program& program;
  std::set<int64_t> called;
  bool has_read = false;
  std::optional<bool> is_delay;

  void follow(const Routine& routine) {
    for (const Instruction& step : routine.code) {
      if (is_delay) return;
      has_read |= step.code == Code::Load;
      if (step.code == Code::Call && called.insert(step.n).second) follow(program.routines[step.n]);
      if (step.code == Code::Wait)
        is_delay = step.operands.size() == 1 && routine[step.operands[0]].code == Code::After;
    }
  }
};

/// Whether it reads a variable and then first waits for a delay, as `always clk = #5 ~clk` does.
bool reads_before_delay(const Program& program, const Routine& routine) {
  Opening opening = {program};
  opening.follow(routine);
  return opening.has_read && opening.is_delay.value_or(false);
}

}  // namespace

void Body::process(Design& design, const ast::ProceduralBlockSymbol& block) {
  using Block = ast::ProceduralBlockKind;
  using Kind = Routine::Kind;
  static const std::map<Block, Kind> kinds = {
      {Block::Initial, Kind::Initial}, {Block::Final, Kind::Final},     {Block::Always, Kind::Always},
      {Block::AlwaysFF, Kind::Always}, {Block::AlwaysComb, Kind::Comb}, {Block::AlwaysLatch, Kind::Latch}};
  if (block.isFromAssertion && design.ignores_assertions()) return;
  Body body(design, kinds.at(block.procedureKind), *block.getParentScope());
  Routine& routine = body.routine_;
  routine.is_reactive = design.is_sim() && is_in_program(*block.getParentScope());
  body.samples_ = block.procedureKind == Block::AlwaysFF && is_in_checker(*block.getParentScope());
  const auto waits = [&] { return design.reaches(routine.code, Code::Wait, Code::Join); };

  const auto* timed = as_written(block.getBody()).as_if<ast::TimedStatement>();
  if (routine.kind == Kind::Always && timed != nullptr && timed->timing.kind == Control::ImplicitEvent) {
    body.marked_block(block.location, timed->stmt);
    if (!waits()) {
      routine.kind = Kind::Star;
      body.finish();
      return;
    }
    routine.code.clear();
  }
  const auto* head = unwrapped(block.getBody()).as_if<ast::TimedStatement>();
  if (routine.kind == Kind::Always && head != nullptr) body.clock_ = clock_of(*head);
  const auto* edge =
      head != nullptr && body.clock_ != nullptr ? head->timing.as_if<ast::SignalEventControl>() : nullptr;
  const bool is_static =
      edge != nullptr && !body.traits_of(edge->expr).is_local && !design.heap().is_handle(*edge->expr.type);
  if (is_static && edge->iffCondition != nullptr && head == timed) {  // As hardware, it is an enable.
    body.b_.wait(body.triggers_of(*edge));
    body.b_.when(body.truth(*edge->iffCondition), [&] { body.marked_block(block.location, head->stmt); });
  } else {
    const bool only_asserts = unwrapped(block.getBody()).kind == StatementKind::ConcurrentAssertion;
    body.is_assertion_ = (block.isFromAssertion || only_asserts) && routine.kind == Kind::Always;
    body.marks_lines_ &= !block.isFromAssertion;
    body.marked_block(block.location, block.getBody());
  }
  if (body.is_assertion_ && !waits()) routine.kind = Kind::Comb;
  // It may count on an `initial` block above it, so it starts among those, as in Icarus and Verilator.
  if (design.is_sim() && routine.kind == Kind::Always && !body.is_assertion_ &&
      reads_before_delay(design.program(), routine)) {
    routine.code.clear();
    routine.kind = Kind::Initial;
    body.statement_ = block.location;
    body.loop(
        block.getBody(), [](Value) {}, [](Value) {});
  }
  body.finish();
}

uint64_t Body::ticks_per_unit() const {
  return ten_to(power_of_ten(scope_->getTimeScale()->base) - b_.program().precision);
}

Value Body::ticks(const ast::Expression& delay) {
  const auto scaled = [&](Value count, uint64_t factor) {
    return factor == 1 ? count : compute(Code::Mul, count, b_.constant(64, factor));
  };
  if (!delay.type->isFloating()) {
    const Value count = delay.type->isFourState() ? zero_if_unknown(value(delay)) : value(delay);
    return scaled(convert(count, *delay.type, design_.long_type()), ticks_per_unit());
  }
  // A delay is first rounded to its own module's precision.
  const uint64_t grain = ten_to(power_of_ten(scope_->getTimeScale()->precision) - b_.program().precision);
  const Value units = value(delay);
  const Value grains = real_math(
      RealFunction::Mul, {units, real(static_cast<double>(ticks_per_unit()) / static_cast<double>(grain))});
  const Value rounded = compute(Code::BitsOfReal, kTicks, {grains});
  const auto is_zero = [&](Value known) { return b_.constant_of(known)->value.is_zero(); };
  if (b_.constant_of(rounded) != nullptr && is_zero(rounded) && !is_zero(units))
    design_.warn("zero-delay", "this delay rounds to 0, since the `timescale is too coarse or missing");
  return scaled(rounded, grain);
}

Value Body::now() { return b_.add(Code::Now, kTicks); }

void Body::await(const ast::TimingControl& control) {
  design_.look_at(control.sourceRange.start());
  if (const ast::Expression* handle = control.kind == Control::Delay ? nullptr : open_interface(control))
    return for_each_instance(*handle, [&] { await(control); });
  switch (control.kind) {
    case Control::Delay:
      b_.wait({b_.act(Code::After, {ticks(control.as<ast::DelayControl>().expr)})});
      return;
    case Control::OneStepDelay: b_.wait({b_.act(Code::After, {b_.constant(64, 1)})}); return;
    case Control::SignalEvent:
    case Control::EventList: {
      std::vector<const ast::SignalEventControl*> events;
      flatten(control, events);
      if (std::ranges::count(events, nullptr) != 0) design_.refuse("this kind of event in a list");
      return await_events(events);
    }
    case Control::RepeatedEvent: {
      const auto& repeated = control.as<ast::RepeatedEventControl>();
      return repeat(repeated.expr, [&](Value) { await(repeated.event); });
    }
    case Control::CycleDelay: return await_cycles(control.as<ast::CycleDelayControl>().expr);
    case Control::ImplicitEvent: design_.refuse("'@*' inside an assignment");
    case Control::Delay3:
    case Control::BlockEventList:
    case Control::Invalid: break;
  }
  design_.refuse("this timing control");
}

VariableId Body::follower_of(const ast::Expression& expression, const ast::Type& type, VariableId gate) {
  Body follower(design_, Routine::Kind::Assign, *scope_);
  const VariableId id = design_.add_hidden("$follower", *scope_, design_.type_of(type));
  design_.program().variables[index_of(id)].is_four_state = type.isFourState();
  const auto follow = [&] { follower.b_.store(id, follower.value_as(expression, type)); };
  if (gate == VariableId::None) {
    follow();
  } else {
    follower.b_.when(follower.b_.load(gate), follow);
  }
  follower.finish();
  return id;
}

/// None if only evaluating the expression again can tell that it has changed.
Value Body::watched_place(const ast::Expression& expression, bool may_follow) {
  if (const ast::ClockingBlockSymbol* block = clocking_named(expression))
    return b_.variable(design_.clocking_of(*block).event);
  if (expression.type->isSequenceType()) design_.refuse("a sequence as an event");
  // The collector may move a local that holds handles into a List.
  if (heap().is_handle(*expression.type) && (expression.type->isEvent() || traits_of(expression).is_local))
    return Value::None;
  const size_t start = routine_.code.size();
  const Value where = place(expression);
  const auto is_fixed = [](const Instruction& step) {
    return step.code == Code::Variable || step.code == Code::Part || step.code == Code::Const;
  };
  if (std::ranges::all_of(std::span(routine_.code).subspan(start), is_fixed)) return where;
  routine_.code.resize(start);
  // An event's bits change when another one is selected, though nothing was triggered.
  if (!may_follow || traits_of(expression).is_local || expression.type->isEvent()) return Value::None;
  return b_.variable(follower_of(expression, *expression.type));
}

/// Empty if the event cannot be put as triggers.
std::vector<Value> Body::triggers_of(const ast::SignalEventControl& event) {
  // A follower lags behind what this process, or its caller, has just stored.
  const auto acts = [](const Instruction& step) {
    return step.code == Code::Store || step.code == Code::Call;
  };
  const bool may_follow =
      routine_.kind != Routine::Kind::Subroutine && std::ranges::none_of(routine_.code, acts);
  const Value where = watched_place(event.expr, may_follow);
  if (where == Value::None) return {};
  if (event.edge == ast::EdgeKind::None) return {b_.act(Code::Changes, {where})};
  const Value bit = b_.part(where, 0, 1);
  std::vector<Value> triggers;
  if (event.edge != ast::EdgeKind::NegEdge) triggers.push_back(b_.act(Code::Rises, {bit}));
  if (event.edge != ast::EdgeKind::PosEdge) triggers.push_back(b_.act(Code::Falls, {bit}));
  return triggers;
}

void Body::await_events(std::span<const ast::SignalEventControl* const> events) {
  const size_t start = routine_.code.size();
  std::vector<Value> triggers;
  for (const ast::SignalEventControl* event : events) {
    const std::vector<Value> own = triggers_of(*event);
    if (own.empty() || (event->iffCondition != nullptr && events.size() > 1)) {
      routine_.code.resize(start);
      return poll_events(events);
    }
    triggers.insert(triggers.end(), own.begin(), own.end());
  }
  if (events[0]->iffCondition == nullptr) {
    b_.wait(triggers);
    return;
  }
  b_.loop([&](Value end) {
    b_.wait(triggers);
    b_.exit_if(truth(*events[0]->iffCondition), end);
  });
}

/// Wakes whenever anything that the events read changes, and compares each with what it was.
void Body::poll_events(std::span<const ast::SignalEventControl* const> events) {
  b_.loop([&](Value end) {
    std::vector<Value> places;  // Of the named events, which are chosen once.
    std::vector<Value> before;
    const auto look = [&](size_t i) {
      return places[i] != Value::None ? b_.load(places[i]) : value(events[i]->expr);
    };
    const size_t start = routine_.code.size();
    for (const ast::SignalEventControl* event : events) {
      const bool is_clocking = clocking_named(event->expr) != nullptr;
      places.push_back(is_clocking                   ? watched_place(event->expr)
                       : event->expr.type->isEvent() ? event_place(event->expr)
                                                     : Value::None);
      before.push_back(look(before.size()));
    }
    await_change(reads_since(start));
    for (size_t i = 0; i < events.size(); ++i) b_.exit_if(has_fired(*events[i], before[i], look(i)), end);
  });
}

/// Whether the lowest bit is at that level now, and was not before.
Value Body::has_reached(bool level, Value before, Value after) {
  const auto is_at_level = [&](Value value) {
    const Value bit = b_.extract(value, 0, 1);
    return known(level ? bit : b_.invert(bit));
  };
  const Value was_elsewhere = b_.invert(is_at_level(before));
  return b_.binary(Code::And, was_elsewhere, is_at_level(after));
}

Value Body::has_fired(const ast::SignalEventControl& event, Value before, Value after) {
  // An edge also leaves the other level, for x or z.
  const auto has_edge = [&](bool level) {
    const Value has_arrived = has_reached(level, before, after);
    return b_.binary(Code::Or, has_arrived, has_reached(!level, after, before));
  };
  Value fired = Value::None;
  if (event.edge == ast::EdgeKind::None) {
    fired = b_.invert(b_.binary(event.expr.type->isFourState() ? Code::Same : Code::Eq, before, after));
  } else {
    fired = has_edge(event.edge != ast::EdgeKind::NegEdge);
    if (event.edge == ast::EdgeKind::BothEdges) fired = b_.binary(Code::Or, fired, has_edge(false));
  }
  if (event.iffCondition == nullptr) return fired;
  return only_if(fired, kBit, [&] { return known(truth(*event.iffCondition)); });
}

/// The child starts only when this process waits, so it first looks for an event that has come since now.
void Body::await_in(Body& child, const ast::TimingControl& control) {
  const auto* repeated = control.as_if<ast::RepeatedEventControl>();
  const ast::TimingControl& once = repeated != nullptr ? repeated->event : control;
  Builder& b = child.b_;
  const Value count = repeated != nullptr ? b.load(pass_to(child, int_of(repeated->expr))) : b.integer(1);
  std::vector<const ast::SignalEventControl*> events;
  flatten(once, events);
  Value has_come = b.constant(1, 0);
  for (const ast::SignalEventControl* event : events) {
    if (event == nullptr) continue;
    const auto look = [&](Body& body) {
      return clocking_named(event->expr) != nullptr ? body.b_.load(body.watched_place(event->expr))
             : event->expr.type->isEvent()          ? body.b_.load(body.event_place(event->expr))
                                                    : body.value(event->expr);
    };
    const Value before = b.load(pass_to(child, look(*this)));
    has_come = b.binary(Code::Or, has_come, child.has_fired(*event, before, look(child)));
  }
  child.count_up(b.binary(Code::Sub, count, b.resize(has_come, 32)), [&](Value) { child.await(once); });
}

/// What the code from `start` on loads, but for its own temporaries.
std::set<Extent> Body::reads_since(size_t start) const {
  std::set<Extent> reads;
  std::set<int64_t> declared;
  for (const Instruction& step : std::span(routine_.code).subspan(start)) {
    if (step.code == Code::Declare) declared.insert(step.n);
    if (step.code == Code::Call) heap().add_members_read(static_cast<RoutineId>(step.n), reads);
    if (step.code < Code::Load || step.code > Code::NextKey) continue;
    const Extent extent = extent_of(routine_, step.operands[0]);
    const std::string& name = b_.program()[extent.variable].name;
    if (extent.first < extent.end && name != "$t" && name != "$table" &&
        !declared.contains(static_cast<int64_t>(extent.variable)))
      reads.insert(extent);
  }
  return reads;
}

void Body::await_change(const std::set<Extent>& extents) {
  std::vector<Value> triggers;
  for (const Extent& extent : extents) triggers.push_back(b_.act(Code::Changes, {b_.place_of(extent)}));
  b_.wait(std::move(triggers));
}

void Body::await_truth(const ast::Expression& condition) {
  b_.loop([&](Value end) {
    const size_t start = routine_.code.size();
    b_.exit_if(truth(condition), end);
    await_change(reads_since(start));
  });
}

void Body::timed(const ast::TimedStatement& statement) {
  if (statement.timing.kind == Control::ImplicitEvent) {
    const size_t start = routine_.code.size();
    if (const Scoped unmarked(marks_lines_, false); true) this->statement(statement.stmt);
    const std::set<Extent> reads = reads_since(start);
    routine_.code.resize(start);
    await_change(reads);
  } else {
    await(statement.timing);
  }
  this->statement(statement.stmt);
}

/// With a delay, even of 0, it is nonblocking.
void Body::trigger(Value event, Value delay) {
  const Value count = plus(b_.load(b_.part(event, 0, kEventCountBits)), 1);
  const Value stamp = design_.is_sim() ? plus(now(), 1) : b_.constant(64, 0);
  if (delay == Value::None) return b_.store(event, b_.concat({count, stamp}));
  b_.act(Code::StoreLater, {event, b_.concat({count, b_.binary(Code::Add, stamp, delay)}), delay});
}

void Body::trigger(const ast::EventTriggerStatement& statement) {
  if (const ast::Expression* handle = open_interface(statement.target))
    return for_each_instance(*handle, [&] { trigger(statement); });
  if (!statement.isNonBlocking) return trigger(event_place(statement.target));
  if (statement.timing == nullptr || statement.timing->kind == Control::Delay) {
    const Value delay = statement.timing == nullptr ? b_.constant(64, 0)
                                                    : ticks(statement.timing->as<ast::DelayControl>().expr);
    return trigger(event_place(statement.target), delay);
  }
  Body child(design_, Routine::Kind::Subroutine, *scope_, this);
  const Value event = pass_to(child, event_place(statement.target));
  await_in(child, *statement.timing);
  child.trigger(event, child.b_.constant(64, 0));
  spawn(child, true);
}

Value Body::is_triggered(Value event) {
  const Value stamp = b_.load(b_.part(event, kEventCountBits, 64));
  return b_.binary(Code::Eq, stamp, plus(now(), 1));
}

/// Makes a value or a place of this body a parameter of the child, and gives the child's place for it.
Value Body::pass_to(Body& child, Value value) {
  const VariableId id = design_.tables().add(
      Variable{.name = "$passed",
               .scope = child.routine_.scope,
               .type = b_.type(value),
               .lifetime = is_place(routine_[value].code) ? Lifetime::Reference : Lifetime::Automatic,
               .location = b_.location()});
  child.routine_.locals.insert(child.routine_.locals.begin() + child.routine_.parameters++, id);
  child.passed_.push_back(value);
  return child.b_.variable(id);
}

void Body::spawn(Body& child, bool is_detached) {
  std::vector<Value> operands;
  for (const ast::ValueSymbol* symbol : child.captured_) operands.push_back(place_of(*symbol));
  operands.insert(operands.end(), child.passed_.begin(), child.passed_.end());
  b_.act(Code::Spawn, std::move(operands), index_of(child.finish()), is_detached ? 1 : 0);
}

void Body::fork(const ast::BlockStatement& statement) {
  const ast::Statement* only = &as_written(statement.body);
  const auto* list = only->as_if<ast::StatementList>();
  int64_t children = 0;
  for (const ast::Statement* each :
       list != nullptr ? list->list : std::span<const ast::Statement* const>(&only, 1)) {
    if (each->kind == StatementKind::VariableDeclaration) {
      this->statement(*each);
      continue;
    }
    design_.look_at(each->sourceRange.start());
    Body child(design_, Routine::Kind::Subroutine, *scope_, this);
    child.statement(*each);
    spawn(child, false);
    ++children;
  }
  if (children > 0 && statement.blockKind != ast::StatementBlockKind::JoinNone)
    b_.act(Code::Join, {}, children, statement.blockKind == ast::StatementBlockKind::JoinAny ? 1 : children);
}

void Body::assign_later(const ast::AssignmentExpression& expression, Value value) {
  const ast::TimingControl* timing = expression.timingControl;
  const ast::Symbol* root = root_symbol_of(expression.left());
  const auto* clocked = root == nullptr ? nullptr : root->as_if<ast::ClockVarSymbol>();
  const Target changed = [&] {
    const Scoped driving(drives_clocked_, clocked != nullptr);
    return target(expression.left());
  }();
  if (clocked == nullptr && (timing == nullptr || timing->kind == Control::Delay)) {
    const Value delay = timing != nullptr && keeps_delays()
                            ? ticks(delay_as_written(timing->as<ast::DelayControl>().expr))
                            : Value::None;
    return write(changed, value, [&](Value where, Value what) {
      b_.act(Code::StoreLater,
             delay == Value::None ? std::vector{where, what} : std::vector{where, what, delay});
    });
  }

  // A process of its own waits, and then stores.
  Body child(design_, Routine::Kind::Subroutine, *scope_, this);
  std::vector<std::pair<Value, Value>> stores;
  std::vector<Value> latest;
  write(changed, value, [&](Value where, Value what) {
    const Value destination = pass_to(child, where);
    stores.emplace_back(destination, pass_to(child, what));
    if (clocked != nullptr) latest.push_back(pass_to(child, latest_drive(where, *clocked)));
  });
  Value skew = child.b_.constant(64, 0);
  if (clocked != nullptr) {
    skew = await_drive(child, *clocked, timing);
    // Of the drives that are due together, only the last shows (IEEE 1800, 14.16.2): all store its value.
    for (size_t i = 0; i < stores.size(); ++i)
      child.b_.store(latest[i], child.b_.load(std::exchange(stores[i].second, latest[i])));
    child.b_.act(Code::AwaitObserved);
  } else {
    await_in(child, *timing);
  }
  for (const auto& [where, what] : stores) child.b_.act(Code::StoreLater, {where, child.b_.load(what), skew});
  spawn(child, true);
}

const ast::TimingControl* Body::inferred_clock() const {
  std::vector<const ast::SignalEventControl*> events;
  if (clock_ != nullptr) flatten(*clock_, events);
  for (const ast::SignalEventControl* event : events) {
    if (event == nullptr) continue;
    if (const ast::ClockingBlockSymbol* block = clocking_named(event->expr)) return &block->getEvent();
    if (event->edge != ast::EdgeKind::None || is_assertion_) return event;
  }
  const ast::Symbol* block = design_.compilation().getDefaultClocking(*scope_);
  return block == nullptr ? nullptr : &block->as<ast::ClockingBlockSymbol>().getEvent();
}

}  // namespace verilane::lowering
