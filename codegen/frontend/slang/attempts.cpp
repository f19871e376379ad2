// Runs the attempts of a concurrent assertion. Those that are in one state of its automaton share a bit or,
// if each has an action to run, a count. Only those that also differ in their local variables lie in a queue.
//
// The standard judges them once the time step's nonblocking stores are done. Their sampled values are the
// same before, so they move at the clock's edge. A second process, the *referee*, waits for the rest, and
// only when there is an outcome or `disable iff` may hold.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/properties.h"

namespace verilane::lowering {

using temporal::Step;
using temporal::Valuation;

class Attempts {
 public:
  Attempts(Body& home, const ast::ConcurrentAssertionStatement& statement, Property& property,
           const ast::TimingControl& clock)
      : home_(home), design_(home.design_), statement_(statement), property_(property), clock_(clock) {
    std::optional<std::vector<temporal::State>> states =
        build_automaton(property.terms, property.whole, counts_passes_);
    if (!states) refuse_assertion(design_, "a property whose attempts can be in so many states");
    states_ = std::move(*states);
    for (const ast::LocalAssertionVarSymbol* local : property.locals)
      local_bits_ += design_.width_of(local->getType());
    if (!is_cover_ && std::ranges::any_of(states_, can_pass_untried, &temporal::State::step))
      antecedent_ = design_.marks().add(
          {.kind = Point::Kind::Antecedent,
           .name = std::string(label_of(statement).empty() ? "assert" : label_of(statement))},
          statement.sourceRange.start());
    add_variables();
    add_action();
  }

  void lower() {
    const bool runs_once = !home_.is_assertion_ && home_.routine_.kind == Routine::Kind::Initial;
    if (home_.is_assertion_) {
      home_.await(clock_);
      tick(home_, true, [&] { return home_.b_.constant(1, 1); });
    } else {
      // It is added first, and so runs before the process in which an attempt begins.
      const VariableId is_due = runs_once ? add("$due", kBit) : VariableId::None;
      Body own(design_, Routine::Kind::Always, *home_.scope_);
      own.await(clock_);
      tick(own, true, [&] {
        if (!runs_once) return Value::None;
        const Value begins = own.b_.load(is_due);
        set(own, is_due, own.b_.constant(1, 0));
        return begins;
      });
      own.finish();
      if (runs_once) {
        home_.b_.store(is_due, home_.b_.constant(1, 1));
      } else {
        tick(home_, false, [&] { return home_.b_.constant(1, 1); });
      }
    }
    if (has_referee_) add_referee();
    if (design_.is_sim() && !is_cover_ && std::ranges::any_of(states_, &temporal::State::fails_at_end))
      add_ending();
  }

 private:
  /// Some attempts in one state, and their valuations as far as those have been worked out.
  struct Group {
    const temporal::State* state = nullptr;
    Value count = Value::None;
    std::map<Valuation, Value> valuations;
  };
  /// What one body needs for a tick.
  struct Tick {
    Body& body;
    Builder& b;
    std::vector<Value> atoms;  ///< None for those that use local variables.
    VariableId failed = VariableId::None;
    VariableId passed = VariableId::None;
    VariableId has_tried = VariableId::None;
  };

  static bool can_pass_untried(const Step& step) {
    return (step.kind == Step::Kind::Pass && !step.has_tried) ||
           std::ranges::any_of(step.answers, can_pass_untried);
  }

  VariableId add(std::string_view name, Type type) { return design_.add_hidden(name, *home_.scope_, type); }
  [[nodiscard]] Type count_type() const { return design_.is_sim() ? kInt : kBit; }
  /// Hardware takes no blocking stores from two processes.
  void set(Body& body, VariableId variable, Value value) const {
    body.b_.act(design_.is_sim() ? Code::Store : Code::StoreLater, {body.b_.variable(variable), value});
  }

