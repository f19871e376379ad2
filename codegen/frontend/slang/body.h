// Lowers statements and expressions into one routine. Each group of methods has a file of its own.
#pragma once
#include "codegen/frontend/slang/design.h"

namespace verilane::lowering {

using Arguments = std::span<const ast::Expression* const>;
using Events = std::vector<const ast::SignalEventControl*>;
using DriveStrengths = std::pair<std::optional<ast::DriveStrength>, std::optional<ast::DriveStrength>>;

/// The left side of an assignment, with its indices computed.
struct Target {
  const ast::Expression* expression = nullptr;  ///< Null if it is no more than a place.
  Value place = Value::None;                    ///< None for a concatenation, a stream or a pattern.
  Value character = Value::None;                ///< An index into the string at `place`.
  std::vector<Target> parts;                    ///< Leftmost first.
};

/// How a continuous assignment, a gate or a port drives.
struct Driver {
  DriveStrengths strengths;
  const ast::TimingControl* delay = nullptr;
  bool is_port = false;
};

/// What a select is taken from, or null.
[[nodiscard]] const ast::Expression* whole_of(const ast::Expression& expression);
/// The variable that an output argument or port stands for.
[[nodiscard]] const ast::Expression& lvalue_of(const ast::Expression& argument);

/// slang marks a force on part of a variable as invalid, with all around it, though simulators allow it.
[[nodiscard]] const ast::Statement& as_written(const ast::Statement& statement);
/// Whether it extends a literal such as `'hz`, which slang would fill with zeros above 32 bits (IEEE
/// 1800, 5.7.1).
[[nodiscard]] bool widens_unknown(const ast::Expression& expression);
/// Empty if it has none.
[[nodiscard]] std::string_view label_of(const ast::Statement& statement);
/// The scope that an argument of a system task names, or null.
[[nodiscard]] const ast::Scope* scope_named(const ast::Expression& expression);

void for_each_operand(const ast::Expression& expression,
                      const std::function<void(const ast::Expression&)>& visit);

/// The members of a list of events, with null for any that is no change or edge.
[[nodiscard]] Events events_of(const ast::TimingControl& control);

// In classes/objects.cpp.
[[nodiscard]] bool is_this(const ast::Symbol& symbol);
/// Whether it is a property or a method that is not static.
[[nodiscard]] bool needs_object(const ast::Symbol& symbol);
/// Whether it is an event, or an array or a structure with some.
[[nodiscard]] bool holds_events(const ast::Type& type);
/// Whether it reaches a member through a handle that could be null.
[[nodiscard]] bool follows_handle(const ast::Expression& expression);

class Body {
 public:
  /// With an `outer` body, this one may use that one's automatic variables, which become its parameters.
  Body(Design& design, Routine::Kind kind, const ast::Scope& scope, Body* outer = nullptr);
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  [[nodiscard]] Builder& builder() { return b_; }
  [[nodiscard]] Heap& heap() const { return design_.heap(); }
  /// Adds the routine to the program.
  RoutineId finish() { return design_.tables().add(std::move(routine_)); }

  // expressions.cpp
  Value value(const ast::Expression& expression);
  /// As if it were assigned to a variable of this type.
  Value value_as(const ast::Expression& expression, const ast::Type& type);
  /// One bit, which may be x.
  Value truth(const ast::Expression& expression);
  /// With 0 for x and z. The inverse of a truth needs it wherever x must count as false.
  Value known(Value value);
  /// An operation, which is done now if its operands are known.
  Value compute(Code code, Type type, std::vector<Value> operands, int64_t n = 0);
  Value compute(Code code, Value a, Value b);

  // conversions.cpp
  Value convert(Value value, const ast::Type& from, const ast::Type& to);
  Value default_of(const ast::Type& type);
  /// Between our layout of a type that is Bits and that of a stream, whose leftmost element is highest.
  /// It is its own inverse.
  Value restream(Value value, const ast::Type& type);
  Value join(const std::vector<Value>& lowest_first);
  Value resize(Value value, uint32_t width, bool is_signed);

