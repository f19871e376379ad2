// Assertions of one moment, and the functions that look back at earlier clock edges.
#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

/// A property that is a plain expression, with what stands around it.
struct Property {
  const ast::TimingControl* clock = nullptr;
  const ast::Expression* disabled = nullptr;
  const ast::Expression* holds = nullptr;  ///< Null if it is anything more.
};

Property take_apart(const ast::AssertionExpr& given, Property property = {}) {
  if (const auto* clocked = given.as_if<ast::ClockingAssertionExpr>()) {
    property.clock = &clocked->clocking;
    return take_apart(clocked->expr, property);
  }
  if (const auto* guarded = given.as_if<ast::DisableIffAssertionExpr>()) {
    property.disabled = &guarded->condition;
    return take_apart(guarded->expr, property);
  }
  const auto* simple = given.as_if<ast::SimpleAssertionExpr>();
  if (simple == nullptr || simple->repetition) return property;
  if (const auto* named = simple->expr.as_if<ast::AssertionInstanceExpression>())
    return named->localVars.empty() && !named->isRecursiveProperty ? take_apart(named->body, property)
                                                                   : property;
  property.holds = &simple->expr;
  return property;
}

std::string_view label_of(const ast::Statement& statement) {
  return statement.syntax != nullptr && statement.syntax->label != nullptr
             ? statement.syntax->label->name.valueText()
             : "";
}

}  // namespace

void Body::check(ast::AssertionKind kind, Value holds, const ast::Statement& statement,
                 const ast::Statement* if_true, const ast::Statement* if_false) {
  CheckKind lowered = CheckKind::Cover;
  if (kind == ast::AssertionKind::Assert)
    lowered = if_false != nullptr ? CheckKind::HandledAssert : CheckKind::Assert;
  if (kind == ast::AssertionKind::Assume)
    lowered = if_false != nullptr ? CheckKind::HandledAssume : CheckKind::Assume;
  const auto action = [this](const ast::Statement* given) {
    return [this, given] {
      if (given != nullptr) this->statement(*given);
    };
  };
  const auto test = [&] {
    b_.act(Code::Check, {holds}, static_cast<int64_t>(lowered), design_.tables().text(label_of(statement)));
    if (if_false != nullptr || (if_true != nullptr && if_true->kind != StatementKind::Empty))
      b_.when(holds, action(if_true), action(if_false));
  };
  const VariableId is_off = design_.assertions_off(*scope_);
  if (is_off == VariableId::None) return test();
  b_.when(b_.invert(b_.load(is_off)), test);
}

void Body::switch_assertions(Arguments arguments, bool is_on) {
  AssertionSwitch made = {.routine = design_.tables().add(Routine{.scope = routine_.scope}), .is_on = is_on};
  if (!arguments.empty()) made.levels = integer_of(*arguments[0]);
  for (const ast::Expression* argument : arguments | std::views::drop(1)) {
    const ast::Scope* scope = scope_named(*argument);
    if (scope == nullptr) design_.refuse("switching anything but a scope or a labelled assertion");
    made.scopes.insert(design_.scope_of(*scope));
  }
  b_.act(Code::Call, {}, index_of(made.routine));
  design_.add_assertion_switch(std::move(made));
}

VariableId Design::assertions_off(const ast::Scope& scope) {
  if (!may_switch_assertions_) {
    const slang::SourceManager& sources = *compilation_.getSourceManager();
    may_switch_assertions_ = std::ranges::any_of(sources.getAllBuffers(), [&](slang::BufferID buffer) {
      const std::string_view text = sources.isFileLoc({buffer, 0}) ? sources.getSourceText(buffer) : "";
      return text.find("$assertoff") != std::string_view::npos ||
             text.find("$assertkill") != std::string_view::npos;
    });
  }
  if (!*may_switch_assertions_) return VariableId::None;
  const auto [found, is_new] = assertions_off_.try_emplace(scope_of(scope));
  if (is_new) found->second = add_hidden("$assertions_off", scope, kBit);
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
    for (const auto& [scope, is_off] : assertions_off_)
      if (covers(scope)) b.store(is_off, b.constant(1, each.is_on ? 0 : 1));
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
  Property property = take_apart(statement.propertySpec);
  if (property.holds == nullptr || statement.assertionKind == ast::AssertionKind::Expect)
    design_.fail("assertion", "sequences and implications are not supported",
                 "write it with $past, or drop all assertions with --frontend-arg=--ignore-assertions");
  if (property.disabled == nullptr) property.disabled = design_.compilation().getDefaultDisable(*scope_);
  if (!is_assertion_ && property.clock != nullptr &&
      (inferred_clock() == nullptr || !inferred_clock()->isEquivalentTo(*property.clock)))
    design_.fail("assertion", "an assertion in a process must have that process's clock",
                 "move it out of the process");

  const Scoped clocked(clock_, property.clock != nullptr ? property.clock : clock_);
  const ast::TimingControl* clock = inferred_clock();
  if (is_assertion_ && clock != nullptr) await(*clock);
  const auto test = [&] {
    const Value holds =
        clock != nullptr ? truth(sampled(*property.holds), *property.holds->type) : truth(*property.holds);
    check(statement.assertionKind, holds, statement, statement.ifTrue, statement.ifFalse);
  };
  if (property.disabled == nullptr) return test();
  b_.when(b_.invert(known(truth(*property.disabled))), test);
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