  void add_variables() {
    uint32_t most_kept = 0;
    bool needs_queue = false;
    for (const temporal::State& state : states_) {
      most_kept = std::max(most_kept, state.kept);
      needs_queue = needs_queue || (state.is_shared && !property_.items.empty());
    }
    if (has_referee_) {
      failed_ = add("$failed", kInt);
      passed_ = add("$passed", kInt);
      call_ = add("$call", kBit);
      if (design_.assertion_modes(*home_.scope_) != VariableId::None)
        kills_seen_ = add("$kills", Type::bits(kKillBits));
    }
    if (needs_queue && !design_.is_sim())
      refuse_assertion(design_,
                       "under a stimulus, a local variable in a property that waits for a varying time");
    if (needs_queue) {
      queue_ = add("$attempts", design_.tables().list_of(Type::bits(32 + most_kept * local_bits_)));
      return;
    }
    for (const temporal::State& state : states_ | std::views::drop(1)) {
      counts_.push_back(add("$attempts", state.is_shared ? count_type() : kBit));
      kept_.push_back(state.kept * local_bits_ == 0 ? VariableId::None
                                                    : add("$locals", Type::bits(state.kept * local_bits_)));
    }
  }

  /// A subroutine that is told whether an attempt held.
  void add_action() {
    Body action(design_, Routine::Kind::Subroutine, *home_.scope_);
    action.clock_ = &clock_;
    const VariableId holds = action.b_.temporary(kBit);
    action.routine_.parameters = 1;
    action.judge(statement_.assertionKind, action.b_.load(holds), statement_, statement_.ifTrue,
                 statement_.ifFalse);
    action_waits_ = design_.reaches(action.routine_.code, Code::Wait, Code::Join);
    action_ = action.finish();
  }

  Value kills(Builder& b) const { return b.load(kills_in(b, design_.assertion_modes(*home_.scope_))); }

  Value is_disabled(Body& body) const {
    const Scoped clocked(body.clock_, &clock_);
    Builder& b = body.b_;
    Value is_killed = body.assertion_mode(AssertionMode::Killed);
    if (kills_seen_ != VariableId::None)
      is_killed = b.binary(Code::Or, is_killed, b.invert(b.binary(Code::Eq, kills(b), b.load(kills_seen_))));
    if (property_.disabled == nullptr) return is_killed;
    const Value is_given = body.known(body.truth(*property_.disabled));
    return b.constant_of(is_killed) != nullptr ? is_given : b.binary(Code::Or, is_given, is_killed);
  }

  Value evaluate(Body& body, const Property::Atom& atom) const {
    Value holds = body.sampled(*atom.expression);
    if (atom.subject != nullptr) {
      const ast::Type& type = *atom.subject->type;
      Value subject = body.sampled(*atom.subject);
      if (type.isIntegral() && atom.expression->type->isIntegral()) {
        const uint32_t width = std::max(body.b_.width(subject), body.b_.width(holds));
        for (Value* side : {&subject, &holds})
          *side = body.b_.resize(*side, width, type.isSigned() && atom.expression->type->isSigned());
      }
      holds = body.same(subject, holds, type);
    }
    if (atom.subject == nullptr) holds = body.truth(holds, *atom.expression->type);
    return body.known(atom.is_negated ? body.b_.invert(holds) : holds);
  }

  /// Puts one valuation in the variables that stand for the local ones.
  void enter(Tick& tick, Group& group, Valuation valuation) {
    const Value all = valuation == temporal::kUnassigned ? Value::None : value_of(tick, group, valuation);
    for (uint32_t offset = 0; const ast::LocalAssertionVarSymbol* local : property_.locals) {
      const uint32_t width = design_.width_of(local->getType());
      tick.b.store(tick.body.locals_.at(local), all == Value::None ? tick.body.default_of(local->getType())
                                                                   : tick.b.extract(all, offset, width));
      offset += width;
    }
  }

  Value value_of(Tick& tick, Group& group, Valuation valuation) {
    if (const auto found = group.valuations.find(valuation); found != group.valuations.end())
      return found->second;
    if (valuation < group.state->kept) return Value::None;  // The property has only items that print.
    const auto [from, items] = group.state->derived[valuation - group.state->kept];
    enter(tick, group, from);
    const Scoped sampling(tick.body.samples_, true);
    for (const ast::LocalAssertionVarSymbol* local : property_.items[items].initialised)
      if (const ast::Expression* first = local->getInitializer())
        tick.b.store(tick.body.locals_.at(local), tick.body.value_as(*first, local->getType()));
    for (const ast::Expression* item : property_.items[items].expressions) tick.body.value(*item);
    std::vector<Value> parts;
    for (const ast::LocalAssertionVarSymbol* local : property_.locals)
      parts.push_back(tick.b.load(tick.body.locals_.at(local)));
    return group.valuations[valuation] = parts.empty() ? Value::None : tick.b.concat(std::move(parts));
  }