  // places.cpp
  Value place_of(const ast::ValueSymbol& symbol);
  Target target(const ast::Expression& expression);
  Value read(const Target& target);
  void drive(const Target& target, Value value, const Driver& driver);
  /// The static places of a target, lowest first.
  std::vector<Value> pieces_of(const Target& target);
  Value assigned_value(const ast::AssignmentExpression& expression);
  /// What an output argument or port receives, when `given` is of the type `from`.
  Value output_value(const ast::Expression& argument, Value given, const ast::Type& from);

  // statements.cpp
  void statement(const ast::Statement& statement);

  // marks.cpp
  /// The `?:` that the right side of an assignment is, and those that its arms are, count as branches.
  void mark_choices_in(const ast::Expression& right);

  // calls.cpp
  Routine subroutine(const ast::SubroutineSymbol& symbol);

  // timing.cpp
  static void process(Design& design, const ast::ProceduralBlockSymbol& block);

  // events.cpp
  [[nodiscard]] std::set<Extent> reads_since(size_t start) const;
  void await_change(const std::set<Extent>& extents);

  // clocking.cpp
  void run_clocking(const ast::ClockingBlockSymbol& block);

 private:
  friend class Attempts;
  friend class Constraints;
  friend class Planner;
  friend class Randomizer;
  friend class Sampler;
  friend class Covergroups;
  using Put = std::function<void(Value place, Value value)>;
  using Visit = std::function<void(Value element, Value index)>;
  struct Message;
  struct Traits {
    bool is_constant = false;
    bool has_effects = false;
    bool is_local = false;  ///< It uses an automatic variable, or a subroutine's reference.
  };
  struct OpenLoop {
    Value end;
    Value pass;
  };
  struct Iterator {
    Value element;
    Value index;
  };
  struct Stretch {
    slang::SourceLocation head;  ///< What begins it, such as `always` or `if`.
    std::optional<int64_t> mark;
    size_t start = 0;  ///< The mark's instruction.
    size_t seen = 0;   ///< None of the instructions before this one ends it.
  };
  struct Choice {
    const ast::Expression* expression = nullptr;
    Value is_reached = Value::None;  ///< None if it always is.
  };

  // expressions.cpp
  Traits traits_of(const ast::Expression& expression);
  [[nodiscard]] slang::ConstantValue evaluate(const ast::Expression& expression) const;
  [[nodiscard]] int64_t integer_of(const ast::Expression& expression) const;
  Value constant(const slang::ConstantValue& value, const ast::Type& type);
  Value real(double number);
  Value real_math(RealFunction function, std::vector<Value> operands);
  Value int_of(const ast::Expression& expression);
  Value real_of(const ast::Expression& expression);
  Value string_of(const ast::Expression& expression);
  Value plus(Value number, int64_t amount);
  Value truth(Value value, const ast::Type& type);
  Value zero_if_unknown(Value value);
  Value only_if(Value condition, Type type, const std::function<Value()>& make);
  Value same(Value a, Value b, const ast::Type& type);
  Value unary(const ast::UnaryExpression& expression);
  Value increment(const ast::UnaryExpression& expression);
  Value binary(const ast::BinaryExpression& expression);
  Value logical(const ast::BinaryExpression& expression);
  Value real_arithmetic(ast::BinaryOperator op, Value a, Value b, const ast::Type& type);
  Value equal(Value a, Value b, const ast::Type& type);
  Value less(Value a, Value b, const ast::Type& type);
  Value conditional(const ast::ConditionalExpression& expression);
  Value condition_of(const auto& conditions);
  Value is_member(Value value, const ast::Type& type, const ast::Expression& item);

  // conversions.cpp
  Value conversion(const ast::ConversionExpression& expression);
  Value convert_array(Value value, const ast::Type& from, const ast::Type& to);
  Value replicate(Value value, uint32_t width);
  Value assemble(const ast::Type& type, std::vector<Value> leftmost_first);
  Value pattern(const ast::AssignmentPatternExpressionBase& expression);
  Value map_pattern(const ast::StructuredAssignmentPatternExpression& expression);
  Value concatenation(const ast::ConcatenationExpression& expression);
  Value replication(const ast::ReplicationExpression& expression);
  Value new_array(const ast::NewArrayExpression& expression);

