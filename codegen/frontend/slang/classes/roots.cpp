// The collector is code of the program, so it sees only static variables. It can run at a *safepoint*: where
// a process waits or allocates. Whatever holds handles across one is put where it can be seen:
//
// - A local that a forked child uses: in a *box*, an object of its own whose handle both then hold.
// - A local or a value of a process: in a static variable.
// - The same of a subroutine: in a *frame*, a row of a table that the call holds.
// - An argument: with the caller, for as long as the call lasts.
// - An argument of Spawn or of StoreLater: in a Map, with the time until which it is needed.
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

using Values = std::vector<Value>;

constexpr const char* kOwners = "$exposed.owners";  ///< Each frame's Self, or 0 while it is free.
constexpr const char* kSerials = "$exposed.serials";
constexpr const char* kNeeded = "$exposed.needed";

std::string frame_column(size_t number) { return fmt::format("$exposed.frames{}", number); }

bool is_local_holder(const Heap& heap, VariableId variable) {
  const Variable& local = heap.design().program()[variable];
  return local.lifetime == Lifetime::Automatic && heap.may_hold_handles(variable) &&
         !(local.type.is_bits() && local.is_four_state);
}

/// What a local or a value needs of the place that it moves to. Those that differ cannot share one, since in
/// four states a missing element is x wherever any may be.
struct Held {
  Type type;
  bool is_four_state = false;
  bool is_declared = false;
  bool operator==(const Held&) const = default;

  static Held of(const Variable& variable) {
    return {variable.type, variable.is_four_state, variable.type.is_aggregate() && !variable.is_hidden()};
  }
};

/// Whether it may be a step from a handle to a place in its object.
bool leads_to_place(Code code) {
  return is_place(code) || code == Code::Extract || code == Code::Extend || code == Code::Or;
}

/// The handles that lead to a place: those of the objects in which it lies, and its keys.
Values holders_of(const Heap& heap, const Routine& routine, Value value) {
  const Instruction& step = routine[value];
  if (step.type == kHandle && !is_place(step.code))
    return heap.may_hold_handles(routine, value) ? Values{value} : Values();
  if (!leads_to_place(step.code)) return {};
  std::span<const Value> operands = step.operands;
  if (is_place(step.code) && operands.size() > 1) {
    const Instruction& outer = routine[operands[0]];
    const bool has_key =
        outer.type.kind == Type::Kind::Map
            ? heap.may_hold_handles(routine, operands[0])
            : outer.code == Code::Variable && heap.is_column(static_cast<VariableId>(outer.n));
    if (!has_key) operands = operands.first(1);
  }
  Values all;
  for (const Value operand : operands)
    std::ranges::copy(holders_of(heap, routine, operand), std::back_inserter(all));
  return all;
}

void release_frame(Heap& heap, Builder& b, Value row) {
  const Value owner = element_of(b, b.variable(heap.find_global(kOwners)), row);
  b.store(owner, b.constant(64, 0));
  append_to(b, b.variable(heap.global("$exposed.free", b.tables().list_of(kInt))), row);
}

/// Rewrites a routine so that some of its locals lie in elements of Lists. A trigger on one is then on the
/// whole List, which the front end allows for.
struct Move {
  std::map<VariableId, std::function<Value(Builder&)>> places;
  std::set<VariableId> is_started;  ///< Those that need no first value.
  std::function<void(Rewriter&)> begin;
  std::function<Value(Rewriter&, const Instruction&, Value)> other;
  std::function<void(Rewriter&)> end;

  void run(Tables& tables, size_t index) const {
    Rewriter::rewrite(tables, index, [&](Rewriter& b, const Instruction& step, Value old) {
      const Routine& routine = b.routine();
      if (index_of(old) == 0) {
        begin(b);
        for (const auto& [local, place] : places) {
          const bool is_parameter =
              std::ranges::count(std::span(routine.locals).first(routine.parameters), local) != 0;
          if (is_started.contains(local)) continue;
          const Value where = place(b);
          b.store(where, is_parameter ? b.load(local) : nothing_of(b, b.type(where)));
        }
      }
      const Value made = lower(b, step, old);
      if (index_of(old) + 1 < b.old().code.size()) return made;
      if (places.contains(routine.result)) b.store(routine.result, b.load(places.at(routine.result)(b)));
      end(b);
      return made;
    });
  }

