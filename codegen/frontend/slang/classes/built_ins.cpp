// The classes `mailbox`, `semaphore` and `process`.
//
// Processes that are blocked stand in one List, in the order of their coming, so each object serves them in
// turn. They wake when any object of its kind changes its count, or when `$turns` does.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

using Kind = Heap::Kind;
using Values = std::vector<Value>;

/// A waiter has the line in which it stands, then how much it needs, then its Self. A line is a handle, and
/// above it a bit that says whether they wait for room.
constexpr Type kWaiter = Type::bits(128);

enum class ProcessState : uint8_t { Finished, Running, Waiting, Suspended, Killed };

Value waiters(Heap& heap, Builder& b) {
  return b.variable(heap.global("$waiters", b.tables().list_of(kWaiter)));
}
Value turns(Heap& heap, Builder& b) { return b.variable(heap.global("$turns", kInt)); }
Value own_self(Builder& b) { return b.add(Code::Self, kLong); }
VariableId count_column(Heap& heap, Kind& kind) { return heap.column(kind, "$count", kInt); }

/// Its position, or the size of the List. Those that have been ended are dropped on the way.
Value first_in_line(Heap& heap, Builder& outer, Value line) {
  return heap.call(outer, "first_in_line", {line}, kInt, [&](Builder& b, const Values& given) {
    const Value list = waiters(heap, b);
    const Value cursor = b.variable(b.temporary(kInt));
    b.store(cursor, b.integer(0));
    b.loop([&](Value end) {
      const Value at = b.load(cursor);
      b.exit_if(b.binary(Code::Eq, at, size_of(b, list)), end);
      const Value waiter = element_of(b, list, at);
      b.when(
          b.binary(Code::Eq, b.load(b.part(waiter, 0, 32)), given[0]),
          [&] {
            const Value self = b.load(b.part(waiter, 64, 64));
            b.exit_if(b.binary(Code::Eq, self, own_self(b)), end);
            b.exit_if(b.add(Code::IsAlive, kBit, {self}), end);
            b.act(Code::Erase, {list, at});
          },
          [&] { add_to(b, cursor, 1); });
    });
    return b.load(cursor);
  });
}

/// The messages or keys that it has, or the room in a mailbox.
Value available(Heap& heap, Builder& b, Kind& kind, Value handle, bool is_room) {
  const Value count = b.load(Heap::at(b, count_column(heap, kind), handle));
  if (!is_room) return count;
  const Value bound = b.load(Heap::at(b, heap.column(kind, "$bound", kInt), handle));
  const Value room = b.binary(Code::Sub, bound, count);
  return b.mux(b.binary(Code::SignedLess, b.integer(0), bound), room, b.integer(1));
}

/// One that comes new passes those who wait only if the first of them cannot be served.
void await_turn(Heap& heap, Builder& outer, Kind& kind, Value object, bool is_room, Value amount) {
  const VariableId counts = count_column(heap, kind);
  heap.call(
      outer, fmt::format("await{}_{}", index_of(counts), is_room), {object, amount}, {},
      [&](Builder& b, const Values& given) {
        const Value list = waiters(heap, b);
        const Value line = b.concat({given[0], b.constant(1, is_room ? 1 : 0)});
        const auto can_serve = [&](Value need) {
          return b.invert(b.binary(Code::SignedLess, available(heap, b, kind, given[0], is_room), need));
        };
        const auto is_nobody = [&](Value position) { return b.binary(Code::Eq, position, size_of(b, list)); };
        b.block([&](Value served) {
          b.when(can_serve(given[1]), [&] {
            const Value first = first_in_line(heap, b, line);
            b.exit_if(is_nobody(first), served);
            b.exit_if(b.invert(can_serve(b.load(b.part(element_of(b, list, first), 32, 32)))), served);
          });
          append_to(b, list, b.concat({line, given[1], own_self(b)}));
          b.loop([&](Value) {
            b.wait({b.act(Code::Changes, {b.variable(counts)}), b.act(Code::Changes, {turns(heap, b)})});
            b.when(can_serve(given[1]), [&] {
              const Value first = first_in_line(heap, b, line);
              const Value self = b.load(b.part(element_of(b, list, first), 64, 64));
              b.when(b.binary(Code::Eq, self, own_self(b)), [&] {
                b.act(Code::Erase, {list, first});
                b.exit(served);
              });
            });
          });
        });
        return Value::None;
      });
}

