// Processes, and how they pass time: delays, forks and assignments that come later.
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

/// Of several events, it is the one that the statement does not read. Null if that does not decide.
const ast::TimingControl* clock_of(const ast::TimedStatement& head) {
  Events events = events_of(head.timing);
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
  body.polls_ = design.heap().known().polling.contains(&block);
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
  if (design.is_sim() && body.assigns_followed()) design.heap().found().polling.insert(&block);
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
    return await_through(*handle, control);
  switch (control.kind) {
    case Control::Delay:
      b_.wait({b_.act(Code::After, {ticks(control.as<ast::DelayControl>().expr)})});
      return;
    case Control::OneStepDelay: b_.wait({b_.act(Code::After, {b_.constant(64, 1)})}); return;
    case Control::SignalEvent:
    case Control::EventList: {
      const Events events = events_of(control);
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

void Body::timed(const ast::TimedStatement& statement) {
  if (statement.timing.kind == Control::ImplicitEvent) {
    const size_t start = routine_.code.size();
    if (const Scoped unmarked(marks_lines_, false); true) this->statement(statement.stmt);
    std::set<Extent> reads;
    for (const Extent& read : reads_since(start)) reads.insert(whole_extent(b_.program(), read.variable));
    routine_.code.resize(start);
    await_change(reads);
  } else {
    await(statement.timing);
  }
  this->statement(statement.stmt);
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

/// Bits of a static variable are named again in the child, since one that is forced cannot be a reference.
Value Body::pass_place_to(Body& child, Value place) {
  const Variable& root = b_.program()[root_of(routine_, place)];
  if (root.lifetime != Lifetime::Static || !root.type.is_bits()) return pass_to(child, place);
  Instruction step = routine_[place];
  if (!step.operands.empty()) step.operands[0] = pass_place_to(child, step.operands[0]);
  if (step.operands.size() > 1) step.operands[1] = child.b_.load(pass_to(child, step.operands[1]));
  return child.b_.add(step.code, step.type, std::move(step.operands), step.n, step.m);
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
    const Value destination = pass_place_to(child, where);
    stores.emplace_back(destination, pass_to(child, what));
    if (clocked != nullptr) latest.push_back(pass_place_to(child, latest_drive(where, *clocked)));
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
  for (const ast::SignalEventControl* event : clock_ != nullptr ? events_of(*clock_) : Events()) {
    if (event == nullptr) continue;
    if (const ast::ClockingBlockSymbol* block = clocking_named(event->expr)) return &block->getEvent();
    if (event->edge != ast::EdgeKind::None || is_assertion_) return event;
  }
  const ast::Symbol* block = design_.compilation().getDefaultClocking(*scope_);
  return block == nullptr ? nullptr : &block->as<ast::ClockingBlockSymbol>().getEvent();
}

}  // namespace verilane::lowering
