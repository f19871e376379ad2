// A combinational table becomes a sum of products. A sequential one becomes a flip-flop or a latch, in
// hardware and in a bench with two states. In any other case, a process looks up each change.
#include "codegen/frontend/slang/user_primitives.h"

#include <slang/syntax/AllSyntax.h>

#include <numeric>

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

/// Builds tests of values that may be x. The tests themselves are always 0 or 1.
class TableLogic {
 public:
  explicit TableLogic(Builder& builder) : b_(builder), location_(builder.location()) {
    b_.routine().is_primitive = true;
    b_.set_location(0);
  }
  TableLogic(const TableLogic&) = delete;
  TableLogic& operator=(const TableLogic&) = delete;
  ~TableLogic() { b_.set_location(location_); }

  void add_input(Value value) { inputs_.push_back({.value = value}); }

  Value has(size_t index, Levels levels) {
    Input& input = inputs_[index];
    if (input.tests.at(levels) == Value::None) input.tests.at(levels) = make_test(index, levels);
    return input.tests.at(levels);
  }

  Value holds(const Cover& cover) {
    Value sum = Value::None;
    for (const Cube& cube : cover) {
      Value product = Value::None;
      for (size_t i = 0; i < cube.size(); ++i)
        if (cube[i] != kAnyLevel) product = joined(Code::And, product, has(i, cube[i]));
      sum = joined(Code::Or, sum, product != Value::None ? product : b_.constant(1, 1));
    }
    return sum != Value::None ? sum : b_.constant(1, 0);
  }

  Value value_of(const Function& function) {
    const Value is_low = holds(function.zeros);
    return value_of(is_low, holds(function.ones));
  }
  Value value_of(Value is_low, Value is_high) {
    const Value not_low = b_.invert(is_low);
    return b_.binary(Code::Or, is_high, b_.binary(Code::And, not_low, b_.constant(unknown(1))));
  }

  /// Two states have no x to find.
  Value has_four_states() { return b_.unary(Code::XBits, b_.invert(b_.constant(unknown(1)))); }

 private:
  struct Input {
    Value value = Value::None;
    std::array<Value, kAnyLevel + 1> tests = {Value::None, Value::None, Value::None, Value::None,
                                              Value::None, Value::None, Value::None, Value::None};
  };

  Value joined(Code code, Value so_far, Value next) {
    return so_far == Value::None ? next : b_.binary(code, so_far, next);
  }

  Value make_test(size_t index, Levels levels) {
    const Value value = inputs_[index].value;
    if (levels == kHigh) return b_.unary(Code::Known, value);
    if (levels == kLow) return b_.unary(Code::Known, b_.invert(value));
    if (levels != kUnknown) return b_.invert(has(index, kAnyLevel & ~levels));
    return b_.unary(Code::XBits, b_.invert(value));  // Inverting makes z an x.
  }

  Builder& b_;
  Location location_;
  std::vector<Input> inputs_;
};

VariableId add_transitions(Builder& b, const std::vector<uint8_t>& entries) {
  Bits bytes(8 * entries.size());
  for (size_t i = 0; i < entries.size(); ++i) bytes.insert(8 * i, Bits(8, entries[i]));
  const Type type = Type::bits(bytes.width());
  return b.tables().add(Variable{.name = "$table",
                                 .scope = b.routine().scope,
                                 .type = type,
                                 .initial = b.tables().constant({std::move(bytes)}),
                                 .location = b.location()});
}

