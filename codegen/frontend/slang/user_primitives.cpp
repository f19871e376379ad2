// A combinational table becomes a sum of products. A sequential one becomes a flip-flop or a latch, in
// hardware and in a bench with two states. In any other case, a process takes it through each change.
#include "codegen/frontend/slang/user_primitives.h"

#include <numeric>

#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {
namespace {

/// Builds tests of values that may be x. The tests themselves are always 0 or 1.
class TableLogic {
 public:
  explicit TableLogic(Builder& builder) : b_(builder), location_(builder.location()) { b_.set_location(0); }
  TableLogic(const TableLogic&) = delete;
  TableLogic& operator=(const TableLogic&) = delete;
  ~TableLogic() { b_.set_location(location_); }

  void add_input(Value value) { inputs_.push_back({.value = value}); }
  void add_input(Value is_low, Value is_high) {
    Input& input = inputs_.emplace_back();
    input.tests[kLow] = is_low;
    input.tests[kHigh] = is_high;
  }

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
    if (value != Value::None) return b_.unary(Code::XBits, b_.invert(value));  // Inverting makes z an x.
    return b_.invert(b_.binary(Code::Or, has(index, kLow), has(index, kHigh)));
  }

  Builder& b_;
  Location location_;
  std::vector<Input> inputs_;
};

/// Builds the subroutine that gives the next state from the inputs as they were, the inputs now and the
/// state. In each of those, a mask of the bits that are 0 lies below a mask of those that are 1.
class StepBuilder {
 public:
  StepBuilder(Builder& builder, const UserPrimitives::Table& table, uint32_t inputs)
      : b_(builder),
        table_(table),
        inputs_(inputs),
        seen_(b_.temporary(Type::bits(2 * inputs))),
        present_(b_.temporary(Type::bits(2 * inputs))),
        state_(b_.temporary(Type::bits(2))) {}

  void build() {
    b_.routine().parameters = 3;
    b_.routine().result = b_.temporary(Type::bits(2));
    // A clock that changes with its data comes last, so that it takes the new data as an `always` would.
    std::vector<size_t> order(inputs_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order,
                                  [&](size_t i) { return !table_.storage || table_.storage->clock != i; });
    for (const size_t input : order) {
      const Value mask = b_.constant(mask_of(input));
      const Value before = b_.load(seen_);
      const Value after = b_.blend(mask, b_.load(present_), before);
      b_.when(b_.invert(b_.binary(Code::Eq, before, after)), [&] {
        b_.store(seen_, after);
        b_.store(state_, next_state(input, before, after));
      });
    }
    b_.store(b_.routine().result, b_.load(state_));
  }

 private:
  [[nodiscard]] Bits mask_of(size_t input) const {
    Bits mask(size_t{2} * inputs_);
    mask.set_bit(input, true);
    mask.set_bit(inputs_ + input, true);
    return mask;
  }

  void add_input(TableLogic& logic, Value masks, size_t index) {
    const Value is_low = b_.extract(masks, index, 1);
    logic.add_input(is_low, b_.extract(masks, b_.width(masks) / 2 + index, 1));
  }

  /// The rows for this edge, or for none, that give one of `outputs`. The state and the level before the
  /// change follow the inputs.
  [[nodiscard]] Cover rows_giving(Levels outputs, std::optional<size_t> edge) const {
    Cover cover;
    for (const TableRow& row : table_.rows) {
      const Levels states = row.output == 0               ? row.state & outputs
                            : (row.output & outputs) != 0 ? row.state
                                                          : 0;
      if (row.edge != edge || states == 0) continue;
      Cube& cube = cover.emplace_back(row.inputs);
      cube.insert(cube.end(), {states, edge ? row.before : kAnyLevel});
    }
    return cover;
  }

  Value next_state(size_t input, Value before, Value after) {
    TableLogic logic(b_);
    const Value state = b_.load(state_);
    for (size_t i = 0; i < inputs_; ++i) add_input(logic, after, i);
    add_input(logic, state, 0);
    add_input(logic, before, input);
    // With two states an input is x only before time 0, and leaving that must not lose the initial value.
    const Value has_two_states = b_.invert(logic.has_four_states());
    const Value starts = b_.binary(Code::And, has_two_states, logic.has(inputs_ + 1, kUnknown));
    Value next = b_.mux(starts, state, b_.constant(2, 0));
    for (const std::optional<size_t> edge : {std::optional(input), std::optional<size_t>()}) {
      const Value given =
          b_.concat({logic.holds(rows_giving(kLow, edge)), logic.holds(rows_giving(kHigh, edge))});
      const Value spoiled = b_.binary(Code::And, logic.holds(rows_giving(kUnknown, edge)), b_.invert(starts));
      next = b_.mux(b_.binary(Code::Or, b_.any(given), spoiled), given, next);
    }
    return next;
  }

  Builder& b_;
  const UserPrimitives::Table& table_;
  uint32_t inputs_;
  VariableId seen_;
  VariableId present_;
  VariableId state_;
};

/// What is left of a cover if no input is x.
Cover for_two_states(Cover cover) {
  std::erase_if(cover, [](const Cube& cube) { return std::ranges::count(cube, kUnknown) != 0; });
  for (Cube& cube : cover)
    for (Levels& levels : cube) levels = (levels | kUnknown) == kAnyLevel ? kAnyLevel : levels & ~kUnknown;
  return cover;
}