  // streams.cpp. A stream is Bits or, if its length can vary, a List of single bits, leftmost first.
  Value stream_of(const ast::Expression& expression);
  Value stream_of(Value value, const ast::Type& type);
  Value fixed_stream_of(const ast::Expression& expression);
  Value from_stream(Value stream, const ast::Type& type);
  Value bit_list(Value stream);
  Value take_bits(Value list, Value first, uint32_t width);
  Value reverse_slices(Value stream, uint32_t slice, bool unpacks);
  void unpack(const Target& target, Value stream, const Put& put);

  // places.cpp
  Value place(const ast::Expression& expression);
  Value spill(Value value);
  Value load(Value place);
  Value load(Value place, const ast::Type& type);
  Value as_sampled(Value place);
  Value selection(const ast::Expression& expression);
  Value select(Value array, const ast::Type& type, Value index, bool is_signed, int64_t low, int64_t high);
  Value element_place(const ast::ElementSelectExpression& expression);
  Value range_place(const ast::RangeSelectExpression& expression);
  Value list_slice(const ast::RangeSelectExpression& expression);
  Target select_of_parts(const ast::Expression& expression, const ast::Expression& whole);
  Value field_place(Value whole, const ast::Type& type, const ast::FieldSymbol& field);
  Value position_in(Value list, const ast::Expression& index);
  Value key_of(const ast::Expression& key, const ast::Type& map);
  Value length_of(Value array, const ast::Type& type);
  /// Positions count from the left.
  Value element_at(Value array, const ast::Type& type, Value position);
  void count_up(Value count, const std::function<void(Value)>& body);
  void write(const Target& target, Value value, const Put& put);
  void write(const Target& target, Value value);
  void write_output(const ast::Expression& argument, Value given, const ast::Type& from);
  void make_room(const ast::Expression& expression, Value place);
  void keep_bound(Value queue, const ast::Type& type);
  Value assignment(const ast::AssignmentExpression& expression);

  // statements.cpp
  void dispatch(const ast::Statement& statement);
  void declare(const ast::VariableSymbol& symbol);
  VariableId add_local(const ast::ValueSymbol& symbol, Lifetime lifetime);
  void block(const ast::BlockStatement& statement);
  void named_block(const ast::Scope& scope, const std::function<void(Value)>& body);
  void branch(const ast::ConditionalStatement& statement, bool needs_match);
  void case_statement(const ast::CaseStatement& statement);
  Value matches(const ast::CaseStatement& statement, Value subject, Arguments items);
  void report_overlap(const std::vector<Value>& conditions);
  void random_case(const ast::RandCaseStatement& statement);
  void loop(const ast::Statement& body, const std::function<void(Value)>& before,
            const std::function<void(Value)>& after);
  void repeat(const ast::Expression& count, const std::function<void(Value)>& body);
  void loop_body(const ast::Statement& body, Value end);
  void for_each_index(const ast::ForeachLoopStatement& statement, size_t dimension, Value array,
                      const ast::Type& type, Value end);
  void force(const ast::ProceduralAssignStatement& statement);

  // timing.cpp
  /// Hardware drops the delays of assignments. In an `initial` block they make time pass, which it refuses.
  [[nodiscard]] bool keeps_delays() const {
    return design_.is_sim() || routine_.kind == Routine::Kind::Initial;
  }
  [[nodiscard]] uint64_t ticks_per_unit() const;
  Value ticks(const ast::Expression& delay);
  Value now();
  void await(const ast::TimingControl& control);
  void timed(const ast::TimedStatement& statement);
  void fork(const ast::BlockStatement& statement);
  void spawn(Body& child, bool is_detached);
  Value pass_to(Body& child, Value value);
  Value pass_place_to(Body& child, Value place);
  void assign_later(const ast::AssignmentExpression& expression, Value value);
  [[nodiscard]] const ast::TimingControl* inferred_clock() const;