 private:
  Value lower(Rewriter& b, const Instruction& step, Value old) const {
    const auto named = static_cast<VariableId>(step.n);
    if (step.code == Code::Variable && places.contains(named)) return places.at(named)(b);
    if (step.code == Code::Changes && places.contains(root_of(b.old(), step.operands[0])))
      return b.act(Code::Changes, {b.variable(root_of(b.routine(), b.now(step.operands[0])))});
    return other(b, step, old);
  }
};

class Boxer {
 public:
  explicit Boxer(Heap& heap) : heap_(heap) {}

  /// The `given` parameters were References, and are now boxes of those types.
  void run(size_t index, const std::map<VariableId, Held>& given = {}) {
    const Routine& routine = program_.routines[index];
    if (given.empty() && std::ranges::count(routine.code, Code::Spawn, &Instruction::code) == 0) return;
    std::map<VariableId, Held> boxed = given;
    std::set<VariableId> declared;
    for (const Instruction& step : routine.code) {
      if (step.code == Code::Declare) declared.insert(static_cast<VariableId>(step.n));
      if (step.code != Code::Spawn) continue;
      for (const Value operand : step.operands)
        if (const Instruction& place = routine[operand];
            place.code == Code::Variable && is_local_holder(heap_, static_cast<VariableId>(place.n)))
          boxed.try_emplace(static_cast<VariableId>(place.n), Held::of(program_.variables[place.n]));
    }
    std::map<VariableId, VariableId> boxes;
    std::map<size_t, std::map<VariableId, Held>> children;
    const auto make_box = [&](Builder& b, VariableId local) {
      b.store(boxes.at(local), heap_.allocate(b, kind_for(boxed.at(local))));
    };
    Move move = {.begin =
                     [&](Rewriter& b) {
                       for (const auto& [local, type] : boxed) {
                         boxes[local] = given.contains(local) ? local : b.temporary(kHandle);
                         if (!given.contains(local) && !declared.contains(local)) make_box(b, local);
                       }
                     },
                 .other =
                     [&](Rewriter& b, const Instruction& step, Value) {
                       if (step.code == Code::Spawn) return spawn(b, step, boxes, boxed, children[step.n]);
                       if (step.code != Code::Declare || !boxed.contains(static_cast<VariableId>(step.n)))
                         return b.keep(step);
                       make_box(b, static_cast<VariableId>(step.n));
                       return Value::None;
                     },
                 .end = [](Rewriter&) {}};
    for (const auto& [local, type] : boxed) {
      if (given.contains(local) || declared.contains(local)) move.is_started.insert(local);
      move.places[local] = [&, own = local, held = type](Builder& b) {
        return Heap::at(b, heap_.column(kind_for(held), "value", held.type, held.is_four_state),
                        b.load(boxes.at(own)));
      };
    }
    move.run(heap_.design().tables(), index);
    for (const auto& [child, parameters] : children) run(child, parameters);
  }

 private:
  Heap::Kind& kind_for(const Held& held) {
    return heap_.kind_named(fmt::format("box{}_{}_{:d}{:d}", index_of(held.type.kind), held.type.number,
                                        held.is_four_state, held.is_declared));
  }

  /// The child also holds the objects in which its References lie.
  Value spawn(Rewriter& b, const Instruction& step, const std::map<VariableId, VariableId>& boxes,
              const std::map<VariableId, Held>& boxed, std::map<VariableId, Held>& given) {
    Values operands = b.operands_now(step);
    for (size_t i = 0; i < step.operands.size(); ++i) {
      const Instruction& old = b.old()[step.operands[i]];
      if (old.code == Code::Variable && boxes.contains(static_cast<VariableId>(old.n))) {
        operands[i] = b.load(boxes.at(static_cast<VariableId>(old.n)));
        const VariableId id = program_.routines[step.n].locals[i];
        given[id] = boxed.at(static_cast<VariableId>(old.n));
        Variable& parameter = program_.variables[index_of(id)];
        parameter = {"$t", parameter.scope, kHandle, ShapeId::None, Lifetime::Automatic};
      } else if (is_place(old.code)) {
        for (const Value holder : holders_of(heap_, b.routine(), operands[i])) {
          operands.push_back(holder);
          Routine& child = program_.routines[step.n];
          Builder(b.tables(), child).temporary(kHandle);
          std::rotate(child.locals.begin() + child.parameters++, child.locals.end() - 1, child.locals.end());
        }
      }
    }
    return b.like(step, std::move(operands));
  }