  static void increase(Builder& b, VariableId variable, Value count) {
    const Value before = b.load(variable);
    b.store(variable,
            b.binary(b.width(before) == 1 ? Code::Or : Code::Add, before, b.resize(count, b.width(before))));
  }

  void go(Tick& tick, Group& group, const Step& step) {
    Builder& b = tick.b;
    std::vector<Value> kept;
    for (const Valuation valuation : local_bits_ == 0 ? std::vector<Valuation>() : step.valuations)
      kept.push_back(value_of(tick, group, valuation));
    if (queue_ != VariableId::None) {
      kept.insert(kept.begin(), b.constant(32, step.number));
      const uint32_t width = b.program()[b.program()[queue_].type].parts[0].number;
      return tick.body.append(b.variable(queue_), b.resize(b.concat(std::move(kept)), width));
    }
    if (!kept.empty()) set(tick.body, kept_[step.number - 1], b.concat(std::move(kept)));
    if (b.program()[counts_[step.number - 1]].type == kBit)
      return set(tick.body, counts_[step.number - 1], b.constant(1, 1));
    increase(b, counts_[step.number - 1], group.count);
  }

  void take(Tick& tick, Group group, const Step& step) {
    Builder& b = tick.b;
    if (step.kind == Step::Kind::Ask) {
      Value holds = tick.atoms[step.number];
      if (holds == Value::None) {
        enter(tick, group, step.valuations[0]);
        holds = evaluate(tick.body, property_.atoms[step.number]);
      }
      return b.when(
          holds, [&] { take(tick, group, step.answers[1]); }, [&] { take(tick, group, step.answers[0]); });
    }
    if (step.has_tried && antecedent_) b.store(tick.has_tried, b.constant(1, 1));
    for (const Valuation valuation : step.made) value_of(tick, group, valuation);
    for (uint32_t i = 0; i < step.tallies; ++i) increase(b, tick.passed, group.count);
    if (step.kind == Step::Kind::Go) return go(tick, group, step);
    if (step.kind == Step::Kind::Fail && !is_cover_) increase(b, tick.failed, group.count);
    if (step.kind == Step::Kind::Fail || !counts_passes_ || (step.is_vacuous && is_cover_)) return;
    const Value is_silent =
        step.is_vacuous ? tick.body.assertion_mode(AssertionMode::NoVacuous) : b.constant(1, 0);
    b.when(b.invert(is_silent), [&] { increase(b, tick.passed, group.count); });
  }

  Group group_of(Builder& b, size_t state, Value count, Value kept, uint32_t offset) const {
    Group group = {&states_[state], count};
    for (uint32_t i = 0; i < states_[state].kept && local_bits_ != 0; ++i)
      group.valuations[i] = b.extract(kept, offset + i * local_bits_, local_bits_);
    return group;
  }

  /// Empties the states, and gives what moves on those that were in them.
  std::function<void()> take_out(Tick& tick) {
    Builder& b = tick.b;
    if (queue_ != VariableId::None) {
      const Value before = tick.body.spill(b.load(queue_));
      clear(tick.body);
      return [&, before] {
        tick.body.count_up(b.add(Code::Size, kInt, {before}), [&](Value i) {
          const Value attempt =
              b.load(b.add(Code::Element, b.program()[b.type(before)].parts[0], {before, i}));
          const Value own = tick.body.known(b.extract(attempt, 0, 32));
          for (size_t state = 1; state < states_.size(); ++state)
            b.when(b.binary(Code::Eq, own, b.constant(32, state)), [&] {
              take(tick, group_of(b, state, b.constant(1, 1), attempt, 32), states_[state].step);
            });
        });
      };
    }
    std::vector<Group> groups;
    for (size_t i = 0; i < counts_.size(); ++i) {
      const Value count = b.load(counts_[i]);
      groups.push_back(
          group_of(b, i + 1, count, kept_[i] == VariableId::None ? Value::None : b.load(kept_[i]), 0));
    }
    clear(tick.body);
    return [&, groups] {
      for (const Group& group : groups | std::views::reverse)
        b.when(b.any(group.count), [&] { take(tick, group, group.state->step); });
    };
  }