  // events.cpp
  std::vector<Value> triggers_of(const ast::SignalEventControl& event);
  void await_events(const Events& events);
  Value count_of_changes(const ast::SignalEventControl& event);
  void store_and_count(Value place, Value value);
  void poll_events(const Events& events);
  Value has_reached(bool level, Value before, Value after);
  Value has_changed(ast::EdgeKind edge, const ast::Type& type, Value before, Value after);
  Value has_fired(const ast::SignalEventControl& event, Value changed);
  void await_in(Body& child, const ast::TimingControl& control);
  void await_truth(const ast::Expression& condition);
  Value watched_place(const ast::Expression& expression, bool may_follow = true);
  [[nodiscard]] bool assigns_followed() const;
  /// A hidden variable that a continuous assignment keeps equal to the expression, while any gate is not 0.
  VariableId follower_of(const ast::Expression& expression, const ast::Type& type,
                         VariableId gate = VariableId::None);
  void trigger(Value event, Value delay = Value::None);
  void trigger(const ast::EventTriggerStatement& statement);
  Value is_triggered(Value event);

  // clocking.cpp
  [[nodiscard]] const ast::ClockingBlockSymbol* clocking_named(const ast::Expression& expression) const;
  void await_cycles(const ast::Expression& count);
  Value latest_drive(Value place, const ast::ClockVarSymbol& output);
  Value await_drive(Body& child, const ast::ClockVarSymbol& output, const ast::TimingControl* cycles);
  Value skew_ticks(const ast::ClockingSkew& skew);

  // calls.cpp
  Value call(const ast::CallExpression& call);
  /// Passes the arguments to `run`, which makes the Call, and then takes the outputs.
  Value invoke(const ast::SubroutineSymbol& callee, Arguments arguments,
               const std::function<Value(std::vector<Value>)>& run);
  [[nodiscard]] bool is_by_reference(const ast::FormalArgumentSymbol& formal) const;
  [[nodiscard]] bool is_output(const ast::FormalArgumentSymbol& formal) const;
  Value system_call(const ast::CallExpression& call);
  std::optional<Value> numeric_function(const ast::CallExpression& call);
  std::optional<Value> random_function(const ast::CallExpression& call);
  std::optional<Value> control_task(const ast::CallExpression& call);
  Value array_query(const ast::CallExpression& call);
  Value count_bits(Arguments arguments);
  Value cast(const ast::CallExpression& call);
  Value random_below(Value bound);

  // imports.cpp
  Value call_import(const ast::CallExpression& call, const ast::SubroutineSymbol& import);
  /// The place itself or, in an array, those of the innermost elements, lowest index first.
  void for_each_leaf(Value place, const ast::Type& type, const std::function<void(Value)>& visit);

  // printing.cpp
  std::optional<Value> print_task(const ast::CallExpression& call);
  Value format(std::string_view text, const std::vector<Value>& operands, const std::string& letters);
  bool is_spelled_out(const ast::Expression& expression);
  Value message(Arguments arguments, char radix, std::string_view ending, bool starts_with_format = false);
  void add_argument(Message& message, const std::string& specifier, const ast::Expression& argument);
  Arguments add_format(Message& message, std::string_view text, Arguments arguments);
  Value formatted(Arguments arguments);
  Value pattern_text(Value value, const ast::Type& type);
  void monitor(Arguments arguments, char radix, bool has_file);

  // file_tasks.cpp
  std::optional<Value> file_task(const ast::CallExpression& call);
  Value scan(Arguments arguments, bool reads_file);
  Value scan_format(Arguments arguments);
  Value assign_tokens(Value tokens, Arguments outputs);
  void assign_token(Value token, const ast::Expression& output);
  Value read_bytes(Arguments arguments);
  Value word_at(Value memory, uint32_t width, Value position);
  std::pair<Value, Value> addresses_of(Value memory, const ast::Type& type);
  void read_memory(Arguments arguments, uint32_t digit_bits);
  void write_memory(Arguments arguments, char radix);
  void dump_variables(Arguments arguments);

  // methods.cpp
  Value method(const ast::CallExpression& call);
  Value string_method(const ast::CallExpression& call);
  Value enum_method(const ast::CallExpression& call);
  Value enum_name(Value value, const ast::Type& type);
  Value character_at(Value text, Value index);
  Value with_character(Value text, Value index, Value character);
  std::optional<Value> container_method(const ast::CallExpression& call, Value array);
  Value step_key(const ast::CallExpression& call, Value map);
  void for_each(Value array, const ast::Type& type, const Visit& visit);
  void append(Value list, Value element);
  Value with_value(const ast::CallExpression& call, Value element, Value index);
  Value reduce(const ast::CallExpression& call, Value array);
  Value locate(const ast::CallExpression& call, Value array);
  void reorder(const ast::CallExpression& call, Value array);