/// Builds the subroutine that gives the next state from the inputs as they were, the inputs now and the
/// state. Each of those has two bits, which are a digit as `transitions_of` has them.
void build_step(Builder& b, const UserPrimitives::Table& table, uint32_t inputs) {
  const VariableId seen = b.temporary(Type::bits(2 * inputs));
  const VariableId present = b.temporary(Type::bits(2 * inputs));
  const VariableId state = b.temporary(Type::bits(2));
  b.routine().parameters = 3;
  b.routine().result = b.temporary(Type::bits(2));
  const auto digit = [&](VariableId digits, uint32_t index) {
    return b.resize(b.extract(b.load(digits), 2 * index, 2), 32);
  };
  const auto times = [&](Value value, int32_t weight) {
    return b.binary(Code::Mul, value, b.integer(weight));
  };
  std::vector<int32_t> weights = {9};
  Value point = b.integer(0);
  for (uint32_t i = 0; i < inputs; ++i) {
    point = b.binary(Code::Add, point, times(digit(seen, i), weights.back()));
    weights.push_back(3 * weights.back());
  }

  // A clock that changes with its data comes last, so that it takes the new data as an `always` would.
  std::vector<uint32_t> order(inputs);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](size_t i) { return !table.storage || table.storage->clock != i; });
  const Value has_two_states = b.invert(TableLogic(b).has_four_states());
  for (const uint32_t input : order) {
    const Value before = digit(seen, input);
    const Value change = b.binary(Code::Sub, digit(present, input), before);
    point = b.binary(Code::Add, point, times(change, weights[input]));
    b.when(b.any(change), [&] {
      const Value column = b.binary(Code::Add, times(before, 3), digit(state, 0));
      const Value index = b.binary(Code::Add, point, column);
      const Value entries = b.variable(add_transitions(b, transitions_of(table.rows, inputs, input)));
      const Value next = b.extract(b.load(b.add(Code::Index, Type::bits(8), {entries, index}, 0, 8)), 0, 2);
      // With two states an input is x only before time 0, and leaving that must not lose the initial value.
      const Value starts = b.binary(Code::And, has_two_states, b.invert(b.any(before)));
      b.store(state, b.mux(b.binary(Code::And, starts, b.invert(b.any(next))), b.load(state), next));
    });
  }
  b.store(b.routine().result, b.load(state));
}

/// What is left of a cover if no input is x.
Cover for_two_states(Cover cover) {
  std::erase_if(cover, [](const Cube& cube) { return std::ranges::count(cube, kUnknown) != 0; });
  for (Cube& cube : cover)
    for (Levels& levels : cube) levels = (levels | kUnknown) == kAnyLevel ? kAnyLevel : levels & ~kUnknown;
  return cover;
}

/// With null for each that is left empty, which slang leaves out.
std::vector<const ast::Expression*> connections_of(const ast::PrimitiveInstanceSymbol& instance) {
  namespace syntax = slang::syntax;
  const Arguments given = instance.getPortConnections();
  std::vector ports(given.begin(), given.end());
  const auto& written = instance.getSyntax()->as<syntax::HierarchicalInstanceSyntax>().connections;
  for (size_t i = 0; i < written.size() && i <= ports.size() && ports.size() < written.size(); ++i)
    if (written[i]->kind == syntax::SyntaxKind::EmptyPortConnection)
      ports.insert(ports.begin() + static_cast<ptrdiff_t>(i), nullptr);
  return ports;
}

class InstanceLowering {
 public:
  InstanceLowering(Design& design, const ast::PrimitiveInstanceSymbol& instance,
                   const UserPrimitives::Table& table)
      : design_(design),
        instance_(instance),
        scope_(*instance.getParentScope()),
        table_(table),
        ports_(connections_of(instance)) {}

  void lower() {
    if (ports_.size() != instance_.primitiveType.ports.size() || is_open(ports_[0]))
      design_.refuse("a primitive whose output or last ports are left out");
    if (instance_.primitiveType.isSequential) add_state();
    Body body(design_, Routine::Kind::Assign, scope_);
    Builder& b = body.builder();
    const Value bit = state_ != VariableId::None ? b.load(state_) : combinational_value(body);
    const Value given = body.output_value(*ports_[0], bit, design_.compilation().getLogicType());
    body.drive(body.target(lvalue_of(*ports_[0])), given,
               {instance_.getDriveStrength(), instance_.getDelay()});
    if (table_.initial != kUnknown) hasten_initial_value(b, bit);
    body.finish();
  }

 private:
  /// Where a flip-flop takes a constant.
  struct Load {
    Cover cover;
    Constant value;
    VariableId signal = VariableId::None;
  };

  static bool is_open(const ast::Expression* port) {
    return port == nullptr || port->kind == ExpressionKind::EmptyArgument;
  }

  Value input(Body& body, size_t index) const {
    const ast::Expression* port = ports_[index + 1];
    return is_open(port) ? body.builder().constant(floating(1)) : body.value(*port);
  }

  /// Runs `build` with those inputs that the covers ask about. Any after the last is the state.
  template <class Build>
  void with_logic(Body& body, std::initializer_list<const Cover*> covers, const Build& build) const {
    std::vector<Value> values(ports_.size(), Value::None);
    for (const Cover* cover : covers)
      for (const Cube& cube : *cover)
        for (size_t i = 0; i < cube.size(); ++i)
          if (cube[i] != kAnyLevel && values[i] == Value::None)
            values[i] = i + 1 < ports_.size() ? input(body, i) : body.builder().load(state_);
    TableLogic logic(body.builder());
    for (const Value value : values) logic.add_input(value);
    build(logic);
  }