  void clear(Body& body) const {
    Builder& b = body.b_;
    if (queue_ != VariableId::None) b.store(queue_, b.add(Code::Default, b.program()[queue_].type));
    for (const VariableId count : counts_) set(body, count, b.constant(b.program()[count].type.number, 0));
  }

  /// `begins` gives one bit, which says whether an attempt does, or None if none can.
  void tick(Body& body, bool moves_all, const std::function<Value()>& begins) {
    Builder& b = body.b_;
    const Scoped clocked(body.clock_, &clock_);
    Tick tick = {body, b, {}, b.temporary(count_type()), b.temporary(count_type())};
    for (const VariableId count : {tick.failed, tick.passed})
      b.store(count, b.constant(count_type().number, 0));
    if (antecedent_) b.store(tick.has_tried = b.temporary(kBit), b.constant(1, 0));
    for (const ast::LocalAssertionVarSymbol* local : property_.locals)
      body.add_local(*local, Lifetime::Automatic);
    for (const Property::Atom& atom : property_.atoms)
      tick.atoms.push_back(atom.uses_locals ? Value::None : evaluate(body, atom));
    const Value disabled = is_disabled(body);
    const std::function<void()> move_on = moves_all ? take_out(tick) : [] {};
    const Value is_new = begins();
    const auto advance = [&] {
      move_on();
      if (is_new != Value::None)
        b.when(b.binary(Code::And, is_new, b.invert(body.assertion_mode(AssertionMode::Off))), [&] {
          take(tick, {states_.data(), b.constant(1, 1)}, states_[0].step);
        });
      if (antecedent_)
        Marks::put(b, *antecedent_, {b.binary(Code::And, b.load(tick.has_tried), b.invert(disabled))});
    };
    if (!has_referee_) {
      b.when(b.invert(disabled), advance);
      return act(body, b.load(tick.failed), b.load(tick.passed));
    }
    advance();
    const Value failed = b.load(tick.failed);
    const Value passed = b.load(tick.passed);
    b.when(b.binary(Code::Or, disabled, b.any(b.binary(Code::Or, failed, passed))), [&] {
      increase(b, failed_, failed);
      increase(b, passed_, passed);
      b.store(call_, b.invert(b.load(call_)));
    });
  }

  void act(Body& body, Value failed, Value passed) const {
    Builder& b = body.b_;
    if (b.width(failed) == 1)
      return b.when(b.binary(Code::Or, failed, passed),
                    [&] { b.act(Code::Call, {b.invert(failed)}, index_of(action_)); });
    body.count_up(b.binary(Code::Add, failed, passed), [&](Value i) {
      const Value holds = b.binary(Code::Less, i, passed);
      b.act(action_waits_ ? Code::Spawn : Code::Call, {holds}, index_of(action_), action_waits_ ? 1 : 0);
    });
  }

  void add_referee() {
    Body referee(design_, Routine::Kind::Always, *home_.scope_);
    Builder& b = referee.b_;
    is_disabled(referee);
    std::set<Extent> triggers = referee.reads_since(0);
    referee.routine_.code.clear();
    triggers.insert({call_, 0, 1});
    referee.await_change(triggers);
    b.act(Code::AwaitObserved);
    const Value failed = b.load(failed_);
    const Value passed = b.load(passed_);
    for (const VariableId count : {failed_, passed_}) b.store(count, b.integer(0));
    const Value is_void = is_disabled(referee);
    if (kills_seen_ != VariableId::None) b.store(kills_seen_, kills(b));
    b.when(
        is_void, [&] { clear(referee); }, [&] { act(referee, failed, passed); });
    referee.finish();
  }