  // assertions.cpp
  void check(ast::AssertionKind kind, Value holds, const ast::Statement& statement,
             const ast::Statement* if_true, const ast::Statement* if_false);
  void judge(ast::AssertionKind kind, Value holds, const ast::Statement& statement,
             const ast::Statement* if_true, const ast::Statement* if_false);
  /// One bit.
  Value assertion_mode(AssertionMode mode);
  void deferred_assertion(const ast::ImmediateAssertionStatement& statement);
  void switch_assertions(std::string_view task, Arguments arguments);
  void concurrent_assertion(const ast::ConcurrentAssertionStatement& statement);
  std::optional<Value> sampled_function(const ast::CallExpression& call);
  Value sampled(const ast::Expression& expression);
  Value past(const ast::Expression& expression, int64_t cycles, const ast::Expression* gate,
             const ast::Expression* clock);

  // marks.cpp
  int64_t add_mark(Point::Kind kind, std::string name, slang::SourceLocation where,
                   Value is_reached = Value::None);
  void add_lines(int64_t mark, slang::SourceLocation head, slang::SourceRange range);
  bool is_marked(const ast::Statement& body);
  /// Lowers the body of a process, a subroutine or a loop.
  void marked_block(slang::SourceLocation head, const ast::Statement& body);
  std::optional<int64_t> marked_arm(Point::Kind kind, std::string name, slang::SourceLocation head,
                                    const ast::Statement* body, const std::function<void()>& lower);
  bool has_stretch_ended();
  void mark_statement(const ast::Statement& statement);
  std::array<Choice, 2> mark_choice(const ast::ConditionalExpression& expression, Value condition);

  // attempts.cpp
  void check_property(const ast::ConcurrentAssertionStatement& statement);

  // classes/objects.cpp
  void add_this();
  Value self();
  /// The handle, which fails the lane if it is null.
  Value object(const ast::Expression& handle, std::string_view member);
  Value property_place(const ast::ValueSymbol& property, Value handle);
  /// What `a.name` or a bare name stands for, or null.
  [[nodiscard]] const ast::Symbol* member_named(const ast::Expression& expression) const;
  Value member_place(const ast::MemberAccessExpression& access);
  Value new_object(const ast::NewClassExpression& expression);
  void construct(const ast::ClassType& type, Value handle, const ast::CallExpression* call);
  void begin_constructor(const ast::ClassType& type);
  void begin_object(const ast::ClassType& type, const ast::CallExpression* base_call);
  Value copy_object(const ast::CopyClassExpression& expression);
  /// Calls a method that the script makes, once for each class and purpose. Places follow the handle.
  Value call_made(const ast::ClassType& type, int purpose, const std::vector<Value>& arguments, Type result,
                  const std::function<Value(Body&, const std::vector<Value>&)>& script);
  Value receiver_of(const ast::CallExpression& call, const ast::Expression* handle);
  Value method_call(const ast::CallExpression& call);
  Value fits_class(Value handle, const ast::Type& type);
  Value object_text(Value handle, const ast::Type& type);
  /// Returns whether events are handles already. If not, the design will be lowered again.
  bool note_shared_event();
  /// What a place holds, where events are handles. An event is made when it is first used.
  Value event_handle(Value place);
  /// Makes those that a place holds and that have not been used yet, so that a copy shares them.
  void make_events(Value place, const ast::Type& type);
  /// Where an event's triggers are counted.
  Value event_place(const ast::Expression& event);

  // classes/interfaces.cpp. A virtual interface is *open* until code is being made for one of its instances.
  [[nodiscard]] const ast::InstanceSymbol* instance_behind(const ast::Expression& handle) const;
  [[nodiscard]] const ast::Symbol& member_behind(const ast::Expression& handle,
                                                 const ast::Symbol& member) const;
  /// What a name stands for, or null if it is no name.
  [[nodiscard]] const ast::Symbol* symbol_of(const ast::Expression& expression) const;
  [[nodiscard]] const ast::Symbol* root_symbol_of(const ast::Expression& expression) const;
  /// One whose instance must be known before this can be lowered, or null.
  [[nodiscard]] const ast::Expression* open_interface(const ast::Expression& expression) const;
  [[nodiscard]] const ast::Expression* open_interface(const ast::TimingControl& control) const;
  void for_each_instance(const ast::Expression& handle, const std::function<void()>& lower);
  void await_through(const ast::Expression& handle, const ast::TimingControl& control);
  Value through_interface(const ast::Expression& handle, const ast::Expression& expression);
  Value interface_value(const ast::Symbol& symbol, const ast::Type& type);