Value processes(Heap& heap, Builder& b) {
  return b.variable(heap.global("$processes", b.tables().aggregate(Type::Kind::Map, {{kLong, kHandle}})));
}

Value own_process(Heap& heap, Builder& outer, Kind& kind) {
  return heap.call(outer, "own_process", {}, kHandle, [&](Builder& b, const Values&) {
    const Value map = processes(heap, b);
    const Value self = own_self(b);
    b.when(b.invert(b.add(Code::HasKey, kBit, {map, self})), [&] {
      const Value limit = b.variable(heap.global("$process_limit", kInt));
      b.when(b.binary(Code::Less, b.load(limit), size_of(b, map)), [&] {
        for_each_element(b, map, [&](Value, Value other) {
          b.when(b.invert(b.add(Code::IsAlive, kBit, {other})), [&] { b.act(Code::Erase, {map, other}); });
        });
        const Value size = size_of(b, map);
        b.store(limit, b.binary(Code::Add, size, size));
      });
      const Value made = heap.allocate(b, kind);
      b.store(Heap::at(b, heap.column(kind, "$self", kLong), made), self);
      b.store(element_of(b, map, self), made);
    });
    return b.load(element_of(b, map, self));
  });
}

class ProcessFollower {
 public:
  explicit ProcessFollower(Heap& heap) : heap_(heap) {}

  void run() {
    const size_t count = program_.routines.size();
    if (const RoutineId own = heap_.find_routine("own_process"); own != RoutineId::None) follow_ends(own);
    const bool has_waiters = heap_.find_global("$turns") != VariableId::None;
    for (size_t i = 0; i < count && has_waiters; ++i) announce_disables(i);
  }

 private:
  void follow_ends(RoutineId own_process) {
    std::set<size_t> knows_itself = {index_of(own_process)};
    std::set<size_t> spawned;
    std::set<size_t> leaves_children;
    for (size_t i = 0; i < program_.routines.size(); ++i) {
      int64_t unjoined = 0;
      for (const Instruction& step : program_.routines[i].code) {
        if (step.code == Code::Spawn) spawned.insert(step.n);
        unjoined += step.code == Code::Spawn && step.m == 0 ? 1 : step.code == Code::Join ? -step.m : 0;
      }
      if (unjoined > 0) leaves_children.insert(i);
    }
    add_users(knows_itself, false);
    add_users(leaves_children, true);
    for (const size_t index : knows_itself) {
      const Routine::Kind kind = program_.routines[index].kind;
      if (kind == Routine::Kind::Initial || kind == Routine::Kind::Always)
        note_end(make_child(index), leaves_children.contains(index));
      if (spawned.contains(index)) note_end(index, leaves_children.contains(index));
    }
  }

  /// Adds those that call one of the routines, or with `spawns` start one, at any depth.
  void add_users(std::set<size_t>& routines, bool spawns) const {
    for (size_t known = 0; std::exchange(known, routines.size()) != routines.size();)
      for (size_t i = 0; i < program_.routines.size(); ++i)
        for (const Instruction& step : program_.routines[i].code)
          if ((step.code == Code::Call || (spawns && step.code == Code::Spawn)) && routines.contains(step.n))
            routines.insert(i);
  }