  /// Attempts that still owe something fail when time ends.
  void add_ending() {
    Body ending(design_, Routine::Kind::Final, *home_.scope_);
    Builder& b = ending.b_;
    const VariableId failed = b.temporary(kInt);
    b.store(failed, b.integer(0));
    for (size_t state = 1; state < states_.size(); ++state) {
      if (!states_[state].fails_at_end) continue;
      if (queue_ == VariableId::None) {
        increase(b, failed, b.load(counts_[state - 1]));
        continue;
      }
      const Value queue = b.variable(queue_);
      ending.count_up(b.add(Code::Size, kInt, {queue}), [&](Value i) {
        const Value attempt = b.load(b.add(Code::Element, b.program()[b.type(queue)].parts[0], {queue, i}));
        const Value own = ending.known(b.extract(attempt, 0, 32));
        increase(b, failed, b.binary(Code::Eq, own, b.constant(32, state)));
      });
    }
    ending.count_up(b.load(failed), [&](Value) {
      if (action_waits_)
        return ending.judge(statement_.assertionKind, b.constant(1, 0), statement_, nullptr, nullptr);
      b.act(Code::Call, {b.constant(1, 0)}, index_of(action_));
    });
    ending.finish();
  }

  Body& home_;
  Design& design_;
  const ast::ConcurrentAssertionStatement& statement_;
  const Property& property_;
  const ast::TimingControl& clock_;
  const bool is_cover_ = statement_.assertionKind == ast::AssertionKind::CoverProperty ||
                         statement_.assertionKind == ast::AssertionKind::CoverSequence;
  const bool has_pass_action_ =
      statement_.ifTrue != nullptr && statement_.ifTrue->kind != StatementKind::Empty;
  const bool counts_passes_ = is_cover_ || has_pass_action_;
  const bool has_referee_ = design_.is_sim() && (property_.disabled != nullptr || has_pass_action_ ||
                                                 statement_.ifFalse != nullptr ||
                                                 design_.assertion_modes(*home_.scope_) != VariableId::None);
  std::vector<temporal::State> states_;
  uint32_t local_bits_ = 0;
  std::vector<VariableId> counts_;  ///< For each state but the first.
  std::vector<VariableId> kept_;
  VariableId queue_ =
      VariableId::None;  ///< In place of those: each attempt's state, and its valuations above.
  VariableId failed_ = VariableId::None;
  VariableId passed_ = VariableId::None;
  VariableId call_ = VariableId::None;  ///< It changes to wake the referee.
  VariableId kills_seen_ = VariableId::None;
  RoutineId action_ = RoutineId::None;
  std::optional<int64_t> antecedent_;  ///< The mark of a property that can hold with nothing tried.
  bool action_waits_ = false;
};

void Body::check_property(const ast::ConcurrentAssertionStatement& statement) {
  if (statement.assertionKind == ast::AssertionKind::Expect) refuse_assertion(design_, "`expect`");
  const ast::TimingControl* around = inferred_clock();
  Property property = read_property(design_, statement, around);
  if (property.disabled == nullptr) property.disabled = design_.compilation().getDefaultDisable(*scope_);
  const bool runs_once = !is_assertion_ && routine_.kind == Routine::Kind::Initial;
  if (!is_assertion_ && !runs_once && property.clock != nullptr &&
      (around == nullptr || !around->isEquivalentTo(*property.clock)))
    refuse_assertion(design_, "an assertion in a process that has another clock");
  if (runs_once && !loops_.empty())
    refuse_assertion(design_, "a concurrent assertion in a loop of an initial block");

  const Scoped clocked(clock_, property.clock != nullptr ? property.clock : clock_);
  const ast::TimingControl* clock =
      property.clock != nullptr && runs_once ? property.clock : inferred_clock();
  const ast::Expression* plain = property.as_boolean();
  if (clock == nullptr && plain == nullptr) design_.fail("verilog-error", "this assertion has no clock");
  // In a process, a plain expression may use that process's own variables.
  const bool needs_referee =
      plain != nullptr && property.disabled != nullptr && loops_.empty() && !traits_of(*plain).is_local;
  if (clock != nullptr &&
      (plain == nullptr || runs_once || (design_.is_sim() && (is_assertion_ || needs_referee)))) {
    if (!is_assertion_ && !loops_.empty()) refuse_assertion(design_, "a sequence or implication in a loop");
    return Attempts(*this, statement, property, *clock).lower();
  }
  if (is_assertion_ && clock != nullptr) await(*clock);
  const auto test = [&] {
    const Value holds = clock != nullptr ? truth(sampled(*plain), *plain->type) : truth(*plain);
    check(statement.assertionKind, holds, statement, statement.ifTrue, statement.ifFalse);
  };
  if (property.disabled == nullptr) return test();
  b_.when(b_.invert(known(truth(*property.disabled))), test);
}

}  // namespace verilane::lowering