  // classes/built_ins.cpp
  void construct_built_in(const ast::ClassType& type, Value handle, const ast::Expression& argument);
  Value built_in_call(const ast::CallExpression& call, Value handle);
  Value mailbox_call(const ast::CallExpression& call, const ast::ClassType& type, Value handle);
  Value semaphore_call(const ast::CallExpression& call, const ast::ClassType& type, Value handle);
  Value process_call(const ast::CallExpression& call, const ast::ClassType& type, Value handle);

  // classes/randomize.cpp
  Value randomize(const ast::CallExpression& call);
  void write_variable(const ast::Expression& variable, Value given);
  Value mode_method(const ast::Expression& named, Arguments arguments);
  Value random_method(const ast::CallExpression& call, Value handle);
  void seed_object(const ast::ClassType& type, Value handle);
  Value state_of_text(const ast::Expression& text);

  Design& design_;
  Routine routine_;
  Builder b_;
  Body* outer_;
  const ast::Scope* scope_;

  std::unordered_map<const ast::Symbol*, VariableId> locals_;
  std::vector<const ast::ValueSymbol*> captured_;  ///< The outer body's, in the order of their parameters.
  std::vector<Value> passed_;                      ///< The outer body's operands for the other parameters.
  std::unordered_map<const ast::Symbol*, Iterator> iterators_;
  std::unordered_map<const ast::Expression*, Traits> traits_;
  std::vector<OpenLoop> loops_;
  Value return_block_ = Value::None;
  const ast::SubroutineSymbol* subroutine_ = nullptr;
  std::set<VariableId> followed_;  ///< What the followers of its events read.
  bool polls_ = false;             ///< Its events have no followers.
  VariableId this_ = VariableId::None;

  // What an expression means can depend on where it stands.
  const Target* compound_target_ = nullptr;     ///< The `a` of `a += b`.
  Value list_ = Value::None;                    ///< The queue whose last index `$` is.
  const ast::Expression* discarded_ = nullptr;  ///< The expression that stands as a statement.
  const ast::TimingControl* clock_ = nullptr;
  Value subject_ = Value::None;          ///< The object that bare members belong to, if it is not `this`.
  Value default_subject_ = Value::None;  ///< The same, for the defaults of the call in hand.
  /// In a constraint: a place that stands for an expression, or None.
  std::function<Value(const ast::Expression&)> stand_in_;
  std::vector<std::pair<const ast::Expression*, const ast::InstanceSymbol*>> instances_;
  bool is_printing_object_ = false;
  bool marks_lines_ = false;
  Stretch stretch_;
  Choice choice_;
  slang::SourceLocation statement_;  ///< The start of the innermost.
  const ast::Statement* else_if_ = nullptr;
  bool is_assertion_ = false;  ///< The process is a concurrent assertion, and so waits for its clock itself.
  bool only_reads_ = false;    ///< A place is wanted only for what it holds.
  bool samples_ = false;       ///< Static variables are read as they were when the time step began.
  bool drives_clocked_ = false;  ///< A clocking block's variable stands for its signal.
};

/// Gives a variable a value until the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

Value Body::condition_of(const auto& conditions) {
  if (conditions.size() != 1 || conditions[0].pattern != nullptr) design_.refuse("pattern matching");
  return truth(*conditions[0].expr);
}

/// The argument at `index`, or null if it is absent or left empty.
[[nodiscard]] inline const ast::Expression* optional_argument(Arguments arguments, size_t index) {
  const bool is_given = index < arguments.size() && arguments[index]->kind != ExpressionKind::EmptyArgument;
  return is_given ? arguments[index] : nullptr;
}

}  // namespace verilane::lowering