  Value holds(Body& body, const Cover& cover) const {
    Value result = Value::None;
    with_logic(body, {&cover}, [&](TableLogic& logic) { result = logic.holds(cover); });
    return result;
  }

  Value value_of(Body& body, const Function& function) const {
    Value result = Value::None;
    with_logic(body, {&function.ones, &function.zeros},
               [&](TableLogic& logic) { result = logic.value_of(function); });
    return result;
  }

  Value combinational_value(Body& body) const {
    Function function;
    for (const TableRow& row : table_.rows)
      if (row.output != kUnknown)
        (row.output == kHigh ? function.ones : function.zeros).push_back(row.inputs);
    return value_of(body, function);
  }

  /// The instance's delay does not hold back the initial value (IEEE 1800 29.7).
  void hasten_initial_value(Builder& b, Value state) const {
    std::vector<Instruction>& code = b.routine().code;
    if (code.back().code != Code::Drive || code.back().operands.size() == 2) return;
    Instruction drive = std::move(code.back());
    code.pop_back();
    const Value is_start = b.invert(b.any(b.add(Code::Now, Type::bits(64))));
    const Value is_initial = b.unary(Code::Known, table_.initial == kHigh ? state : b.invert(state));
    const Value is_early = b.binary(Code::And, is_start, is_initial);
    for (Value& delay : std::span(drive.operands).subspan(2))
      delay = b.mux(is_early, b.constant(b.width(delay), 0), delay);
    code.push_back(std::move(drive));
  }

  /// In a block with no name the state is no signal of its own, but as a register it has its net's name.
  void declare_state() {
    const ast::Expression& output = lvalue_of(*ports_[0]);
    const ast::Symbol* net = output.getSymbolReference();
    std::string name = net != nullptr ? std::string(net->name) : "$state";
    if (const auto* select = output.as_if<ast::ElementSelectExpression>()) {
      ast::EvalContext context(ast::ASTContext(scope_, ast::LookupLocation::max));
      if (const slang::ConstantValue index = select->selector().eval(context); index.isInteger())
        name += fmt::format("[{}]", index.integer().as<int64_t>().value_or(0));
    }
    Program& program = design_.program();
    const ScopeId parent = design_.scope_of(scope_);
    program.scopes.push_back({.kind = Scope::Kind::Block,
                              .parent = parent,
                              .time_unit = program[parent].time_unit,
                              .location = design_.location()});
    Variable state = {.name = std::move(name),
                      .scope = static_cast<ScopeId>(program.scopes.size() - 1),
                      .type = kBit,
                      .shape = design_.shape_of(design_.compilation().getLogicType()),
                      .is_four_state = true,
                      .location = design_.location()};
    if (table_.initial != kUnknown)
      state.initial = design_.tables().constant({Bits(1, table_.initial == kHigh)});
    state_ = design_.tables().add(std::move(state));
  }

  void add_state() {
    declare_state();
    if (!design_.is_sim() && !table_.storage)
      design_.refuse(fmt::format("as hardware, the primitive '{}', which is neither a latch nor a flip-flop "
                                 "with one clock edge,",
                                 instance_.primitiveType.name),
                     "use verilane sim, or describe it with an always block");
    if (design_.is_sim()) return add_processes();
    const Storage& storage = *table_.storage;
    Body body(design_, storage.clock ? Routine::Kind::Always : Routine::Kind::Latch, scope_);
    storage.clock ? add_flip_flop(body, storage) : follow_gate(body, storage);
    body.finish();
    for (const size_t notifier : storage.notifiers) add_notifier(storage, notifier);
  }

  /// The process begins by waiting, so that those of one clock can run together. Time 0 has another.
  void add_processes() {
    seen_ = design_.add_hidden("$seen", scope_, Type::bits(2 * (ports_.size() - 1)));
    // With two states a clock's first value is an edge, which must not overwrite an initial value.
    const bool is_storage = table_.storage && (!table_.storage->clock || table_.initial == kUnknown);
    for (const Routine::Kind kind : {Routine::Kind::Always, Routine::Kind::Initial}) {
      Body body(design_, kind, scope_);
      const bool waits = kind == Routine::Kind::Always;
      const auto by_table = [&] {
        if (waits) await_inputs(body);
        look_up_changes(body);
      };
      const auto as_storage = [&] {
        if (table_.storage->clock)
          return waits ? add_flip_flop(body, *table_.storage) : load_or(body, loads_, [] {});
        if (waits) await_inputs(body);
        follow_gate(body, *table_.storage);
      };
      if (is_storage) {
        const Value has_four_states = TableLogic(body.builder()).has_four_states();
        body.builder().when(has_four_states, by_table, as_storage);
      } else {
        by_table();
      }
      body.finish();
    }
    if (is_storage)
      for (const size_t notifier : table_.storage->notifiers) add_notifier(*table_.storage, notifier);
  }

