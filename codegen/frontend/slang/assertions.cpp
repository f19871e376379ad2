// Assertions of one moment, the tasks that switch assertions, and the functions that look back at earlier
// clock edges.
#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
std::string_view label_of(const ast::Statement& statement) {
  return statement.syntax != nullptr && statement.syntax->label != nullptr
             ? statement.syntax->label->name.valueText()
             : "";
}

void Body::judge(ast::AssertionKind kind, Value holds, const ast::Statement& statement,
                 const ast::Statement* if_true, const ast::Statement* if_false) {
  CheckKind lowered = CheckKind::Cover;
  if (kind == ast::AssertionKind::Assert)
    lowered = if_false != nullptr ? CheckKind::HandledAssert : CheckKind::Assert;
  if (kind == ast::AssertionKind::Assume)
    lowered = if_false != nullptr ? CheckKind::HandledAssume : CheckKind::Assume;
  std::string label(label_of(statement));
  if (lowered == CheckKind::Cover && label.empty())
    if (const uint32_t earlier = design_.marks().ordinal("cover", statement.sourceRange.start(), true))
      label = fmt::format("cover{}", earlier + 1);
  const auto action = [this](const ast::Statement* given) {
    return [this, given] {
      const Scoped unmarked(marks_lines_, false);
      if (given != nullptr) this->statement(*given);
    };
  };
  const auto test = [&] {
    b_.act(Code::Check, {holds}, static_cast<int64_t>(lowered), design_.tables().text(label));
    if (if_false != nullptr || (if_true != nullptr && if_true->kind != StatementKind::Empty))
      b_.when(holds, action(if_true), action(if_false));
  };
  if (design_.assertion_modes(*scope_) == VariableId::None) return test();
  const Value is_pass_silent = assertion_mode(AssertionMode::NoPass);
  b_.when(b_.invert(b_.mux(known(holds), is_pass_silent, assertion_mode(AssertionMode::NoFail))), test);
}

void Body::check(ast::AssertionKind kind, Value holds, const ast::Statement& statement,
                 const ast::Statement* if_true, const ast::Statement* if_false) {
  const auto test = [&] { judge(kind, holds, statement, if_true, if_false); };
  if (design_.assertion_modes(*scope_) == VariableId::None) return test();
  b_.when(b_.invert(assertion_mode(AssertionMode::Off)), test);
}

Value Body::assertion_mode(AssertionMode mode) {
  const VariableId modes = design_.assertion_modes(*scope_);
  return modes == VariableId::None ? b_.constant(1, 0)
                                   : b_.load(b_.part(b_.variable(modes), index_of(mode), 1));
}

void Body::switch_assertions(std::string_view task, Arguments arguments) {
  using enum AssertionMode;
  struct Control {
    std::string_view task;
    std::vector<AssertionMode> modes;
    bool sets = false;
  };
  // In the order of $assertcontrol's numbers, from 3.
  static const std::vector<Control> controls = {{"$asserton", {Off, Killed}, false},
                                                {"$assertoff", {Off}, true},
                                                {"$assertkill", {Off, Killed}, true},
                                                {"$assertpasson", {NoPass, NoVacuous}, false},
                                                {"$assertpassoff", {NoPass, NoVacuous}, true},
                                                {"$assertfailon", {NoFail}, false},
                                                {"$assertfailoff", {NoFail}, true},
                                                {"$assertnonvacuouson", {NoPass}, false},
                                                {"$assertvacuousoff", {NoVacuous}, true}};
  auto index = std::ranges::find(controls, task, &Control::task) - controls.begin();
  if (task == "$assertcontrol") {
    index = integer_of(*arguments[0]) - 3;
    for (const auto& [argument, all] : {std::pair(1, 15), {2, 7}})
      if (const ast::Expression* kinds = optional_argument(arguments, argument);
          kinds != nullptr && (integer_of(*kinds) & all) != all)
        design_.refuse("$assertcontrol on only some kinds of assertion");
    arguments = arguments.subspan(std::min<size_t>(arguments.size(), 3));
  }
  if (index < 0 || index >= std::ssize(controls)) design_.refuse(fmt::format("this use of {}", task));
  AssertionSwitch made = {design_.tables().add(Routine{.scope = routine_.scope}), controls[index].modes,
                          controls[index].sets};
  if (const ast::Expression* levels = optional_argument(arguments, 0)) made.levels = integer_of(*levels);
  for (const ast::Expression* argument : arguments | std::views::drop(1)) {
    const ast::Scope* scope = scope_named(*argument);
    if (scope == nullptr) design_.refuse("switching anything but a scope or a labelled assertion");
    made.scopes.insert(design_.scope_of(*scope));
  }
  b_.act(Code::Call, {}, index_of(made.routine));
  design_.add_assertion_switch(std::move(made));
}