  /// Only a spawned process can be killed, so the source's own spawns its body and waits for that.
  size_t make_child(size_t index) {
    if (program_.routines[index].kind == Routine::Kind::Always)
      Rewriter::rewrite(tables_, index, [](Rewriter& b, const Instruction& step, Value old) {
        if (index_of(old) == 0) b.act(Code::Loop);
        const Value made = b.keep(step);
        if (index_of(old) + 1 == b.old().code.size()) b.act(Code::End);
        return made;
      });
    Routine body = std::move(program_.routines[index]);
    Routine parent = {.kind = Routine::Kind::Initial,
                      .scope = body.scope,
                      .is_reactive = std::exchange(body.is_reactive, false),
                      .location = body.location};
    body.kind = Routine::Kind::Subroutine;
    const size_t child = index_of(tables_.add(std::move(body)));
    Builder b(tables_, parent);
    b.act(Code::Spawn, {}, static_cast<int64_t>(child));
    b.act(Code::Join, {}, 1, 1);
    program_.routines[index] = std::move(parent);
    announce_disables(child);
    return child;
  }

  void note_end(size_t index, bool leaves_children) {
    Routine routine = std::move(program_.routines[index]);
    Builder outer(tables_, routine);
    heap_.call(outer, "note_end", {outer.constant(1, leaves_children ? 1 : 0)}, {},
               [&](Builder& b, const Values& given) {
                 Kind& kind = heap_.kind_of(
                     heap_.design().compilation().getStdPackage().find<ast::ClassType>("process"));
                 const Value map = processes(heap_, b);
                 const Value self = own_self(b);
                 b.when(b.add(Code::HasKey, kBit, {map, self}), [&] {
                   const Value object = b.load(element_of(b, map, self));
                   b.store(Heap::at(b, heap_.column(kind, "$has_finished", kBit), object), b.constant(1, 1));
                   b.store(Heap::at(b, heap_.column(kind, "$left_children", kBit), object), given[0]);
                   b.act(Code::Erase, {map, self});
                   add_to(b, turns(heap_, b), 1);
                 });
                 return Value::None;
               });
    program_.routines[index] = std::move(routine);
  }

  /// Whoever stands behind a process that is ended must look again. One that is only sent on leaves its line.
  void announce_disables(size_t index) {
    const auto ends_some = [](const Instruction& step) {
      return step.code >= Code::DisableFork && step.code <= Code::Disable;
    };
    const auto is_landing = [](const Instruction& step) { return step.code == Code::Block && step.n >= 0; };
    const std::vector<Instruction>& code = program_.routines[index].code;
    if (std::ranges::none_of(code, ends_some) && std::ranges::none_of(code, is_landing)) return;
    std::vector<bool> open;
    Rewriter::rewrite(tables_, index, [&](Rewriter& b, const Instruction& step, Value) {
      if (ends_some(step)) add_to(b, turns(heap_, b), 1);
      if (opens_region(step.code)) open.push_back(is_landing(step));
      const Value made = b.keep(step);
      if (step.code != Code::End) return made;
      if (open.back()) leave_line(b);
      open.pop_back();
      return made;
    });
  }

  void leave_line(Builder& outer) {
    heap_.call(outer, "leave_line", {}, {}, [&](Builder& b, const Values&) {
      const Value list = waiters(heap_, b);
      b.block([&](Value end) {
        for_each_element(b, list, [&](Value waiter, Value position) {
          b.when(b.binary(Code::Eq, b.load(b.part(waiter, 64, 64)), own_self(b)), [&] {
            b.act(Code::Erase, {list, position});
            add_to(b, turns(heap_, b), 1);
            b.exit(end);
          });
        });
      });
      return Value::None;
    });
  }

  Heap& heap_;
  Tables& tables_ = heap_.design().tables();
  Program& program_ = tables_.program();
};

bool is_untyped(const ast::ClassType& mailbox) {
  return mailbox.find<ast::TypeParameterSymbol>("T").targetType.getType().isUntypedType();
}

}  // namespace

void follow_processes(Heap& heap) { ProcessFollower(heap).run(); }

void Body::construct_built_in(const ast::ClassType& type, Value handle, const ast::Expression& argument) {
  const bool is_mailbox = is_built_in(type, "mailbox");
  if (!is_mailbox && !is_built_in(type, "semaphore"))
    design_.refuse(fmt::format("the class '{}'", type.name));
  if (is_mailbox && is_untyped(type)) heap().found().has_untyped_mailbox = true;
  Kind& kind = heap().kind_of(type);
  const Value given = int_of(argument);
  b_.store(
      Heap::at(b_, is_mailbox ? heap().column(kind, "$bound", kInt) : count_column(heap(), kind), handle),
      given);
}