  void await_inputs(Body& body) const {
    std::vector<Instruction>& code = body.builder().routine().code;
    const size_t start = code.size();
    for (size_t i = 0; i + 1 < ports_.size(); ++i) (void)input(body, i);
    const std::set<Extent> reads = body.reads_since(start);
    code.resize(start);
    body.await_change(reads);
  }

  void look_up_changes(Body& body) const {
    Builder& b = body.builder();
    std::vector<Value> values;
    for (size_t i = 0; i + 1 < ports_.size(); ++i) values.push_back(input(body, i));
    TableLogic logic(b);
    const auto digit_of = [&](Value value) {
      return b.concat({b.unary(Code::Known, b.invert(value)), b.unary(Code::Known, value)});
    };
    std::ranges::transform(values, values.begin(), digit_of);
    const Value present = b.concat(values);
    const Value next = b.add(Code::Call, Type::bits(2), {b.load(seen_), present, digit_of(b.load(state_))},
                             static_cast<int64_t>(table_.step));
    b.store(seen_, present);
    const Value is_low = b.extract(next, 0, 1);
    b.store(state_, logic.value_of(is_low, b.extract(next, 1, 1)));
  }

  void follow_gate(Body& body, const Storage& storage) const {
    Builder& b = body.builder();
    b.when(holds(body, storage.loads), [&] { b.store(state_, value_of(body, storage.next)); });
  }

  /// A hidden variable that is 1 while the cover holds.
  [[nodiscard]] VariableId signal_of(const Cover& cover) const {
    const VariableId signal = design_.add_hidden("$level", scope_, kBit);
    Body body(design_, Routine::Kind::Assign, scope_);
    body.builder().store(signal, holds(body, cover));
    body.finish();
    return signal;
  }

  /// Fires as the cover begins to hold. In a bench it is an input's own edge if it can be, so that the
  /// flip-flops of one clock wait for the same thing. Otherwise `signal` is made.
  Value trigger_of(Body& body, const Cover& cover, VariableId& signal) const {
    Builder& b = body.builder();
    const auto is_tested = [](Levels levels) { return levels != kAnyLevel; };
    if (design_.is_sim() && cover.size() == 1 && std::ranges::count_if(cover[0], is_tested) == 1) {
      const auto tested = std::ranges::find_if(cover[0], is_tested);
      const size_t start = b.routine().code.size();
      (void)input(body, tested - cover[0].begin());
      const std::span<const Instruction> made = std::span(b.routine().code).subspan(start);
      const auto is_fixed = [](const Instruction& step) {
        return step.code == Code::Variable || step.code == Code::Part || step.code == Code::Const;
      };
      const bool is_plain =
          made.back().code == Code::Load && std::all_of(made.begin(), made.end() - 1, is_fixed);
      const Value place = is_plain ? made.back().operands[0] : Value::None;
      b.routine().code.resize(is_plain ? b.routine().code.size() - 1 : start);
      if (is_plain) return b.act((*tested & kHigh) != 0 ? Code::Rises : Code::Falls, {place});
    }
    signal = signal_of(cover);
    return b.act(Code::Rises, {b.variable(signal)});
  }

  void add_flip_flop(Body& body, const Storage& storage) {
    loads_ = {{storage.spoils, unknown(1)}, {storage.clears, {Bits(1)}}, {storage.sets, {Bits(1, 1)}}};
    for (Load& load : loads_)
      if (design_.is_sim()) load.cover = for_two_states(std::move(load.cover));
    std::erase_if(loads_, [](const Load& load) { return load.cover.empty(); });

    // The edge is the clock leaving its rest. One to x spoils the state, and so the way on from x is none.
    Cover active = {Cube(ports_.size() - 1, kAnyLevel)};
    active[0][storage.clock.value_or(0)] = kUnknown | (storage.rises ? kHigh : kLow);
    VariableId clock = VariableId::None;
    std::vector<Value> triggers = {trigger_of(body, active, clock)};
    for (Load& load : loads_) triggers.push_back(trigger_of(body, load.cover, load.signal));
    body.builder().wait(std::move(triggers));
    load_or(body, loads_, [&] { body.builder().store(state_, value_of(body, storage.next)); });
  }

