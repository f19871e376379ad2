// Clocking blocks: when their inputs are sampled, and when their outputs are driven.
#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {

const ast::ClockingBlockSymbol* Body::clocking_named(const ast::Expression& expression) const {
  const ast::Symbol* named = symbol_of(expression);
  if (named == nullptr) return nullptr;
  const auto* exported = named->as_if<ast::ModportClockingSymbol>();
  return (exported != nullptr ? exported->target : named)->as_if<ast::ClockingBlockSymbol>();
}

/// The same place in a hidden twin of its variable.
Value Body::latest_drive(Value place, const ast::ClockVarSymbol& output) {
  Instruction step = routine_[place];
  if (step.code == Code::Variable) {
    const ast::Scope& block = *output.getParentScope();
    const std::string name = fmt::format("$driven{}_{}", step.n, index_of(design_.scope_of(block)));
    const VariableId twin = design_.global(name, block, step.type);
    design_.program().variables[index_of(twin)].is_four_state = output.getType().isFourState();
    return b_.variable(twin);
  }
  step.operands[0] = latest_drive(step.operands[0], output);
  return b_.add(step.code, step.type, std::move(step.operands), step.n, step.m);
}

/// Has the child wait until a clocking block's output is due, and gives the output's skew.
Value Body::await_drive(Body& child, const ast::ClockVarSymbol& output, const ast::TimingControl* cycles) {
  const auto& block = output.getParentScope()->asSymbol().as<ast::ClockingBlockSymbol>();
  const ast::ClockingSkew skew =
      output.outputSkew.hasValue() ? output.outputSkew : block.getDefaultOutputSkew();
  Builder& b = child.b_;
  const Value edge = b.variable(design_.clocking_of(block).edge);
  const auto await_edge = [&] { b.wait({b.act(Code::Changes, {edge})}); };
  b.when(b.invert(child.is_triggered(edge)), await_edge);
  if (cycles != nullptr) {
    if (cycles->kind != ast::TimingControlKind::CycleDelay)
      design_.fail("verilog-error", "a clocking block's output takes only a delay in cycles");
    const Value count = pass_to(child, int_of(cycles->as<ast::CycleDelayControl>().expr));
    child.count_up(b.load(count), [&](Value) { await_edge(); });
  }
  const Scoped units(child.scope_, &block);
  return child.skew_ticks(skew);
}

Value Body::skew_ticks(const ast::ClockingSkew& skew) {
  if (skew.edge != ast::EdgeKind::None)
    design_.refuse("an edge as a clocking skew", "give the skew as a delay");
  if (skew.delay == nullptr) return b_.constant(64, 0);
  return skew.delay->kind == ast::TimingControlKind::OneStepDelay
             ? b_.constant(64, 1)
             : ticks(skew.delay->as<ast::DelayControl>().expr);
}

void Body::await_cycles(const ast::Expression& count) {
  const ast::Symbol* block = design_.compilation().getDefaultClocking(*scope_);
  if (block == nullptr) design_.fail("verilog-error", "a delay in cycles needs a default clocking block");
  const Value event = b_.variable(design_.clocking_of(block->as<ast::ClockingBlockSymbol>()).event);
  const Value cycles = int_of(count);
  const Value must_align = b_.binary(Code::And, b_.invert(b_.any(cycles)), b_.invert(is_triggered(event)));
  count_up(b_.mux(must_align, b_.integer(1), cycles),
           [&](Value) { b_.wait({b_.act(Code::Changes, {event})}); });
}

void Body::run_clocking(const ast::ClockingBlockSymbol& block) {
  const Clocking clocking = design_.clocking_of(block);
  std::vector<const ast::ClockVarSymbol*> late;
  await(block.getEvent());
  for (const ast::ClockVarSymbol& input : block.membersOfType<ast::ClockVarSymbol>()) {
    if (input.direction == ArgumentDirection::Out) continue;
    const ast::ClockingSkew skew = input.inputSkew.hasValue() ? input.inputSkew : block.getDefaultInputSkew();
    const ast::Expression& signal = *input.getInitializer();
    if (skew.edge == ast::EdgeKind::None &&
        (skew.delay == nullptr || skew.delay->kind == ast::TimingControlKind::OneStepDelay)) {
      b_.store(design_.variable_of(input), sampled(signal));
    } else if (const Constant* known = b_.constant_of(skew_ticks(skew));
               known != nullptr && known->value.is_zero()) {
      late.push_back(&input);
    } else {
      const VariableId delayed = design_.add_hidden("$delayed", block, design_.type_of(*signal.type));
      Body delay(design_, Routine::Kind::Always, block);
      delay.b_.act(Code::StoreLater,
                   {delay.b_.variable(delayed), delay.value(signal), delay.skew_ticks(skew)});
      delay.await_change(delay.reads_since(0));
      delay.finish();
      b_.store(design_.variable_of(input),
               b_.add(Code::Sampled, b_.program()[delayed].type, {b_.variable(delayed)}));
    }
  }
  trigger(b_.variable(clocking.edge));
  b_.act(Code::AwaitObserved);
  for (const ast::ClockVarSymbol* input : late)
    b_.store(design_.variable_of(*input), value(*input->getInitializer()));
  trigger(b_.variable(clocking.event));
}

}  // namespace verilane::lowering