Value Body::built_in_call(const ast::CallExpression& call, Value handle) {
  const ast::ClassType& type = *owner_of(*std::get<0>(call.subroutine));
  if (is_built_in(type, "mailbox")) return mailbox_call(call, type, handle);
  if (is_built_in(type, "semaphore")) return semaphore_call(call, type, handle);
  if (is_built_in(type, "process")) return process_call(call, type, handle);
  return random_method(call, handle);
}

Value Body::semaphore_call(const ast::CallExpression& call, const ast::ClassType& type, Value handle) {
  const std::string_view name = call.getSubroutineName();
  Kind& kind = heap().kind_of(type);
  const Value keys = int_of(*call.arguments()[0]);
  b_.when(b_.extract(keys, 31, 1),
          [&] { report(b_, ReportKind::Fatal, "a semaphore is given a negative number of keys"); });
  if (name == "get") await_turn(heap(), b_, kind, handle, false, keys);
  const Value place = Heap::at(b_, count_column(heap(), kind), handle);
  const Value count = b_.load(place);
  const Value can =
      name == "try_get" ? b_.invert(b_.binary(Code::SignedLess, count, keys)) : b_.constant(1, 1);
  b_.store(place, b_.mux(can, b_.binary(name == "put" ? Code::Add : Code::Sub, count, keys), count));
  if (name == "get") b_.when(b_.invert(b_.any(keys)), [&] { add_to(b_, turns(heap(), b_), 1); });
  return b_.resize(can, 32);
}

/// A mailbox has a queue for each type of message. If some have no type, a further one has the types in
/// order.
Value Body::mailbox_call(const ast::CallExpression& call, const ast::ClassType& type, Value handle) {
  const std::string_view name = call.getSubroutineName();
  if (is_untyped(type)) heap().found().has_untyped_mailbox = true;
  Kind& kind = heap().kind_of(type);
  const auto count = [&] { return Heap::at(b_, count_column(heap(), kind), handle); };
  if (name == "num") return b_.load(count());

  const bool puts = name.ends_with("put");
  const ast::Expression& argument =
      is_untyped(type) ? call.arguments()[0]->unwrapImplicitConversions() : *call.arguments()[0];
  const ast::Type& given = *(puts ? argument : lvalue_of(argument)).type;
  const ast::Type& held = !is_untyped(type) ? std::get<0>(call.subroutine)->getArguments()[0]->getType()
                          : argument.kind == ExpressionKind::StringLiteral
                              ? design_.compilation().getStringType()
                              : given;
  const Type element = held.isNull() ? kHandle : design_.type_of(held);
  const bool is_object = held.isClass() || held.isNull();
  const VariableId column = heap().column(kind,
                                          fmt::format("${}{}_{}",
                                                      is_object           ? "object"
                                                      : held.isFloating() ? "real"
                                                                          : "",
                                                      index_of(element.kind), element.number),
                                          design_.tables().list_of(element));
  const auto queue = [&] { return Heap::at(b_, column, handle); };
  const auto types = [&] {
    return Heap::at(b_, heap().column(kind, "$types", design_.tables().list_of(kInt)), handle);
  };
  const bool has_types = heap().known().has_untyped_mailbox;
  const Value own_type = b_.constant(32, index_of(column));
  const Value message = !puts           ? Value::None
                        : held.isNull() ? nothing_of(b_, kHandle)
                                        : value_as(argument, held);

  // It is a `ref` argument, so it is chosen before any wait.
  const Target destination = puts ? Target() : target(lvalue_of(argument));
  const Value result = spill(b_.integer(0));
  const auto put = [&] {
    append_to(b_, queue(), message);
    if (has_types) append_to(b_, types(), own_type);
    add_to(b_, count(), 1);
    b_.store(result, b_.integer(1));
  };
  const auto take = [&] {
    const Value first = b_.integer(0);
    const Value taken = load(element_of(b_, queue(), first), held);
    Value fits = has_types ? b_.binary(Code::Eq, b_.load(element_of(b_, types(), first)), own_type)
                           : b_.constant(1, 1);
    if (is_object && is_untyped(type)) fits = b_.binary(Code::And, fits, fits_class(taken, held));
    b_.store(result, b_.mux(fits, b_.integer(1), b_.integer(-1)));
    if (has_types && !name.starts_with("try_"))
      b_.when(b_.invert(fits),
              [&] { report(b_, ReportKind::Fatal, "the mailbox's message is of another type"); });
    b_.when(fits, [&] {
      if (name.ends_with("get")) {
        b_.act(Code::Erase, {queue(), first});
        if (has_types) b_.act(Code::Erase, {types(), first});
        add_to(b_, count(), -1);
      }
      if (name == "peek") add_to(b_, turns(heap(), b_), 1);
      write(destination, output_value(argument, taken, held));
    });
  };
  const auto act = [&] { puts ? put() : take(); };
  if (name.starts_with("try_")) {
    b_.when(b_.binary(Code::SignedLess, b_.integer(0), available(heap(), b_, kind, handle, puts)), act);
  } else {
    await_turn(heap(), b_, kind, handle, puts, b_.integer(1));
    act();
  }
  return b_.load(result);
}