  Heap& heap_;
  Program& program_ = heap_.design().program();
};

/// What one routine holds across its safepoints.
class Lives {
 public:
  Lives(const Heap& heap, const Routine& routine, const std::vector<bool>& is_safepoint, bool is_spawned)
      : heap_(heap), routine_(routine), last_uses_(routine.code.size()) {
    std::vector<size_t> open;
    for (size_t at = 0; const Instruction& step : routine.code) {
      counts_.push_back(counts_.back() +
                        (suspends(step.code) || (step.code == Code::Call && is_safepoint[step.n]) ? 1 : 0));
      if (opens_region(step.code)) open.push_back(at);
      if (step.code == Code::End && routine.code[open.back()].code == Code::Loop) loops_[open.back()] = at;
      if (step.code == Code::End) open.pop_back();
      ++at;
    }
    if (counts_.back() == 0) return;
    find_uses();
    find_locals();
    for (uint32_t at = 0; at < routine.code.size(); ++at) {
      const Instruction& step = routine.code[at];
      if (is_place(step.code) || !heap.may_hold_handles(routine, Value{at}) ||
          (step.code == Code::Load && is_steady(root_of(routine, step.operands[0]))))
        continue;
      if (spans(at + 1, last_uses_[at])) values.insert(Value{at});
    }
    for (const VariableId parameter : std::span(routine.locals).first(is_spawned ? routine.parameters : 0))
      if (is_steady(parameter) && heap.may_hold_handles(parameter)) parameters.push_back(parameter);
  }

  std::set<VariableId> locals;
  std::set<VariableId> lent;  ///< Those that change in any way but by a Store of the whole.
  std::set<Value> values;
  std::vector<VariableId> parameters;  ///< Those that never change, but have no caller to hold them.

 private:
  /// Whether a safepoint may come between these two instructions, which both count.
  [[nodiscard]] bool spans(size_t first, size_t last) const {
    for (auto loop = loops_.lower_bound(first); loop != loops_.end() && loop->first <= last; ++loop)
      last = std::max(last, loop->second);
    return first <= last && counts_[last + 1] > counts_[first];
  }

  [[nodiscard]] bool is_steady(VariableId variable) const {
    return program_[variable].lifetime == Lifetime::Automatic && !written_.contains(variable) &&
           std::ranges::count(std::span(routine_.locals).first(routine_.parameters), variable) != 0;
  }

  /// A place is looked up when it is used, so its object must last until then.
  void find_uses() {
    for (size_t at = routine_.code.size(); at-- > 0;) {
      const Instruction& step = routine_.code[at];
      const bool is_derived = leads_to_place(step.code) || is_trigger(step.code);
      for (const Value operand : step.operands) {
        size_t& last = last_uses_[index_of(operand)];
        last = std::max(last, is_derived ? last_uses_[at] : at);
        if (!is_place(routine_[operand].code) || is_derived || step.code <= Code::NextKey) continue;
        written_.insert(root_of(routine_, operand));
        if (step.code != Code::Store || routine_[operand].code != Code::Variable)
          lent.insert(root_of(routine_, operand));
      }
    }
  }

  void find_locals() {
    std::map<VariableId, std::pair<size_t, size_t>> mentions;
    for (size_t at = 0; at < routine_.code.size(); ++at)
      if (const Instruction& step = routine_.code[at];
          step.code == Code::Variable || step.code == Code::Declare) {
        size_t& last = mentions.try_emplace(static_cast<VariableId>(step.n), at, at).first->second.second;
        last = std::max(last, last_uses_[at]);
      }
    for (size_t i = 0; i < routine_.locals.size(); ++i) {
      const VariableId local = routine_.locals[i];
      const Variable& variable = program_[local];
      if (!is_local_holder(heap_, local) || !mentions.contains(local) || is_steady(local)) continue;
      auto [first, last] = mentions.at(local);
      if (variable.name != "$t" && routine_.code[first].code != Code::Declare)
        for (const auto& [start, end] : loops_)
          if (start < first && end > first) first = start;
      if (spans(i < routine_.parameters ? 0 : first,
                local == routine_.result ? routine_.code.size() - 1 : last))
        locals.insert(local);
    }
  }

