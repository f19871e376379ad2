// Waiting for a change, an edge or a named event, and triggering one.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

bool may_assign(const Instruction& step) {
  return step.code == Code::Call ||
         (step.code >= Code::Store && step.code <= Code::Release && step.code != Code::StoreLater);
}

}  // namespace

Events events_of(const ast::TimingControl& control) {
  const auto* list = control.as_if<ast::EventListControl>();
  if (list == nullptr) return {control.as_if<ast::SignalEventControl>()};
  Events events;
  for (const ast::TimingControl* each : list->events)
    std::ranges::copy(events_of(*each), std::back_inserter(events));
  return events;
}

VariableId Body::follower_of(const ast::Expression& expression, const ast::Type& type, VariableId gate) {
  Body follower(design_, Routine::Kind::Assign, *scope_);
  const VariableId id = design_.add_hidden("$follower", *scope_, design_.type_of(type));
  design_.program().variables[index_of(id)].is_four_state = type.isFourState();
  const auto follow = [&] { follower.b_.store(id, follower.value_as(expression, type)); };
  if (gate == VariableId::None) {
    follow();
  } else {
    follower.b_.when(follower.b_.any(follower.b_.load(gate)), follow);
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
  const VariableId follower = follower_of(expression, *expression.type);
  const Routine& following = b_.program().routines.back();
  for (const Instruction& step : following.code)
    if (step.code == Code::Variable) followed_.insert(static_cast<VariableId>(step.n));
  return b_.variable(follower);
}

/// At once, itself or in what it calls.
bool Body::assigns_followed() const {
  std::vector<const Routine*> reached = {&routine_};
  for (size_t i = 0; i < reached.size() && !followed_.empty(); ++i)
    for (const Routine& routine = *reached[i]; const Instruction& step : routine.code) {
      if (step.code == Code::Call) position_among(reached, &b_.program().routines[step.n]);
      const auto is_followed = [&](Value operand) {
        return is_place(routine[operand].code) && followed_.contains(root_of(routine, operand));
      };
      if (may_assign(step) && std::ranges::any_of(step.operands, is_followed)) return true;
    }
  return false;
}

/// Empty if the event cannot be put as triggers.
std::vector<Value> Body::triggers_of(const ast::SignalEventControl& event) {
  // A follower lags behind what this process, or its caller, has just stored.
  const bool may_follow = !polls_ && routine_.kind != Routine::Kind::Subroutine &&
                          std::ranges::none_of(routine_.code, may_assign);
  const Value where = watched_place(event.expr, may_follow);
  if (where == Value::None) return {};
  if (event.edge == ast::EdgeKind::None) return {b_.act(Code::Changes, {where})};
  const Value bit = b_.part(where, 0, 1);
  std::vector<Value> triggers;
  if (event.edge != ast::EdgeKind::NegEdge) triggers.push_back(b_.act(Code::Rises, {bit}));
  if (event.edge != ast::EdgeKind::PosEdge) triggers.push_back(b_.act(Code::Falls, {bit}));
  return triggers;
}

void Body::await_events(const Events& events) {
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

/// Where the event is counted, if it is on an object's property. Otherwise None.
Value Body::count_of_changes(const ast::SignalEventControl& event) {
  const auto* access = event.expr.as_if<ast::MemberAccessExpression>();
  const ast::Symbol* named = member_named(event.expr);
  const auto* property = named != nullptr ? named->as_if<ast::ClassPropertySymbol>() : nullptr;
  if (property == nullptr || !needs_object(*property) || event.expr.type->isEvent()) return Value::None;
  const Awaited awaited = {property, event.edge};
  position_among(heap().found().awaited, awaited);
  return Heap::at(b_, heap().changes_of(awaited),
                  access != nullptr ? object(access->value(), property->name) : self());
}

/// A process that waits for a property looks at it only later, when a change may have been undone.
void Body::store_and_count(Value place, Value value) {
  std::vector<Awaited> counted;
  std::ranges::copy_if(heap().known().awaited, std::back_inserter(counted), [&](const Awaited& awaited) {
    return heap().column_of(*awaited.property) == root_of(routine_, place);
  });
  if (counted.empty()) return b_.store(place, value);
  Value whole = place;
  while (routine_[routine_[whole].operands[0]].code != Code::Variable) whole = routine_[whole].operands[0];
  const Value before = b_.load(whole);
  b_.store(place, value);
  for (const Awaited& awaited : counted) {
    const Value counts = b_.variable(heap().changes_of(awaited));
    b_.when(has_changed(awaited.edge, awaited.property->getType(), before, b_.load(whole)),
            [&] { add_to(b_, element_of(b_, counts, routine_[whole].operands[1]), 1); });
  }
}

/// Wakes whenever anything that the events read changes, and compares each with what it was.
void Body::poll_events(const Events& events) {
  struct Watch {
    const ast::SignalEventControl* event = nullptr;
    Value place = Value::None;  ///< Of a named event.
    Value before = Value::None;
    Value count = Value::None;
    Value count_before = Value::None;
  };
  const auto look = [&](const Watch& watch) {
    return watch.place != Value::None ? b_.load(watch.place) : value(watch.event->expr);
  };
  std::vector<Watch> chosen;
  for (const ast::SignalEventControl* event : events) {
    // A wait keeps to its event when the name is given another (IEEE 1800, 15.5.5.1).
    const bool is_name = event->expr.type->isEvent() && symbol_of(event->expr) != nullptr;
    chosen.push_back({event, clocking_named(event->expr) != nullptr ? watched_place(event->expr)
                             : is_name                              ? event_place(event->expr)
                                                                    : Value::None});
  }
  b_.loop([&](Value end) {
    std::vector<Watch> watches = chosen;
    const size_t start = routine_.code.size();
    for (Watch& watch : watches) {
      const ast::SignalEventControl* event = watch.event;
      if (watch.place == Value::None && event->expr.type->isEvent()) watch.place = event_place(event->expr);
      watch.before = look(watch);
      watch.count = count_of_changes(*event);
      if (watch.count != Value::None) watch.count_before = b_.load(watch.count);
    }
    await_change(reads_since(start));
    for (const Watch& watch : watches) {
      const ast::SignalEventControl& event = *watch.event;
      Value changed = has_changed(event.edge, *event.expr.type, watch.before, look(watch));
      if (watch.count != Value::None)
        changed =
            b_.binary(Code::Or, changed, b_.binary(Code::Less, watch.count_before, b_.load(watch.count)));
      b_.exit_if(has_fired(event, changed), end);
    }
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

Value Body::has_changed(ast::EdgeKind edge, const ast::Type& type, Value before, Value after) {
  if (edge == ast::EdgeKind::None)
    return b_.invert(b_.binary(type.isFourState() ? Code::Same : Code::Eq, before, after));
  // An edge also leaves the other level, for x or z.
  const auto has_edge = [&](bool level) {
    const Value has_arrived = has_reached(level, before, after);
    return b_.binary(Code::Or, has_arrived, has_reached(!level, after, before));
  };
  const Value first = has_edge(edge != ast::EdgeKind::NegEdge);
  return edge == ast::EdgeKind::BothEdges ? b_.binary(Code::Or, first, has_edge(false)) : first;
}

Value Body::has_fired(const ast::SignalEventControl& event, Value changed) {
  if (event.iffCondition == nullptr) return changed;
  return only_if(changed, kBit, [&] { return known(truth(*event.iffCondition)); });
}

/// The child starts only when this process waits, so it first looks for an event that has come since now.
void Body::await_in(Body& child, const ast::TimingControl& control) {
  const auto* repeated = control.as_if<ast::RepeatedEventControl>();
  const ast::TimingControl& once = repeated != nullptr ? repeated->event : control;
  Builder& b = child.b_;
  const Value count = repeated != nullptr ? b.load(pass_to(child, int_of(repeated->expr))) : b.integer(1);
  const Events events = events_of(once);
  Value has_come = b.constant(1, 0);
  for (const ast::SignalEventControl* event : events) {
    if (event == nullptr) continue;
    const auto look = [&](Body& body) {
      return clocking_named(event->expr) != nullptr ? body.b_.load(body.watched_place(event->expr))
             : event->expr.type->isEvent()          ? body.b_.load(body.event_place(event->expr))
                                                    : body.value(event->expr);
    };
    const Value before = b.load(pass_to(child, look(*this)));
    const Value changed = child.has_changed(event->edge, *event->expr.type, before, look(child));
    has_come = b.binary(Code::Or, has_come, child.has_fired(*event, changed));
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
  if (statement.timing == nullptr || statement.timing->kind == ast::TimingControlKind::Delay) {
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

}  // namespace verilane::lowering