Value Body::process_call(const ast::CallExpression& call, const ast::ClassType& type, Value handle) {
  const std::string_view name = call.getSubroutineName();
  Kind& kind = heap().kind_of(type);
  if (name == "self") {
    position_among(heap().found().classes, &type);
    return own_process(heap(), b_, kind);
  }
  const Value self = b_.load(Heap::at(b_, heap().column(kind, "$self", kLong), handle));
  const Value is_own = b_.binary(Code::Eq, self, own_self(b_));
  const auto is_alive = [&] { return b_.add(Code::IsAlive, kBit, {self}); };
  const auto refuse_if = [&](Value condition, std::string_view what) {
    b_.when(condition,
            [&] { report(b_, ReportKind::Refusal, fmt::format("{}() {} is not supported", name, what)); });
  };
  if (name == "status") {
    const auto state = [&](ProcessState which) { return b_.integer(static_cast<int32_t>(which)); };
    const Value has_finished = b_.load(Heap::at(b_, heap().column(kind, "$has_finished", kBit), handle));
    const Value ended = b_.mux(has_finished, state(ProcessState::Finished), state(ProcessState::Killed));
    const Value living = b_.mux(is_own, state(ProcessState::Running), state(ProcessState::Waiting));
    heap().add_static_member(heap().global("$turns", kInt));
    b_.load(turns(heap(), b_));  // So that a `wait` on it wakes.
    return b_.mux(is_alive(), living, ended);
  }
  if (name == "kill" || name == "await") {
    refuse_if(b_.extract(self, 63, 1), "of an initialiser or of combinational logic");
    if (name == "kill") {
      b_.when(b_.load(Heap::at(b_, heap().column(kind, "$left_children", kBit), handle)), [&] {
        report(b_, ReportKind::Warning,
               "this process has finished, so kill() misses any children that it left");
      });
      return b_.act(Code::Kill, {self});
    }
    b_.when(is_own, [&] { report(b_, ReportKind::Fatal, "a process awaits itself"); });
    b_.loop([&](Value end) {
      b_.exit_if(b_.invert(is_alive()), end);
      b_.wait({b_.act(Code::Changes, {turns(heap(), b_)})});
    });
  } else if (name == "suspend" || name == "resume") {
    refuse_if(b_.constant(1, 1), "of a process");
  } else {
    refuse_if(b_.invert(is_own), "of another process");
    const Value state = name == "srandom"         ? int_of(*call.arguments()[0])
                        : name == "set_randstate" ? state_of_text(*call.arguments()[0])
                                                  : b_.add(Code::Reseed, kLong, {b_.integer(0)});
    b_.add(Code::Reseed, kLong, {state});
    if (name == "get_randstate") return format("%h", {state}, "u");
  }
  return Value::None;
}

}  // namespace verilane::lowering