  const Heap& heap_;
  const Program& program_ = heap_.design().program();
  const Routine& routine_;
  std::vector<size_t> counts_ = {0};  ///< Of the safepoints before each instruction.
  std::map<size_t, size_t> loops_;    ///< Each one's End.
  std::vector<size_t> last_uses_;
  std::set<VariableId> written_;
};

class Exposer {
 public:
  explicit Exposer(Heap& heap) : heap_(heap) {}

  void run() {
    for (const Routine& routine : program_.routines)
      for (const Instruction& step : routine.code) {
        if (step.code == Code::Spawn) spawned_.insert(step.n);
        unwinds_ |= step.code == Code::Disable;
      }
    for (size_t i = 0, count = program_.routines.size(); i < count; ++i)
      if (!spawned_.contains(i)) Boxer(heap_).run(i);
    find_safepoints();
    for (size_t i = 0; i < is_safepoint_.size(); ++i) expose(i);
    if (enter_ != RoutineId::None)
      heap_.fill(enter_, {}, [&](Builder& b, const Values&) { return enter(b); });
  }

 private:
  void find_safepoints() {
    is_safepoint_.resize(program_.routines.size());
    std::vector<std::vector<size_t>> callers(program_.routines.size());
    std::vector<size_t> found;
    for (const Heap::Kind& kind : heap_.kinds())
      if (kind.allocate != RoutineId::None) found.push_back(index_of(kind.allocate));
    for (size_t i = 0; i < callers.size(); ++i)
      for (const Instruction& step : program_.routines[i].code) {
        if (suspends(step.code)) found.push_back(i);
        if (step.code == Code::Call) callers[step.n].push_back(i);
      }
    while (!found.empty()) {
      const size_t routine = found.back();
      found.pop_back();
      if (!is_safepoint_[routine])
        found.insert(found.end(), callers[routine].begin(), callers[routine].end());
      is_safepoint_[routine] = true;
    }
  }

  [[nodiscard]] bool defers_handles(const Routine& routine, const Instruction& step, Value operand) const {
    if (is_place(routine[operand].code)) return !holders_of(heap_, routine, operand).empty();
    return heap_.may_hold_handles(routine, operand) &&
           (step.code == Code::Spawn || heap_.may_hold_handles(routine, step.operands[0]));
  }

  [[nodiscard]] bool defers_handles(const Routine& routine, const Instruction& step) const {
    return (step.code == Code::Spawn || step.code == Code::StoreLater) &&
           std::ranges::any_of(step.operands,
                               [&](Value operand) { return defers_handles(routine, step, operand); });
  }

  [[nodiscard]] bool may_be_unwound(const Instruction& step) const {
    return unwinds_ && step.code == Code::Block && step.n >= 0;
  }

