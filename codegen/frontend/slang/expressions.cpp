// Operators. slang has already sized their operands.
#include <bit>

#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/covergroups.h"
#include "codegen/ir/program/evaluate.h"

namespace verilane::lowering {
namespace {

using Binary = ast::BinaryOperator;
using Unary = ast::UnaryOperator;

/// slang copies a whole parameter to select from it, so we select from larger ones ourselves.
constexpr uint64_t kMaxFoldedBits = 4096;

struct OperandVisitor {
  const std::function<void(const ast::Expression&)>& each;
  bool is_operand = false;

  template <class Node>
  void visit(const Node& node) const {
    if constexpr (std::derived_from<Node, ast::Expression>) {
      if (is_operand) {
        each(node);
      } else if constexpr (requires { node.visitExprs(*this); }) {
        node.visitExprs(OperandVisitor{each, true});
      }
    }
  }
};

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// Its result follows from the type of its argument, wherever that has a fixed size.
bool is_query(std::string_view name) {
  return is_one_of(name, {"$bits", "$typename", "$isunbounded", "$low", "$high", "$left", "$right", "$size",
                          "$increment", "$dimensions", "$unpacked_dimensions"});
}

bool is_pure_function(std::string_view name) {
  return is_query(name) ||
         is_one_of(name, {"$signed",     "$unsigned", "$clog2",     "$countbits", "$countones",
                          "$onehot",     "$onehot0",  "$isunknown", "$itor",      "$realtobits",
                          "$bitstoreal", "$ln",       "$log10",     "$exp",       "$sqrt",
                          "$floor",      "$ceil",     "$pow",       "$sin",       "$cos"});
}

bool only_reads(std::string_view name) {
  return is_one_of(name, {"$past", "$rose", "$fell", "$stable", "$changed", "$sampled", "$time", "$realtime",
                          "$stime", "$rtoi", "$test$plusargs", "size", "len", "exists", "name", "triggered"});
}

bool is_unknown(const Constant* known) {
  return known != nullptr && known->x.width() + known->z.width() != 0;
}

/// A match with wildcards, or the condition of a choice between reals; else null.
const ast::Expression* doubtful_part(const ast::Expression& expression) {
  if (const auto* choice = expression.as_if<ast::ConditionalExpression>())
    return expression.type->isFloating() ? choice->conditions[0].expr.get() : nullptr;
  const auto* binary = expression.as_if<ast::BinaryExpression>();
  const bool is_match = binary != nullptr && (binary->op == ast::BinaryOperator::WildcardEquality ||
                                              binary->op == ast::BinaryOperator::WildcardInequality);
  return is_match || expression.kind == ExpressionKind::Inside ? &expression : nullptr;
}

bool is_parameter(const ast::Symbol& symbol) {
  return symbol.kind == SymbolKind::Parameter || symbol.kind == SymbolKind::EnumValue ||
         symbol.kind == SymbolKind::Specparam;
}

}  // namespace

void for_each_operand(const ast::Expression& expression,
                      const std::function<void(const ast::Expression&)>& visit) {
  expression.visit(OperandVisitor{visit});
}

Body::Body(Design& design, Routine::Kind kind, const ast::Scope& scope, Body* outer)
    : design_(design),
      routine_{.kind = kind, .scope = design.scope_of(scope), .location = design.location()},
      b_(design.tables(), routine_),
      outer_(outer),
      scope_(&scope),
      clock_(outer == nullptr ? nullptr : outer->clock_),
      marks_lines_(outer == nullptr ? design.marks().wants_lines() : outer->marks_lines_) {}

Body::Traits Body::traits_of(const ast::Expression& expression) {
  if (ast::ValueExpressionBase::isKind(expression.kind)) {
    const ast::ValueSymbol& symbol = expression.as<ast::ValueExpressionBase>().symbol;
    const auto* variable = symbol.as_if<ast::VariableSymbol>();
    return {.is_constant = is_parameter(symbol) && expression.type->getBitstreamWidth() <= kMaxFoldedBits,
            .is_local = variable != nullptr &&
                        (!design_.repairs().is_static(*variable) ||
                         (symbol.kind == SymbolKind::FormalArgument && symbol.getType().isEvent()))};
  }
  if (expression.kind >= ExpressionKind::IntegerLiteral && expression.kind <= ExpressionKind::StringLiteral)
    return {.is_constant = expression.kind != ExpressionKind::UnboundedLiteral};
  if (const auto found = traits_.find(&expression); found != traits_.end()) return found->second;

  // Patterns are ours to fold, since slang may not have them in order yet. It also skips what a function
  // prints.
  Traits traits = {.is_constant = (expression.kind >= ExpressionKind::UnaryOp &&
                                   expression.kind <= ExpressionKind::TypeReference) ||
                                  expression.kind == ExpressionKind::ValueRange ||
                                  expression.kind == ExpressionKind::MinTypMax};
  traits.is_constant = traits.is_constant && !widens_unknown(expression);
  const auto* call = expression.as_if<ast::CallExpression>();
  if (call != nullptr) {
    const std::string_view name = call->isSystemCall() ? call->getSubroutineName() : "";
    traits = {.is_constant = is_pure_function(name),
              .has_effects = !is_pure_function(name) && !only_reads(name)};
  }
  const auto* operation = expression.as_if<ast::UnaryExpression>();
  if (expression.kind == ExpressionKind::Assignment ||
      (operation != nullptr && ast::OpInfo::isLValue(operation->op)))
    traits = {.has_effects = true};
  const std::function<void(const ast::Expression&)> add = [&](const ast::Expression& operand) {
    const Traits inner = traits_of(operand);
    traits = {traits.is_constant && inner.is_constant, traits.has_effects || inner.has_effects,
              traits.is_local || inner.is_local};
  };
  if (follows_handle(expression) || expression.kind == ExpressionKind::NewClass ||
      expression.kind == ExpressionKind::CopyClass)
    traits = {.has_effects = true, .is_local = true};
  for_each_operand(expression, add);
  // slang gives x for a match that known bits rule out, and 0 for equal reals under an unknown condition.
  if (const ast::Expression* doubt = traits.is_constant ? doubtful_part(expression) : nullptr)
    traits.is_constant = !evaluate(*doubt).hasUnknown();
  if (call != nullptr && is_query(call->getSubroutineName()) && !evaluate(expression).bad())
    traits = {.is_constant = true};
  return traits_[&expression] = traits;
}

slang::ConstantValue Body::evaluate(const ast::Expression& expression) const {
  ast::EvalContext context(ast::ASTContext(*scope_, ast::LookupLocation::max),
                           ast::EvalFlags::SpecparamsAllowed);
  return expression.eval(context);
}

int64_t Body::integer_of(const ast::Expression& expression) const {
  const slang::ConstantValue number = evaluate(expression).convertToInt();
  const std::optional<int64_t> known = number.isInteger() ? number.integer().as<int64_t>() : std::nullopt;
  if (!known) design_.fail("verilog-error", "this must be a known constant");
  return *known;
}

Value Body::constant(const slang::ConstantValue& value, const ast::Type& type) {
  if (type.isString()) {
    std::string text = value.convertToStr().str();
    std::erase(text, '\0');
    return b_.text(text);
  }
  if (design_.type_of(type).is_bits()) return b_.constant(design_.bits_of(value, type));
  if (value.isMap()) {
    if (value.map()->defaultValue) design_.refuse("a default for an associative array");
    const Value map = spill(b_.add(Code::Default, design_.type_of(type)));
    const ast::Type* key_type = type.getAssociativeIndexType();
    for (const auto& [key, element] : *value.map()) {
      const Value index =
          constant(key, key_type != nullptr ? *key_type : design_.compilation().getType(64, {}));
      const Value item = constant(element, *type.getArrayElementType());
      b_.store(b_.add(Code::Element, b_.type(item), {map, index}), item);
    }
    return b_.load(map);
  }
  std::vector<Value> parts;
  for (const slang::ConstantValue& part : value)
    parts.push_back(constant(part, type.isUnpackedStruct() ? fields_of(type)[parts.size()]->getType()
                                                           : *type.getArrayElementType()));
  return assemble(type, std::move(parts));
}

Value Body::compute(Code code, Type type, std::vector<Value> operands, int64_t n) {
  std::vector<const Bits*> known;
  for (const Value operand : operands) {
    const Constant* given = b_.constant_of(operand);
    if (given == nullptr || given->x.width() != 0 || given->z.width() != 0 || !can_evaluate(code))
      return b_.add(code, type, std::move(operands), n);
    known.push_back(&given->value);
  }
  return b_.constant(program::evaluate({code, type, std::move(operands), n}, known));
}

Value Body::compute(Code code, Value a, Value b) { return compute(code, b_.type(a), {a, b}); }

Value Body::real(double number) { return b_.constant(64, std::bit_cast<uint64_t>(number)); }

Value Body::real_math(RealFunction function, std::vector<Value> operands) {
  return compute(Code::RealMath, Type::bits(64), std::move(operands), static_cast<int64_t>(function));
}

Value Body::plus(Value number, int64_t amount) {
  if (amount == 0) return number;
  return compute(amount < 0 ? Code::Sub : Code::Add, number, b_.constant(b_.width(number), std::abs(amount)));
}

Value Body::value_as(const ast::Expression& expression, const ast::Type& type) {
  if (type.isEvent() && routine_.kind != Routine::Kind::Assign) note_shared_event();  // A port only follows.
  return convert(value(expression), *expression.type, type);
}

Value Body::int_of(const ast::Expression& expression) {
  return value_as(expression, design_.compilation().getIntType());
}

Value Body::real_of(const ast::Expression& expression) {
  return value_as(expression, design_.compilation().getRealType());
}

Value Body::string_of(const ast::Expression& expression) {
  return value_as(expression, design_.compilation().getStringType());
}

Value Body::value(const ast::Expression& expression) {
  design_.look_at(expression.sourceRange.start());
  if (expression.bad()) design_.fail("verilog-error", "this expression has no meaning");
  if (traits_of(expression).is_constant && expression.kind != ExpressionKind::Streaming)
    if (const slang::ConstantValue known = evaluate(expression)) return constant(known, *expression.type);

  if (const ast::Expression* handle = open_interface(expression))
    return through_interface(*handle, expression);

  switch (expression.kind) {
    case ExpressionKind::ArbitrarySymbol:
    case ExpressionKind::NamedValue:
    case ExpressionKind::HierarchicalValue:
    case ExpressionKind::ElementSelect:
    case ExpressionKind::RangeSelect:
    case ExpressionKind::MemberAccess: return selection(expression);
    case ExpressionKind::UnaryOp: return unary(expression.as<ast::UnaryExpression>());
    case ExpressionKind::BinaryOp: return binary(expression.as<ast::BinaryExpression>());
    case ExpressionKind::ConditionalOp: return conditional(expression.as<ast::ConditionalExpression>());
    case ExpressionKind::Inside: {
      const auto& inside = expression.as<ast::InsideExpression>();
      const Value subject = value(inside.left());
      Value found = Value::None;
      for (const ast::Expression* item : inside.rangeList()) {
        const Value matched = is_member(subject, *inside.left().type, *item);
        found = found == Value::None ? matched : compute(Code::Or, found, matched);
      }
      return found;
    }
    case ExpressionKind::Assignment: return assignment(expression.as<ast::AssignmentExpression>());
    case ExpressionKind::Concatenation: return concatenation(expression.as<ast::ConcatenationExpression>());
    case ExpressionKind::Replication: return replication(expression.as<ast::ReplicationExpression>());
    case ExpressionKind::Streaming: return stream_of(expression);
    case ExpressionKind::Call: return call(expression.as<ast::CallExpression>());
    case ExpressionKind::Conversion: return conversion(expression.as<ast::ConversionExpression>());
    case ExpressionKind::LValueReference: return read(*compound_target_);
    case ExpressionKind::SimpleAssignmentPattern:
      return pattern(expression.as<ast::SimpleAssignmentPatternExpression>());
    case ExpressionKind::StructuredAssignmentPattern:
      return pattern(expression.as<ast::StructuredAssignmentPatternExpression>());
    case ExpressionKind::ReplicatedAssignmentPattern:
      return pattern(expression.as<ast::ReplicatedAssignmentPatternExpression>());
    case ExpressionKind::NewArray: return new_array(expression.as<ast::NewArrayExpression>());
    case ExpressionKind::MinTypMax: return value(expression.as<ast::MinTypMaxExpression>().selected());
    case ExpressionKind::UnboundedLiteral:
      if (list_ == Value::None) design_.refuse("'$' in this place");
      return plus(b_.add(Code::Size, kInt, {as_sampled(list_)}), -1);
    case ExpressionKind::AssertionInstance: {  // A `let`.
      const auto* simple =
          expression.as<ast::AssertionInstanceExpression>().body.as_if<ast::SimpleAssertionExpr>();
      if (simple == nullptr || simple->repetition) design_.refuse("a sequence as a value");
      return value(simple->expr);
    }
    case ExpressionKind::NewClass: return new_object(expression.as<ast::NewClassExpression>());
    case ExpressionKind::CopyClass: return copy_object(expression.as<ast::CopyClassExpression>());
    case ExpressionKind::NewCovergroup:
      return design_.covergroups().make(*this, expression.as<ast::NewCovergroupExpression>());
    case ExpressionKind::TaggedUnion: design_.refuse("a tagged union");
    default:
      design_.refuse(fmt::format("an expression of the kind {} in this place", toString(expression.kind)));
  }
}

Value Body::truth(const ast::Expression& expression) { return truth(value(expression), *expression.type); }

Value Body::truth(Value value, const ast::Type& type) {
  if (type.isFloating()) return b_.invert(b_.binary(Code::RealEq, value, real(0)));
  if (type.isString()) return b_.any(b_.add(Code::Length, kInt, {value}));
  if (type.isEvent()) {
    note_shared_event();
    return b_.invert(b_.binary(Code::Eq, value, b_.constant(b_.width(value), kNullEvent)));
  }
  return b_.width(value) == 1 ? value : compute(Code::ReduceOr, kBit, {value});
}

Value Body::known(Value value) {
  const Constant* given = b_.constant_of(value);
  return given != nullptr ? b_.constant(Bits(given->value)) : b_.unary(Code::Known, value);
}

/// A sum is x throughout if any bit is.
Value Body::zero_if_unknown(Value value) {
  return known(compute(Code::Add, value, b_.constant(b_.width(value), 0)));
}

/// For an operand with effects. Unless the condition is 1, the result is the default.
Value Body::only_if(Value condition, Type type, const std::function<Value()>& make) {
  const VariableId made = b_.temporary(type);
  const auto nothing = [&] {
    return type.is_bits()        ? b_.constant(type.number, 0)
           : type.is_aggregate() ? b_.add(Code::Default, type)
                                 : b_.text("");
  };
  b_.when(
      condition, [&] { b_.store(made, make()); }, [&] { b_.store(made, nothing()); });
  return b_.load(made);
}

Value Body::unary(const ast::UnaryExpression& expression) {
  if (ast::OpInfo::isLValue(expression.op)) return increment(expression);
  const Value a = value(expression.operand());
  switch (expression.op) {
    case Unary::Plus: return a;
    case Unary::Minus:
      if (expression.type->isFloating()) return real_math(RealFunction::Negate, {a});
      return b_.binary(Code::Sub, b_.constant(b_.width(a), 0), a);
    case Unary::BitwiseNot: return b_.invert(a);
    case Unary::BitwiseAnd: return b_.invert(b_.unary(Code::ReduceOr, b_.invert(a)));
    case Unary::BitwiseNand: return b_.unary(Code::ReduceOr, b_.invert(a));
    case Unary::BitwiseOr: return b_.unary(Code::ReduceOr, a);
    case Unary::BitwiseNor: return b_.invert(b_.unary(Code::ReduceOr, a));
    case Unary::BitwiseXor: return b_.unary(Code::ReduceXor, a);
    case Unary::BitwiseXnor: return b_.invert(b_.unary(Code::ReduceXor, a));
    case Unary::LogicalNot: return b_.invert(truth(a, *expression.operand().type));
    default: design_.refuse(fmt::format("the operator {}", toString(expression.op)));
  }
}

Value Body::increment(const ast::UnaryExpression& expression) {
  const int step = expression.op == Unary::Preincrement || expression.op == Unary::Postincrement ? 1 : -1;
  const ast::Type& type = *expression.operand().type;
  const Target changed = target(expression.operand());
  const Value before = read(changed);
  const Value after =
      type.isFloating() ? real_arithmetic(Binary::Add, before, real(step), type) : plus(before, step);
  write(changed, after);
  return convert(
      expression.op == Unary::Preincrement || expression.op == Unary::Predecrement ? after : before, type,
      *expression.type);
}

Value Body::equal(Value a, Value b, const ast::Type& type) {
  if (type.isEvent()) note_shared_event();
  return b_.binary(type.isFloating() ? Code::RealEq : Code::Eq, a, b);
}

Value Body::same(Value a, Value b, const ast::Type& type) {
  return type.isFourState() ? b_.binary(Code::Same, a, b) : equal(a, b, type);
}

Value Body::less(Value a, Value b, const ast::Type& type) {
  if (type.isString()) return b_.extract(b_.add(Code::Compare, kInt, {a, b}), 31, 1);
  return b_.binary(type.isFloating() ? Code::RealLess
                   : type.isSigned() ? Code::SignedLess
                                     : Code::Less,
                   a, b);
}

Value Body::real_arithmetic(Binary op, Value a, Value b, const ast::Type& type) {
  static const std::map<Binary, RealFunction> functions = {{Binary::Add, RealFunction::Add},
                                                           {Binary::Subtract, RealFunction::Sub},
                                                           {Binary::Multiply, RealFunction::Mul},
                                                           {Binary::Divide, RealFunction::Div},
                                                           {Binary::Power, RealFunction::Pow}};
  if (!functions.contains(op)) design_.refuse(fmt::format("'{}' on reals", ast::OpInfo::getText(op)));
  return convert(real_math(functions.at(op), {a, b}), design_.compilation().getRealType(), type);
}

Value Body::logical(const ast::BinaryExpression& expression) {
  Value a = truth(expression.left());
  if (expression.op == Binary::LogicalEquivalence) return b_.binary(Code::Eq, a, truth(expression.right()));
  if (expression.op == Binary::LogicalImplication) a = b_.invert(a);
  const bool is_and = expression.op == Binary::LogicalAnd;
  const auto right = [&] { return truth(expression.right()); };
  const Value b = traits_of(expression.right()).has_effects
                      ? only_if(b_.invert(known(is_and ? b_.invert(a) : a)), kBit, right)
                      : right();
  return b_.binary(is_and ? Code::And : Code::Or, a, b);
}

Value Body::binary(const ast::BinaryExpression& expression) {
  const Binary op = expression.op;
  if (op >= Binary::LogicalAnd && op <= Binary::LogicalEquivalence) return logical(expression);
  const ast::Type& right_type = *expression.right().type;
  const bool takes_right_type = expression.left().type->isNull() || right_type.isString() ||
                                (right_type.isFloating() && !expression.left().type->isFloating());
  const ast::Type& type = takes_right_type ? right_type : *expression.left().type;
  const Value a = value_as(expression.left(), type);
  const bool is_amount = ast::OpInfo::isShift(op) || (op == Binary::Power && !type.isFloating());
  const Value b =
      is_amount || type.isIntegral() ? value(expression.right()) : value_as(expression.right(), type);
  if (type.isFloating() && !ast::OpInfo::isComparison(op)) return real_arithmetic(op, a, b, *expression.type);

  const bool sees_unknowns = type.isIntegral() && (type.isFourState() || right_type.isFourState());
  const auto match = [&](Code code) { return sees_unknowns ? b_.binary(code, a, b) : equal(a, b, type); };
  const auto is_same = [&] { return same(a, b, type.isFourState() ? type : right_type); };
  // In two states too, a comparison with a literal x or z is x unless the other bits differ.
  const bool has_unknown = is_unknown(b_.constant_of(a)) || is_unknown(b_.constant_of(b));
  const auto if_differs = [&](uint64_t result) {
    const Value may_match = b_.binary(Code::MatchX, a, b);
    const Value x = b_.constant(unknown(1));
    return b_.mux(may_match, x, b_.constant(1, result));
  };
  // Where one is not a number, neither is at most the other.
  const auto at_most = [&](Value low, Value high) {
    if (!type.isFloating()) return b_.invert(less(high, low, type));
    const Value is_less = less(low, high, type);
    return b_.binary(Code::Or, is_less, equal(low, high, type));
  };
  switch (op) {
    case Binary::Add: return b_.binary(Code::Add, a, b);
    case Binary::Subtract: return b_.binary(Code::Sub, a, b);
    case Binary::Multiply: return b_.binary(Code::Mul, a, b);
    case Binary::Divide: return b_.binary(expression.type->isSigned() ? Code::SignedDiv : Code::Div, a, b);
    case Binary::Mod: return b_.binary(expression.type->isSigned() ? Code::SignedRem : Code::Rem, a, b);
    case Binary::BinaryAnd: return b_.binary(Code::And, a, b);
    case Binary::BinaryOr: return b_.binary(Code::Or, a, b);
    case Binary::BinaryXor: return b_.binary(Code::Xor, a, b);
    case Binary::BinaryXnor: return b_.invert(b_.binary(Code::Xor, a, b));
    case Binary::Equality: return has_unknown ? if_differs(0) : equal(a, b, type);
    case Binary::Inequality: return has_unknown ? if_differs(1) : b_.invert(equal(a, b, type));
    case Binary::CaseEquality: return is_same();
    case Binary::CaseInequality: return b_.invert(is_same());
    case Binary::WildcardEquality: return match(Code::MatchPattern);
    case Binary::WildcardInequality: return b_.invert(match(Code::MatchPattern));
    case Binary::LessThan: return less(a, b, type);
    case Binary::GreaterThan: return less(b, a, type);
    case Binary::LessThanEqual: return at_most(a, b);
    case Binary::GreaterThanEqual: return at_most(b, a);
    case Binary::LogicalShiftLeft:
    case Binary::ArithmeticShiftLeft: return b_.binary(Code::Shl, a, b);
    case Binary::LogicalShiftRight: return b_.binary(Code::Shr, a, b);
    case Binary::ArithmeticShiftRight:
      return b_.binary(expression.type->isSigned() ? Code::SignedShr : Code::Shr, a, b);
    case Binary::Power:
      return b_.add(Code::Power, b_.type(a), {a, b},
                    (expression.type->isSigned() ? 1 : 0) | (right_type.isSigned() ? 2 : 0));
    default: design_.refuse(fmt::format("the operator '{}'", ast::OpInfo::getText(op)));
  }
}

Value Body::conditional(const ast::ConditionalExpression& expression) {
  const Value condition = condition_of(expression.conditions);
  const std::array<Choice, 2> choices =
      b_.constant_of(condition) == nullptr ? mark_choice(expression, condition) : std::array<Choice, 2>();
  const auto side = [&](const ast::Expression& given, Choice choice) {
    const Scoped inner(choice_, choice);
    return value_as(given, *expression.type);
  };
  const auto left = [&] { return side(expression.left(), choices[0]); };
  const auto right = [&] { return side(expression.right(), choices[1]); };
  if (const Constant* given = b_.constant_of(condition); given != nullptr && !is_unknown(given))
    return given->value.is_zero() ? right() : left();
  // If the condition is x, both sides count.
  const Type type = design_.type_of(*expression.type);
  const Value if_true = traits_of(expression.left()).has_effects
                            ? only_if(b_.invert(known(b_.invert(condition))), type, left)
                            : left();
  const Value if_false =
      traits_of(expression.right()).has_effects ? only_if(b_.invert(known(condition)), type, right) : right();
  const Value chosen = b_.mux(condition, if_true, if_false);
  return expression.type->isFloating() ? zero_if_unknown(chosen) : chosen;
}

Value Body::is_member(Value subject, const ast::Type& type, const ast::Expression& item) {
  const auto matches_one = [&](Value other, const ast::Type& other_type) {
    if (type.isIntegral() && other_type.isFourState()) return b_.binary(Code::MatchPattern, subject, other);
    return equal(subject, other, type);
  };
  if (const auto* range = item.as_if<ast::ValueRangeExpression>()) {
    if (range->rangeKind != ast::ValueRangeKind::Simple) design_.refuse("a range with a tolerance");
    Value outside = b_.constant(1, 0);
    if (!range->left().unwrapImplicitConversions().type->isUnbounded())
      outside = less(subject, value_as(range->left(), type), type);
    if (!range->right().unwrapImplicitConversions().type->isUnbounded())
      outside = b_.binary(Code::Or, outside, less(value_as(range->right(), type), subject, type));
    return b_.invert(outside);
  }
  if (!item.type->isUnpackedArray() || type.isUnpackedArray())
    return matches_one(value_as(item, type), *item.type);

  const Value found = spill(b_.constant(1, 0));
  const std::function<void(Value, const ast::Type&)> search = [&](Value where, const ast::Type& held) {
    if (held.isUnpackedArray()) {
      for_each(where, held, [&](Value element, Value) { search(element, *held.getArrayElementType()); });
      return;
    }
    Value other = load(where);
    other = held.isIntegral() && type.isIntegral() ? resize(other, b_.width(subject), type.isSigned())
                                                   : convert(other, held, type);
    const Value matched = matches_one(other, held);
    b_.store(found, b_.binary(Code::Or, b_.load(found), matched));
  };
  search(place(item), *item.type);
  return b_.load(found);
}

}  // namespace verilane::lowering
