#include "codegen/frontend/slang/classes/constraints.h"

#include <slang/syntax/AllSyntax.h>

namespace verilane::lowering {
namespace {

using solver::Op;

void flatten(const ast::Constraint& constraint, Item item, std::vector<Item>& items) {
  const auto within = [&](Item::Step step, const ast::Constraint& body) {
    Item inner = item;
    inner.path.push_back(step);
    flatten(body, std::move(inner), items);
  };
  if (const auto* list = constraint.as_if<ast::ConstraintList>()) {
    for (const ast::Constraint* each : list->list) flatten(*each, item, items);
  } else if (const auto* implication = constraint.as_if<ast::ImplicationConstraint>()) {
    within({&implication->predicate}, implication->body);
  } else if (const auto* branch = constraint.as_if<ast::ConditionalConstraint>()) {
    within({&branch->predicate}, branch->ifBody);
    if (branch->elseBody != nullptr) within({&branch->predicate, true}, *branch->elseBody);
  } else if (const auto* loop = constraint.as_if<ast::ForeachConstraint>()) {
    within({.loop = loop}, loop->body);
  } else if (!constraint.bad() || constraint.syntax != nullptr) {  // A prototype need have no body.
    item.leaf = &constraint;
    items.push_back(std::move(item));
  }
}

/// A constraint and those that override it have one mode.
const ast::Symbol& first_declaration(const ast::Symbol& member) {
  if (member.kind != SymbolKind::ConstraintBlock) return member;
  const ast::ClassType* base = base_of(*owner_of(member));
  const ast::Symbol* older = base == nullptr ? nullptr : base->find(member.name);
  return older != nullptr && older->kind == member.kind ? first_declaration(*older) : member;
}

}  // namespace

const ast::Expression* Item::expression() const {
  const auto* given = leaf->as_if<ast::ExpressionConstraint>();
  return given == nullptr ? nullptr : &given->expr;
}

const ast::DistExpression* Item::distribution() const {
  return expression() == nullptr ? nullptr : expression()->as_if<ast::DistExpression>();
}

bool Item::is_soft() const { return expression() != nullptr && leaf->as<ast::ExpressionConstraint>().isSoft; }

std::vector<Item> items_of(const ast::ClassType& type) {
  std::vector<Item> items;
  for (const ast::ClassType* ancestor : ancestry_of(type))
    for (const ast::ConstraintBlockSymbol& block : ancestor->membersOfType<ast::ConstraintBlockSymbol>())
      if (const ast::Symbol* last = type.find(block.name); last == &block || last->kind != block.kind)
        flatten(block.getConstraints(), {.block = &block}, items);
  return items;
}

Properties random_properties_of(const ast::ClassType& type) {
  Properties all;
  for (const ast::ClassType* ancestor : ancestry_of(type))
    for (const ast::ClassPropertySymbol& property : ancestor->membersOfType<ast::ClassPropertySymbol>())
      if (property.randMode != ast::RandMode::None) all.push_back(&property);
  return all;
}

const ast::Expression* sized_array(const ast::Expression& expression) {
  const auto* call = expression.as_if<ast::CallExpression>();
  if (call == nullptr || !call->isSystemCall() || call->arguments().size() != 1 ||
      (call->getSubroutineName() != "size" && call->getSubroutineName() != "$size"))
    return nullptr;
  const ast::Type& type = *call->arguments()[0]->type;
  return type.isUnpackedArray() && !type.hasFixedRange() && !type.isAssociativeArray() ? call->arguments()[0]
                                                                                       : nullptr;
}

std::vector<const ast::Expression*> resized_by(const Item& item) {
  std::vector<const ast::Expression*> arrays;
  const std::function<void(const ast::Expression&)> scan = [&](const ast::Expression& expression) {
    const ast::Expression* array = sized_array(expression);
    if (array == nullptr) return for_each_operand(expression, scan);
    if (std::ranges::none_of(item.path, [&](const Item::Step& step) {
          return step.loop != nullptr && step.loop->arrayRef.isEquivalentTo(*array);
        }))
      arrays.push_back(array);
  };
  if (item.expression() != nullptr) scan(*item.expression());
  return arrays;
}

bool is_same_variable(const ast::Expression& variable, const ast::Expression& other) {
  const auto own_symbol = [](const ast::Expression& expression) -> const ast::Symbol* {
    if (ast::ValueExpressionBase::isKind(expression.kind))
      return &expression.as<ast::ValueExpressionBase>().symbol;
    const auto* access = expression.as_if<ast::MemberAccessExpression>();
    return access != nullptr && needs_object(access->member) && !follows_handle(expression) ? &access->member
                                                                                            : nullptr;
  };
  return own_symbol(variable) != nullptr ? own_symbol(variable) == own_symbol(other)
                                         : variable.isEquivalentTo(other);
}

Clause::Clause(const ast::CallExpression& call, const ast::ClassType* type, const ast::Expression* object)
    : type_(type), object_(object) {
  const auto* given =
      std::get_if<ast::CallExpression::RandomizeCallInfo>(&std::get<1>(call.subroutine).extraInfo);
  if (given == nullptr || given->inlineConstraints == nullptr) return;
  names_ = given->constraintRestrictions;
  flatten(*given->inlineConstraints, {}, items);
  find_keywords(*given->inlineConstraints->syntax);
}

void Clause::find_keywords(const slang::syntax::SyntaxNode& node) {
  using slang::syntax::SyntaxKind;
  const auto* scoped = node.as_if<slang::syntax::ScopedNameSyntax>();
  if (scoped != nullptr && scoped->left->kind == SyntaxKind::LocalScope) {
    locals_.insert({node.getFirstToken().location(), scoped->right->getFirstToken().location()});
  } else if (node.kind == SyntaxKind::ThisHandle) {
    selves_.insert(node.getFirstToken().location());
  }
  for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
    if (const slang::syntax::SyntaxNode* child = node.childNode(i)) find_keywords(*child);
}

bool Clause::claims(const ast::Expression& expression) const {
  const ast::Symbol* member = nullptr;
  if (const auto* name = expression.as_if<ast::NamedValueExpression>()) member = &name->symbol;
  if (const auto* call = expression.as_if<ast::CallExpression>();
      call != nullptr && !call->isSystemCall() && call->thisClass() == nullptr)
    member = std::get<0>(call->subroutine);
  return member != nullptr && type_ != nullptr && needs_object(*member) &&
         type_->find(member->name) == member && !locals_.contains(expression.sourceRange.start()) &&
         !is_keyword_for_object(expression) &&
         (names_.empty() || std::ranges::count(names_, member->name) != 0);
}

bool Clause::is_keyword_for_object(const ast::Expression& expression) const {
  const slang::SourceLocation start = expression.sourceRange.start();
  return type_ != nullptr && expression.kind == ExpressionKind::NamedValue && expression.type->isClass() &&
         selves_.contains(start) && !locals_.contains(start);
}

bool Clause::is_object(const ast::Expression& expression) const {
  return is_keyword_for_object(expression) ||
         (object_ != nullptr && expression.kind == ExpressionKind::NamedValue && !claims(expression) &&
          expression.isEquivalentTo(*object_));
}

Value Constraints::claimed_place(const ast::Expression& expression, const Subject& subject) {
  for (const auto& [variable, place] : subject.variables)
    if (is_same_variable(*variable, expression)) return place;
  const bool is_claimed = subject.clause->claims(expression);
  if (const auto* name = expression.as_if<ast::NamedValueExpression>(); name != nullptr && is_claimed)
    return body_.property_place(name->symbol, subject.handle);
  return is_claimed || subject.clause->is_keyword_for_object(expression) ? body_.spill(subject.handle)
                                                                         : Value::None;
}

// Modes and cycles.

bool Constraints::is_switched(const ast::Symbol* member) const {
  return member != nullptr && body_.heap().known().switched.contains(&first_declaration(*member));
}

Value Constraints::mode_place(const ast::Symbol& member, Value handle) {
  Heap& heap = body_.heap();
  const ast::Symbol& first = first_declaration(member);
  heap.found().switched.insert(&first);
  const auto* block = first.as_if<ast::ConstraintBlockSymbol>();
  const bool is_static =
      block != nullptr ? block->flags.has(ast::ConstraintBlockFlags::Static) : !needs_object(first);
  const std::string name =
      fmt::format("$off{}.{}", index_of(heap.design().scope_of(*owner_of(first))), first.name);
  if (is_static) return b_.variable(heap.global(name, kBit));
  return Heap::at(b_, heap.column(heap.kind_of(*owner_of(first)), name, kBit), handle);
}

Value Constraints::is_on(const ast::Symbol* member, Value handle) {
  return is_switched(member) ? b_.invert(b_.load(mode_place(*member, handle))) : b_.constant(1, 1);
}

Value Constraints::cycle_place(const ast::ClassPropertySymbol& property, Value handle) {
  Heap& heap = body_.heap();
  heap.design().look_at(property.location);
  const ast::Type* leaf = &property.getType();
  while (leaf->isUnpackedArray()) leaf = leaf->getArrayElementType();
  if (!leaf->isIntegral() || leaf->getBitWidth() > 64)
    heap.design().refuse("`randc` on anything but integers of up to 64 bits", "use `rand`");
  Type map = b_.tables().aggregate(Type::Kind::Map, {{kLong, kBit}});
  if (property.getType().isUnpackedArray()) map = b_.tables().aggregate(Type::Kind::Map, {{kInt, map}});
  const std::string name =
      fmt::format("$cycle{}.{}", index_of(heap.design().scope_of(*owner_of(property))), property.name);
  if (!needs_object(property)) return b_.variable(heap.global(name, map));
  return Heap::at(b_, heap.column(heap.kind_of(*owner_of(property)), name, map), handle);
}

void Constraints::for_each_cycle(const ast::ClassPropertySymbol& property, Value handle,
                                 const std::function<void(Value, const ast::Type&, Value)>& visit) {
  const Value cycles = cycle_place(property, handle);
  const Value whole = body_.property_place(property, handle);
  if (!property.getType().isUnpackedArray()) return visit(whole, property.getType(), cycles);
  const Value position = body_.spill(b_.integer(0));
  for_each_leaf(whole, property.getType(), [&](Value leaf, const ast::Type& type) {
    visit(leaf, type, element_of(b_, cycles, b_.load(position)));
    add_to(b_, position, 1);
  });
}

/// A value comes again only when no other has a solution, and so begins a new cycle.
void Constraints::record_cycle(const ast::ClassPropertySymbol& property, Value handle) {
  for_each_cycle(property, handle, [&](Value leaf, const ast::Type& held, Value used) {
    const Value key = b_.resize(body_.known(b_.load(leaf)), 64);
    const auto clear = [&] { b_.store(used, nothing_of(b_, b_.type(used))); };
    b_.when(b_.add(Code::HasKey, kBit, {used, key}), clear);
    b_.store(element_of(b_, used, key), b_.constant(1, 1));
    const ast::Type& type = held.getCanonicalType();
    const uint64_t values = type.isEnum() ? std::ranges::distance(type.as<ast::EnumType>().values())
                                          : uint64_t{1} << std::min(type.getBitWidth(), 31U);
    b_.when(b_.binary(Code::Eq, size_of(b_, used), b_.constant(32, values)), clear);
  });
}

// Parts.

void Constraints::for_each_leaf(Value place, const ast::Type& type,
                                const std::function<void(Value, const ast::Type&)>& leaf,
                                const std::function<void(Value, const ast::Type&)>& array) {
  if (type.isIntegral()) return leaf(place, type);
  if (type.isUnpackedStruct()) {
    for (const ast::FieldSymbol* field : fields_of(type)) {
      if (field->randMode == ast::RandMode::None) continue;
      if (field->randMode == ast::RandMode::RandC || class_within(field->getType()) != nullptr)
        body_.design_.refuse("a `randc` member or a random object in a structure");
      for_each_leaf(body_.field_place(place, type, *field), field->getType(), leaf, array);
    }
  } else if (type.isUnpackedArray()) {
    const ast::Type& element = *type.getArrayElementType();
    if (!element.isClass())
      body_.for_each(place, type, [&](Value each, Value) { for_each_leaf(each, element, leaf, array); });
    if (array && !type.hasFixedRange() && !type.isAssociativeArray()) array(place, type);
  } else if (!type.isClass()) {
    body_.design_.refuse(fmt::format("a random variable of the type '{}'", type.toString()));
  }
}

Value Constraints::is_named_value(Value value, const ast::Type& enumeration) {
  Value found = b_.constant(1, 0);
  for (const ast::EnumValueSymbol& member : enumeration.getCanonicalType().as<ast::EnumType>().values())
    if (!member.getValue().hasUnknown())
      found = b_.binary(Code::Or, found,
                        b_.binary(Code::Eq, value, body_.constant(member.getValue(), enumeration)));
  return found;
}

std::pair<Value, Value> Constraints::ends_of(const ast::Expression& item, const ast::Type& type) {
  const auto* range = item.as_if<ast::ValueRangeExpression>();
  if (range == nullptr) {
    const Value only = body_.known(body_.value_as(item, type));
    return {only, only};
  }
  if (range->rangeKind != ast::ValueRangeKind::Simple) body_.design_.refuse("a range with a tolerance");
  Bits least(body_.design_.width_of(type));
  least.set_bit(least.width() - 1, type.isSigned());
  const auto end = [&](const ast::Expression& given, const Bits& utmost) {
    return given.unwrapImplicitConversions().type->isUnbounded() ? b_.constant(utmost)
                                                                 : body_.known(body_.value_as(given, type));
  };
  return {end(range->left(), least), end(range->right(), ~least)};
}

Value Constraints::weight_of(const ast::DistExpression::DistItem& item) {
  return item.weight ? body_.known(body_.value(*item.weight->expr)) : b_.constant(1, 1);
}

void Constraints::bind_index(const ast::ForeachConstraint& loop, Value index) {
  body_.iterators_[loop.loopDims[0].loopVar] = {body_.spill(index), index};
}

void Constraints::for_each_index(const ast::ForeachConstraint& loop, size_t dimension, Value array,
                                 const ast::Type& type, const std::function<void()>& act) {
  if (dimension == loop.loopDims.size()) {
    if (describes_) note(b_, Op::Open);
    act();
    if (describes_) note(b_, Op::Close);
    return;
  }
  const ast::Type& inner = type.getArrayElementType() != nullptr ? *type.getArrayElementType() : type;
  const auto& [range, symbol] = loop.loopDims[dimension];
  if (symbol == nullptr) {
    const bool descends = type.isUnpackedArray() && type.hasFixedRange();
    return for_each_index(loop, dimension + 1,
                          descends ? body_.element_at(array, type, b_.integer(0)) : array, inner, act);
  }
  const auto visit = [&, own = symbol](Value element, Value index) {
    body_.iterators_[own] = {body_.spill(index), index};
    for_each_index(loop, dimension + 1, element, inner, act);
  };
  if (type.isUnpackedArray()) return body_.for_each(array, type, visit);
  if (!range) return body_.count_up(body_.length_of(array, type), [&](Value i) { visit(array, i); });
  body_.count_up(b_.constant(32, range->width()),
                 [&, lowest = range->lower()](Value i) { visit(array, body_.plus(i, lowest)); });
}

void Constraints::follow(std::span<const Item::Step> path, const Demand& demand,
                         const std::function<void()>& act) {
  if (path.empty()) return act();
  const auto go_on = [&] { follow(path.subspan(1), demand, act); };
  if (const ast::ForeachConstraint* loop = path[0].loop)
    return loop == given_
               ? go_on()
               : for_each_index(*loop, 0, body_.place(loop->arrayRef), *loop->arrayRef.type, go_on);
  const Value truth = body_.truth(*path[0].guard);
  if (path[0].guard->type->isFourState()) demand(b_.binary(Code::Eq, truth, truth));
  const Value holds = body_.known(truth);
  b_.when(path[0].is_inverted ? b_.invert(holds) : holds, go_on);
}

void Constraints::demand_known(const ast::Expression& expression, const Demand& demand) {
  if (const auto* range = expression.as_if<ast::ValueRangeExpression>()) {
    demand_known(range->left(), demand);
    demand_known(range->right(), demand);
  } else if (expression.type->isIntegral() && expression.type->isFourState() &&
             !body_.traits_of(expression).is_constant &&
             !expression.unwrapImplicitConversions().type->isUnbounded()) {
    const Value value = body_.value(expression);
    demand(b_.binary(Code::Eq, value, value));
  }
}

void Constraints::for_each_value(Arguments expressions,
                                 const std::function<void(Value, const ast::Type&)>& visit) {
  for (const ast::Expression* expression : expressions) {
    if (expression->type->isIntegral()) {
      visit(body_.value(*expression), *expression->type);
      continue;
    }
    for_each_leaf(body_.place(*expression), *expression->type,
                  [&](Value leaf, const ast::Type& type) { visit(b_.load(leaf), type); });
  }
}

// Testing.

void Constraints::test(const Item& item, Value handle, const std::function<void(Value)>& demand,
                       const ast::ForeachConstraint* given) {
  const Scoped bound(given_, given);
  // An x fails here, and the solver then reports it.
  const Demand surely = [&](Value holds) { demand(body_.known(holds)); };
  b_.when(is_on(item.block, handle), [&] { follow(item.path, surely, [&] { test_leaf(item, surely); }); });
}

void Constraints::test_leaf(const Item& item, const Demand& demand) {
  if (item.leaf->bad()) body_.design_.fail("verilog-error", "this constraint has no meaning");
  if (const ast::DistExpression* distribution = item.distribution()) {
    const ast::Type& type = *distribution->left().type;
    const Value subject = body_.value(distribution->left());
    Value found = b_.constant(1, 0);
    for (const auto& choice : distribution->items()) {
      demand_known(choice.value, demand);
      if (choice.weight) demand_known(*choice.weight->expr, demand);
      const Value is_taken = body_.is_member(subject, type, choice.value);
      found = b_.binary(Code::Or, found, b_.binary(Code::And, is_taken, b_.any(weight_of(choice))));
    }
    demand(found);
  } else if (item.expression() != nullptr) {
    demand(body_.truth(*item.expression()));
  } else if (const auto* set = item.leaf->as_if<ast::UniquenessConstraint>()) {
    const Value count = body_.spill(b_.integer(0));
    uint32_t widest = 0;
    for_each_value(set->items, [&](Value own, const ast::Type& type) {
      widest = std::max(widest, b_.width(own));
      const Value earlier = body_.spill(b_.load(count));
      add_to(b_, count, 1);
      b_.block([&](Value end) {
        for_each_value(set->items, [&](Value other, const ast::Type& other_type) {
          b_.exit_if(b_.invert(b_.any(b_.load(earlier))), end);
          add_to(b_, earlier, -1);
          const uint32_t width = std::max(b_.width(own), b_.width(other));
          const bool is_signed = type.isSigned() && other_type.isSigned();
          const Value wide = b_.resize(own, width, is_signed);
          demand(b_.invert(b_.binary(Code::Eq, wide, b_.resize(other, width, is_signed))));
        });
      });
    });
    // The solver would take long to see that there are too few values.
    if (widest < 31) demand(b_.binary(Code::Less, b_.load(count), b_.constant(32, (1U << widest) + 1)));
  }
}

// Describing.

void Constraints::hold(Op op, Value subject, std::string_view name, bool is_soft, bool is_signed) {
  note(b_, op,
       {subject, b_.constant(32, b_.location()), b_.constant(32, b_.tables().text(name)),
        b_.constant(32, is_soft ? 1 : 0), b_.constant(32, is_signed ? 1 : 0)});
}

void Constraints::describe(const Item& item, Value handle) {
  const Scoped describing(describes_, true);
  const Location outer = b_.location();
  if (item.leaf->syntax != nullptr) body_.design_.look_at(item.leaf->syntax->sourceRange().start());
  b_.set_location(body_.design_.location());
  const std::string name = item.block != nullptr ? fmt::format("the constraint '{}'", item.block->name)
                                                 : "the constraint after 'with'";
  b_.when(is_on(item.block, handle), [&] {
    note(b_, Op::Open);
    follow(
        item.path, [&](Value holds) { hold(Op::Hold, holds, name, false); },
        [&] { describe_leaf(item, name); });
    note(b_, Op::Close);
  });
  b_.set_location(outer);
}

void Constraints::describe_leaf(const Item& item, std::string_view name) {
  const bool is_soft = item.is_soft();
  const Demand demand = [&](Value holds) { hold(Op::Hold, holds, name, is_soft); };
  const auto note_each = [&](Op op, Arguments expressions) {
    for_each_value(expressions, [&](Value value, const ast::Type&) { note(b_, op, {value}); });
  };
  if (const ast::DistExpression* distribution = item.distribution()) {
    const ast::Type& type = *distribution->left().type;
    if (distribution->defaultWeight() != nullptr || !type.isIntegral())
      body_.design_.refuse("`default`, or a real, in a `dist`");
    for (const auto& choice : distribution->items()) {
      demand_known(choice.value, demand);
      if (choice.weight) demand_known(*choice.weight->expr, demand);
      const auto [low, high] = ends_of(choice.value, type);
      const bool is_shared =
          choice.weight && choice.weight->kind == ast::DistExpression::DistWeight::PerRange;
      note(b_, Op::Choice, {low, high, weight_of(choice), b_.constant(32, is_shared ? 1 : 0)});
    }
    hold(Op::Dist, body_.value(distribution->left()), name, is_soft, type.isSigned());
  } else if (const auto* order = item.leaf->as_if<ast::SolveBeforeConstraint>()) {
    note_each(Op::Earlier, order->solve);
    note_each(Op::Later, order->after);
    note(b_, Op::Order);
  } else if (const auto* dropped = item.leaf->as_if<ast::DisableSoftConstraint>()) {
    note_each(Op::DropSoft, std::array{&dropped->target});
  } else {
    test_leaf(item, demand);
  }
  for (const ast::Expression* array : resized_by(item)) note(b_, Op::Resized, {body_.place(*array)}, true);
}

/// The loops need no pin: an answer has a value for just these places.
void Constraints::declare(Value place, const ast::Type& type) {
  const size_t start = b_.routine().code.size();
  for_each_leaf(
      place, type, [&](Value leaf, const ast::Type&) { note(b_, Op::Declare, {leaf}); },
      [&](Value array, const ast::Type&) { note(b_, Op::Declare, {array}, true); });
  express_as_terms(body_.heap(), b_, start, {});

  const size_t middle = b_.routine().code.size();
  bool has_rules = false;
  const auto need = [&](Value holds) {
    has_rules = true;
    hold(Op::Hold, holds, "the bounds of a type", false);
  };
  note(b_, Op::Open);
  for_each_leaf(
      place, type,
      [&](Value leaf, const ast::Type& held) {
        if (held.isEnum()) need(is_named_value(b_.load(leaf), held));
      },
      [&](Value array, const ast::Type& held) {
        if (const auto* queue = held.getCanonicalType().as_if<ast::QueueType>();
            queue != nullptr && queue->maxBound != 0)
          need(b_.binary(Code::Less, size_of(b_, array), b_.constant(32, uint64_t{queue->maxBound} + 2)));
      });
  note(b_, Op::Close);
  if (!has_rules) return b_.routine().code.resize(middle);
  express_as_terms(body_.heap(), b_, middle, {extent_of(b_.routine(), place).variable});
}

}  // namespace verilane::lowering