  void expose(size_t index) {
    const Routine& routine = program_.routines[index];
    const Lives lives(heap_, routine, is_safepoint_, spawned_.contains(index));
    const bool holds_any = !lives.locals.empty() || !lives.values.empty() || !lives.parameters.empty();
    if (!holds_any && std::ranges::none_of(routine.code, [&](const Instruction& step) {
          return defers_handles(routine, step) || may_be_unwound(step);
        }))
      return;
    const bool has_frame = holds_any && routine.kind == Routine::Kind::Subroutine;
    Value row = Value::None;
    taken_.clear();
    const auto home_for = [&](const Held& held) -> std::function<Value(Builder&)> {
      const VariableId home =
          has_frame ? column_for(held) : heap_.global(fmt::format("$held{}", held_++), held.type);
      program_.variables[index_of(home)].is_four_state = held.is_four_state;
      return [&row, home, has_frame](Builder& b) {
        return has_frame ? element_of(b, b.variable(home), row) : b.variable(home);
      };
    };
    Move move;
    // A local is faster to load than a frame, so one that only this call stores to stays, and is copied
    // there.
    decltype(move.places) copies;
    for (const VariableId local : lives.locals) {
      const bool stays = has_frame && program_[local].type == kHandle && !lives.lent.contains(local);
      (stays ? copies : move.places)[local] = home_for(Held::of(program_[local]));
    }
    for (const VariableId parameter : lives.parameters)
      copies[parameter] = home_for(Held::of(program_[parameter]));
    const auto copy = [&](Builder& b, VariableId local) {
      const Value home = copies.contains(local) ? copies.at(local)(b) : Value::None;
      if (home != Value::None) b.store(home, b.load(local));
    };
    move.begin = [&](Rewriter& b) {
      if (!has_frame) return;
      if (enter_ == RoutineId::None)
        enter_ = b.tables().add(Routine{.scope = ScopeId{0}, .location = b.location()});
      heap_.global(kOwners, b.tables().list_of(kLong));
      row = b.add(Code::Call, kInt, {}, index_of(enter_));
      for (uint32_t i = 0; i < b.routine().parameters; ++i) copy(b, b.routine().locals[i]);
    };
    move.end = [&](Rewriter& b) {
      if (has_frame) release_frame(heap_, b, row);
    };
    Values serials;  // For each open If, Block and Loop.
    move.other = [&](Rewriter& b, const Instruction& step, Value old) {
      if (const auto local = static_cast<VariableId>(step.n);
          step.code == Code::Declare && move.places.contains(local)) {
        const Value home = move.places.at(local)(b);
        b.store(home, nothing_of(b, b.type(home)));
        return Value::None;
      }
      if (defers_handles(b.old(), step)) keep_until_due(b, step);
      if (opens_region(step.code))
        serials.push_back(may_be_unwound(step) ? b.load(heap_.global("$serial", kLong)) : Value::None);
      const Value made = b.keep(step);
      if (step.code == Code::Store) copy(b, root_of(b.old(), step.operands[0]));
      if (lives.values.contains(old)) b.store(home_for({step.type})(b), made);
      if (step.code != Code::End) return made;
      if (serials.back() != Value::None) release_unwound(b, serials.back());
      serials.pop_back();
      return made;
    };
    move.run(heap_.design().tables(), index);
  }

  /// One that this routine does not use yet. All routines share the table.
  VariableId column_for(const Held& held) {
    const Type list = heap_.design().tables().list_of(held.type);
    for (size_t number = 0;; ++number) {
      if (number == columns_.size()) columns_.emplace_back(heap_.global(frame_column(number), list), held);
      if (columns_[number].second == held && taken_.insert(number).second) return columns_[number].first;
    }
  }

  Value serials(Builder& b) { return b.variable(heap_.global(kSerials, b.tables().list_of(kLong))); }

  Value enter(Builder& b) {
    const Value free = b.variable(heap_.global("$exposed.free", b.tables().list_of(kInt)));
    const Value owners = b.variable(heap_.find_global(kOwners));
    b.when(b.invert(b.any(size_of(b, free))), [&] {
      heap_.call(b, "add_frames", {}, {}, [&](Builder& inner, const Values&) {
        add_frames(inner);
        return Value::None;
      });
    });
    const Value row = take_last(b, free);
    b.store(element_of(b, owners, row), b.add(Code::Self, kLong));
    if (unwinds_) {
      const Value serial = b.variable(heap_.global("$serial", kLong));
      b.store(element_of(b, serials(b), row), b.load(serial));
      add_to(b, serial, 1);
    }
    return row;
  }

  /// It first takes back those of the processes that were ended from outside.
  void add_frames(Builder& b) {
    const Value free = b.variable(heap_.find_global("$exposed.free"));
    const Value owners = b.variable(heap_.find_global(kOwners));
    for_each_element(b, owners, [&](Value owner, Value row) {
      b.when(b.invert(b.add(Code::IsAlive, kBit, {b.load(owner)})), [&] { release_frame(heap_, b, row); });
    });
    b.loop([&](Value end) {
      const Value size = size_of(b, owners);
      const Value spare = size_of(b, free);
      b.exit_if(b.binary(Code::Less, size, b.binary(Code::Add, spare, spare)), end);
      append_to(b, free, size);
      append_to(b, owners, b.constant(64, 0));
    });
    const Value size = size_of(b, owners);
    for (const auto& [column, held] : columns_) b.act(Code::Resize, {b.variable(column), size});
    if (unwinds_) b.act(Code::Resize, {serials(b), size});
  }