  void load_or(Body& body, std::span<const Load> loads, const std::function<void()>& otherwise) const {
    if (loads.empty()) return otherwise();
    Builder& b = body.builder();
    const Load& load = loads[0];
    b.when(
        load.signal != VariableId::None ? b.load(load.signal) : holds(body, load.cover),
        [&] { b.store(state_, b.constant(load.value)); },
        [&] { load_or(body, loads.subspan(1), otherwise); });
  }

  void add_notifier(const Storage& storage, size_t index) const {
    Body body(design_, Routine::Kind::Always, scope_);
    Builder& b = body.builder();
    (void)input(body, index);
    const std::set<Extent> reads = body.reads_since(0);
    if (reads.empty()) return;
    b.routine().code.clear();
    b.routine().is_primitive = true;
    b.set_location(0);
    std::vector<Value> triggers;
    for (const Extent& read : reads)
      for (uint32_t bit = read.first; bit < read.end; ++bit)
        for (const Code edge : {Code::Rises, Code::Falls})
          triggers.push_back(b.act(edge, {b.place_of({read.variable, bit, bit + 1})}));
    b.wait(std::move(triggers));
    b.set_location(b.routine().location);
    const auto spoil = [&] {
      b.when(b.invert(holds(body, storage.loads)), [&] { b.store(state_, b.constant(unknown(1))); });
    };
    if (design_.is_sim()) {
      const Value has_four_states = TableLogic(b).has_four_states();
      b.when(b.invert(has_four_states), spoil);
    } else {
      spoil();
    }
    body.finish();
  }

  Design& design_;
  const ast::PrimitiveInstanceSymbol& instance_;
  const ast::Scope& scope_;
  const UserPrimitives::Table& table_;
  std::vector<const ast::Expression*> ports_;
  VariableId state_ = VariableId::None;
  VariableId seen_ = VariableId::None;  ///< The inputs as the table last saw them.
  std::vector<Load> loads_;
};

}  // namespace

const UserPrimitives::Table& UserPrimitives::table_of(const ast::PrimitiveSymbol& primitive) {
  if (primitive.isSequential && primitive.ports.size() - 1 > kMostSequentialInputs)
    design_.fail("too-large",
                 fmt::format("a sequential primitive may have at most {} inputs", kMostSequentialInputs));
  const auto [found, is_new] = tables_.try_emplace(&primitive);
  Table& table = found->second;
  if (!is_new) return table;
  for (const auto& row : primitive.table) table.rows.emplace_back(row.inputs, row.state, row.output);
  if (!primitive.isSequential) return table;
  if (primitive.initVal != nullptr && !primitive.initVal->integer().hasUnknown())
    table.initial = primitive.initVal->isTrue() ? kHigh : kLow;
  const auto inputs = static_cast<uint32_t>(primitive.ports.size() - 1);
  table.storage = storage_of(table.rows, inputs, table.initial);
  if (design_.is_sim()) {
    Body body(design_, Routine::Kind::Subroutine, *primitive.getParentScope());
    build_step(body.builder(), table, inputs);
    table.step = body.finish();
  }
  return table;
}

void UserPrimitives::lower(const ast::PrimitiveInstanceSymbol& instance) {
  InstanceLowering(design_, instance, table_of(instance.primitiveType)).lower();
}

void drop_quiet_notifiers(Program& program) {
  std::vector<bool> is_written(program.variables.size());
  for (const Port& port : program.ports) is_written[index_of(port.variable)] = true;
  for (const Routine& routine : program.routines)
    for (const Instruction& step : routine.code)
      for (const Value operand : step.operands)
        if (step.code >= Code::Store && !is_trigger(step.code) && is_place(routine[operand].code))
          is_written[index_of(extent_of(routine, operand).variable)] = true;
  for (Routine& routine : program.routines) {
    if (routine.kind != Routine::Kind::Always || !routine.is_primitive) continue;
    const auto wait = std::ranges::find_if(
        routine.code, [](const Instruction& step) { return step.location != 0 || step.code == Code::Wait; });
    const auto can_fire = [&](Value trigger) {
      return is_written[index_of(extent_of(routine, routine[trigger].operands[0]).variable)];
    };
    if (wait == routine.code.end() || wait->location != 0 || std::ranges::any_of(wait->operands, can_fire))
      continue;
    routine.kind = Routine::Kind::Subroutine;
    routine.code = std::vector<Instruction>();
  }
}

}  // namespace verilane::lowering