VariableId Design::assertion_modes(const ast::Scope& scope) {
  if (!may_switch_assertions_) {
    const slang::SourceManager& sources = *compilation_.getSourceManager();
    may_switch_assertions_ = std::ranges::any_of(sources.getAllBuffers(), [&](slang::BufferID buffer) {
      const std::string_view text = sources.isFileLoc({buffer, 0}) ? sources.getSourceText(buffer) : "";
      return text.find("$assert") != std::string_view::npos;
    });
  }
  if (!*may_switch_assertions_) return VariableId::None;
  const auto [found, is_new] = assertion_modes_.try_emplace(scope_of(scope));
  if (is_new) found->second = add_hidden("$assertion_modes", scope, Type::bits(kAssertionModeBits));
  return found->second;
}

void Design::finish_assertion_switches() {
  for (const AssertionSwitch& each : assertion_switches_) {
    const auto covers = [&](ScopeId scope) {
      for (int64_t level = 1; scope != ScopeId::None && (each.levels == 0 || level <= each.levels);) {
        const Scope& inner = program()[scope];
        if (each.scopes.empty() ? inner.parent == ScopeId::None : each.scopes.contains(scope)) return true;
        if (inner.kind == Scope::Kind::Instance) ++level;
        scope = inner.parent;
      }
      return false;
    };
    Builder b(tables_, program().routines[index_of(each.routine)]);
    for (const auto& [scope, modes] : assertion_modes_)
      for (const AssertionMode mode : covers(scope) ? each.modes : std::vector<AssertionMode>()) {
        b.store(b.part(b.variable(modes), index_of(mode), 1), b.constant(1, each.sets ? 1 : 0));
        if (mode == AssertionMode::Killed && each.sets && is_sim())
          b.store(kills_in(b, modes),
                  b.binary(Code::Add, b.load(kills_in(b, modes)), b.constant(kKillBits, 1)));
      }
  }
}

/// Its condition and its actions' arguments are computed now. Each effect then becomes a deferred process.
void Body::deferred_assertion(const ast::ImmediateAssertionStatement& statement) {
  const Value holds = truth(statement.cond);
  const size_t start = routine_.code.size();
  const auto test = [&] {
    check(statement.assertionKind, holds, statement, statement.ifTrue, statement.ifFalse);
  };
  const bool has_pass_action = statement.ifTrue != nullptr && statement.ifTrue->kind != StatementKind::Empty;
  if (has_pass_action || statement.assertionKind == ast::AssertionKind::CoverProperty)
    test();
  else
    b_.when(b_.invert(known(holds)), test);

  for (Instruction& effect : std::span(routine_.code).subspan(start)) {
    const bool is_task = effect.code == Code::Call && effect.type == Type();
    if (!is_task && (effect.code < Code::Print || effect.code > Code::Finish)) continue;
    Body child(design_, Routine::Kind::Subroutine, *scope_, this);
    child.routine_.scope = routine_.scope;
    Instruction later = effect;
    for (Value& operand : later.operands) {
      const Value passed = pass_to(child, operand);
      operand = is_place(routine_[operand].code) ? passed : child.b_.load(passed);
    }
    child.routine_.code.push_back(std::move(later));
    effect.code = Code::Spawn;
    effect.n = static_cast<int64_t>(child.finish());
    effect.m = 2;
  }
}

void Body::concurrent_assertion(const ast::ConcurrentAssertionStatement& statement) {
  // The standard has simulators leave `restrict` to formal tools.
  if (design_.ignores_assertions() || statement.assertionKind == ast::AssertionKind::Restrict) return;
  const size_t start = routine_.code.size();
  try {
    check_property(statement);
  } catch (const Error& error) {
    const Diagnostic& cause = error.diagnostic();
    if (!design_.skips_assertions() || (cause.name != "assertion" && cause.name != "unsupported")) throw;
    routine_.code.resize(start);
    design_.look_at(statement.sourceRange.start());
    design_.warn("assertion-skipped", fmt::format("the assertion at {} is left out: {}",
                                                  b_.program().locations[design_.location()], cause.message));
  }
}