  /// A Disable may have ended calls that were made since then.
  void release_unwound(Builder& b, Value serial) {
    const VariableId owners = heap_.global(kOwners, b.tables().list_of(kLong));
    heap_.call(b, "release_unwound", {serial}, {}, [&](Builder& inner, const Values& given) {
      const Value self = inner.add(Code::Self, kLong);
      for_each_element(inner, inner.variable(owners), [&](Value owner, Value row) {
        const Value is_older =
            inner.binary(Code::Less, inner.load(element_of(inner, serials(inner), row)), given[0]);
        const Value is_own = inner.binary(Code::Eq, inner.load(owner), self);
        inner.when(inner.binary(Code::And, is_own, inner.invert(is_older)),
                   [&] { release_frame(heap_, inner, row); });
      });
      return Value::None;
    });
  }

  void keep_until_due(Rewriter& b, const Instruction& step) {
    const Values operands = b.operands_now(step);
    Value due = b.add(Code::Now, kLong);
    if (step.code == Code::StoreLater && operands.size() > 2) due = b.binary(Code::Add, due, operands[2]);
    const auto keep = [&](Value handle) {
      heap_.call(
          b, "keep", {b.unary(Code::Known, handle), due}, {}, [&](Builder& inner, const Values& given) {
            const Type map = inner.tables().aggregate(Type::Kind::Map, {{kHandle, kLong}});
            const Value until = element_of(inner, inner.variable(heap_.global(kNeeded, map)), given[0]);
            inner.when(inner.invert(inner.binary(Code::Less, given[1], inner.load(until))),
                       [&] { inner.store(until, given[1]); });
            return Value::None;
          });
    };
    for (size_t i = 0; i < operands.size(); ++i) {
      const Value operand = operands[i];
      if (!defers_handles(b.old(), step, step.operands[i])) continue;
      if (is_place(b.routine()[operand].code) || b.type(operand) == kHandle) {
        std::ranges::for_each(holders_of(heap_, b.routine(), operand), keep);
      } else {
        const VariableId copy = b.temporary(b.type(operand));
        b.store(copy, operand);
        for_each_handle(b, b.variable(copy), keep);
      }
    }
  }

  Heap& heap_;
  Program& program_ = heap_.design().program();
  std::set<size_t> spawned_;
  bool unwinds_ = false;
  std::vector<bool> is_safepoint_;  ///< Of each routine: whether a call of it is one.
  std::vector<std::pair<VariableId, Held>> columns_;
  std::set<size_t> taken_;
  size_t held_ = 0;
  RoutineId enter_ = RoutineId::None;
};

}  // namespace

void expose_roots(Heap& heap) {
  if (std::ranges::any_of(heap.kinds(),
                          [](const Heap::Kind& kind) { return kind.allocate != RoutineId::None; }))
    Exposer(heap).run();
}

void for_each_exposed_root(Heap& heap, Builder& b, const std::function<void(Value)>& visit) {
  if (const VariableId owners = heap.find_global(kOwners); owners != VariableId::None)
    for_each_element(b, b.variable(owners), [&](Value owner, Value row) {
      const Value self = b.load(owner);
      b.when(b.binary(Code::And, b.any(self), b.add(Code::IsAlive, kBit, {self})), [&] {
        for (size_t i = 0; heap.find_global(frame_column(i)) != VariableId::None; ++i)
          for_each_handle(b, element_of(b, b.variable(heap.find_global(frame_column(i))), row), visit);
      });
    });
  const VariableId needed = heap.find_global(kNeeded);
  if (needed == VariableId::None) return;
  const Value now = b.add(Code::Now, kLong);
  for_each_element(b, b.variable(needed), [&](Value until, Value handle) {
    b.when(
        b.binary(Code::Less, b.load(until), now),
        [&] {
          b.act(Code::Erase, {b.variable(needed), handle});
        },
        [&] { visit(handle); });
  });
}

}  // namespace verilane::lowering