class InstanceLowering {
 public:
  InstanceLowering(Design& design, const ast::PrimitiveInstanceSymbol& instance,
                   const UserPrimitives::Table& table)
      : design_(design),
        instance_(instance),
        scope_(*instance.getParentScope()),
        table_(table),
        ports_(instance.getPortConnections()) {}

  void lower() {
    if (ports_.size() != instance_.primitiveType.ports.size() || is_open(*ports_[0]))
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

  static bool is_open(const ast::Expression& port) { return port.kind == ExpressionKind::EmptyArgument; }

  Value input(Body& body, size_t index) const {
    const ast::Expression& port = *ports_[index + 1];
    return is_open(port) ? body.builder().constant(floating(1)) : body.value(port);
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
    const bool is_latch = table_.storage && !table_.storage->clock;
    Body body(design_, is_latch && !design_.is_sim() ? Routine::Kind::Latch : Routine::Kind::Always, scope_);
    Builder& b = body.builder();
    // With two states a clock's first value is an edge, which must not overwrite an initial value.
    if (design_.is_sim() && (!table_.storage || (!is_latch && table_.initial != kUnknown))) {
      follow_changes(body);
      body.finish();
      return;
    }
    const Storage& storage = *table_.storage;
    const auto as_storage = [&] { is_latch ? add_latch(body, storage) : add_flip_flop(body, storage); };
    if (design_.is_sim()) {
      const Value has_four_states = TableLogic(b).has_four_states();
      b.when(
          has_four_states, [&] { follow_changes(body); }, as_storage);
    } else {
      as_storage();
    }
    body.finish();
    for (const size_t notifier : storage.notifiers) add_notifier(storage, notifier);
  }

  void follow_changes(Body& body) const {
    Builder& b = body.builder();
    const size_t start = b.routine().code.size();
    std::vector<Value> values;
    for (size_t i = 0; i + 1 < ports_.size(); ++i) values.push_back(input(body, i));
    const std::set<Extent> reads = body.reads_since(start);
    const VariableId seen = design_.add_hidden("$seen", scope_, Type::bits(2 * values.size()));
    {
      TableLogic logic(b);
      const auto masks_of = [&](Value value) {
        return b.concat({b.unary(Code::Known, b.invert(value)), b.unary(Code::Known, value)});
      };
      const Value present = masks_of(b.concat(values));
      const Value next = b.add(Code::Call, Type::bits(2), {b.load(seen), present, masks_of(b.load(state_))},
                               static_cast<int64_t>(table_.step));
      b.store(seen, present);
      const Value is_low = b.extract(next, 0, 1);
      b.store(state_, logic.value_of(is_low, b.extract(next, 1, 1)));
    }
    body.await_change(reads);
  }

  void add_latch(Body& body, const Storage& storage) const {
    Builder& b = body.builder();
    const size_t start = b.routine().code.size();
    b.when(holds(body, storage.loads), [&] { b.store(state_, value_of(body, storage.next)); });
    if (design_.is_sim()) body.await_change(body.reads_since(start));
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

  void add_flip_flop(Body& body, const Storage& storage) const {
    std::vector<Load> loads = {
        {storage.spoils, unknown(1)}, {storage.clears, {Bits(1)}}, {storage.sets, {Bits(1, 1)}}};
    for (Load& load : loads)
      if (design_.is_sim()) load.cover = for_two_states(std::move(load.cover));
    std::erase_if(loads, [](const Load& load) { return load.cover.empty(); });

    // The edge is the clock leaving its rest. One to x spoils the state, and so the way on from x is none.
    Cover active = {Cube(ports_.size() - 1, kAnyLevel)};
    active[0][storage.clock.value_or(0)] = kUnknown | (storage.rises ? kHigh : kLow);
    VariableId clock = VariableId::None;
    std::vector<Value> triggers = {trigger_of(body, active, clock)};
    for (Load& load : loads) triggers.push_back(trigger_of(body, load.cover, load.signal));
    body.builder().wait(std::move(triggers));
    load_or(body, loads, [&] { body.builder().store(state_, value_of(body, storage.next)); });

    if (!design_.is_sim() || loads.empty()) return;
    Body start(design_, Routine::Kind::Initial, scope_);  // A level that is there from the start is no edge.
    in_two_states(start, [&] { load_or(start, loads, [] {}); });
    start.finish();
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

  static void in_two_states(Body& body, const std::function<void()>& build) {
    Builder& b = body.builder();
    const Value has_four_states = TableLogic(b).has_four_states();
    b.when(b.invert(has_four_states), build);
  }

  void add_notifier(const Storage& storage, size_t index) const {
    Body body(design_, Routine::Kind::Always, scope_);
    Builder& b = body.builder();
    (void)input(body, index);
    const std::set<Extent> reads = body.reads_since(0);
    if (reads.empty()) return;
    b.routine().code.clear();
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
    design_.is_sim() ? in_two_states(body, spoil) : spoil();
    body.finish();
  }

  Design& design_;
  const ast::PrimitiveInstanceSymbol& instance_;
  const ast::Scope& scope_;
  const UserPrimitives::Table& table_;
  Arguments ports_;
  VariableId state_ = VariableId::None;
};

}  // namespace

const UserPrimitives::Table& UserPrimitives::table_of(const ast::PrimitiveSymbol& primitive) {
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
    StepBuilder(body.builder(), table, inputs).build();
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
    if (routine.kind != Routine::Kind::Always) continue;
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