Value Body::sampled(const ast::Expression& expression) {
  const Scoped sampling(samples_, true);
  return value(expression);
}

/// A process of its own shifts the value along at each edge.
Value Body::past(const ast::Expression& expression, int64_t cycles, const ast::Expression* gate,
                 const ast::Expression* clock) {
  const Scoped clocked(clock_,
                       clock != nullptr ? &clock->as<ast::ClockingEventExpression>().timingControl : clock_);
  const ast::TimingControl* edge = inferred_clock();
  if (edge == nullptr)
    design_.fail("verilog-error", "no clock can be inferred for this",
                 "use it in a clocked process, or name its clock");
  // An automatic variable, such as a loop's, has no past (IEEE 1800, 16.5.1).
  if (const Traits traits = traits_of(expression);
      traits.is_local && !traits.has_effects && this_ == VariableId::None) {
    const Scoped earlier(stand_in_, [&](const ast::Expression& part) {
      const bool is_static = part.kind != ExpressionKind::Call && !traits_of(part).is_local;
      return is_static ? spill(past(part, cycles, gate, clock)) : Value::None;
    });
    return value(expression);
  }
  const uint32_t width = design_.width_of(*expression.type);
  constexpr int64_t kMaxBits = 1 << 24;
  if (cycles > kMaxBits / width)
    design_.fail("too-large", fmt::format("this would keep more than {} bits", kMaxBits));
  const VariableId history = design_.add_hidden("$past", *scope_, Type::bits(width * cycles));

  Body keeper(design_, Routine::Kind::Always, *scope_);
  Builder& k = keeper.b_;
  keeper.clock_ = edge;
  keeper.await(*edge);
  const auto shift = [&] {
    const Value newest = keeper.sampled(expression);
    const Value shifted =
        cycles == 1 ? newest : k.concat({newest, k.extract(k.load(history), 0, width * (cycles - 1))});
    k.act(Code::StoreLater, {k.variable(history), shifted});
  };
  if (gate == nullptr) {
    shift();
  } else {
    k.when(keeper.truth(keeper.sampled(*gate), *gate->type), shift);
  }
  keeper.finish();

  // Before the first edges it is the expression on its variables' initial values, or x if one has none.
  Body first(design_, Routine::Kind::Initializer, *scope_);
  first.clock_ = edge;
  Value start = first.value(expression);
  const auto starts_unknown = [&](const Instruction& step) {
    if (step.code != Code::Variable) return false;
    const Variable& read = b_.program().variables[step.n];
    return read.is_four_state && read.lifetime == Lifetime::Static && read.initial == ConstantId::None;
  };
  if (std::ranges::any_of(first.b_.routine().code, starts_unknown)) {
    first.b_.routine().code.clear();
    start = first.default_of(*expression.type);
  }
  first.b_.store(history, first.b_.replicate(start, width * cycles));
  first.finish();
  const Scoped sampling(samples_, true);
  return load(b_.part(b_.variable(history), width * (cycles - 1), width));
}

std::optional<Value> Body::sampled_function(const ast::CallExpression& call) {
  const std::string_view name = call.getSubroutineName();
  const Arguments arguments = call.arguments();
  if (name == "$sampled") return sampled(*arguments[0]);
  if (name == "$past") {
    const int64_t cycles = optional_argument(arguments, 1) != nullptr ? integer_of(*arguments[1]) : 1;
    return past(*arguments[0], cycles, optional_argument(arguments, 2), optional_argument(arguments, 3));
  }
  if (name != "$rose" && name != "$fell" && name != "$stable" && name != "$changed") return std::nullopt;
  const Value before = past(*arguments[0], 1, nullptr, optional_argument(arguments, 1));
  const Value present = sampled(*arguments[0]);
  if (name == "$rose" || name == "$fell") return has_reached(name == "$rose", before, present);
  const Value is_stable =
      b_.binary(arguments[0]->type->isFourState() ? Code::Same : Code::Eq, before, present);
  return name == "$stable" ? is_stable : b_.invert(is_stable);
}

}  // namespace verilane::lowering
