// Names, selects and assignments.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/covergroups.h"

namespace verilane::lowering {
namespace {

const slang::ConstantValue* parameter_value(const ast::ValueSymbol& symbol) {
  if (const auto* parameter = symbol.as_if<ast::ParameterSymbol>()) return &parameter->getValue();
  if (const auto* name = symbol.as_if<ast::EnumValueSymbol>()) return &name->getValue();
  if (const auto* parameter = symbol.as_if<ast::SpecparamSymbol>()) return &parameter->getValue();
  return nullptr;
}

Strength strength_of(std::optional<ast::DriveStrength> given) {
  constexpr std::array kInSlangsOrder = {Strength::Supply, Strength::Strong, Strength::Pull, Strength::Weak,
                                         Strength::HighZ};
  return kInSlangsOrder[static_cast<size_t>(given.value_or(ast::DriveStrength::Strong))];
}

/// The instruction that names a place's variable.
Value naming_step(const Routine& routine, Value place) {
  while (routine[place].code != Code::Variable) place = routine[place].operands[0];
  return place;
}

/// The variable, element or field that holds a place's bits.
Value outside_bits(const Routine& routine, Value place) {
  while (routine[place].code >= Code::Part && routine[place].code <= Code::SignedIndex)
    place = routine[place].operands[0];
  return place;
}

bool selects_character(const ast::Expression& expression) {
  return expression.kind == ExpressionKind::ElementSelect &&
         expression.as<ast::ElementSelectExpression>().value().type->isString();
}

const ast::Expression& selected_from(const ast::Expression& expression) {
  if (const auto* element = expression.as_if<ast::ElementSelectExpression>())
    return selected_from(element->value());
  if (const auto* range = expression.as_if<ast::RangeSelectExpression>())
    return selected_from(range->value());
  return expression;
}

}  // namespace

const ast::Expression* whole_of(const ast::Expression& expression) {
  if (const auto* element = expression.as_if<ast::ElementSelectExpression>()) return &element->value();
  if (const auto* range = expression.as_if<ast::RangeSelectExpression>()) return &range->value();
  const auto* access = expression.as_if<ast::MemberAccessExpression>();
  return access != nullptr && access->member.kind == SymbolKind::Field ? &access->value() : nullptr;
}

const ast::Expression& lvalue_of(const ast::Expression& argument) {
  const auto* assignment = argument.as_if<ast::AssignmentExpression>();
  return assignment != nullptr ? assignment->left() : argument;
}

Value Body::place_of(const ast::ValueSymbol& symbol) {
  if (const auto found = locals_.find(&symbol); found != locals_.end()) return b_.variable(found->second);
  if (const auto found = iterators_.find(&symbol); found != iterators_.end()) return found->second.element;
  if (is_this(symbol)) return spill(self());
  if (symbol.kind == SymbolKind::ClassProperty)
    return property_place(symbol, needs_object(symbol) ? self() : Value::None);
  for (const Body* outer = outer_; outer != nullptr; outer = outer->outer_) {
    if (!outer->locals_.contains(&symbol)) continue;
    const VariableId id = locals_[&symbol] = design_.add_variable(symbol, Lifetime::Reference);
    routine_.locals.insert(routine_.locals.begin() + std::ssize(captured_), id);
    ++routine_.parameters;
    captured_.push_back(&symbol);
    return b_.variable(id);
  }
  if (const slang::ConstantValue* known = parameter_value(symbol)) {
    if (!design_.type_of(symbol.getType()).is_bits()) return spill(constant(*known, symbol.getType()));
    return b_.variable(design_.table_of(symbol, *known));
  }
  if (const auto* port = symbol.as_if<ast::ModportPortSymbol>()) {
    if (port->getConnectionExpr() == nullptr) design_.refuse("a modport's port that is connected to nothing");
    return place(*port->getConnectionExpr());
  }
  if (const auto* clocked = symbol.as_if<ast::ClockVarSymbol>(); clocked != nullptr && drives_clocked_) {
    const VariableId driver = design_.driver_of(*clocked);
    return driver == VariableId::None ? place(*clocked->getInitializer()) : b_.variable(driver);
  }
  const auto* variable = symbol.as_if<ast::VariableSymbol>();
  if (variable != nullptr && !design_.repairs().is_static(*variable))
    design_.refuse(fmt::format("using the automatic variable '{}' in this place", symbol.name));
  return b_.variable(design_.variable_of(symbol));
}

/// An expression that is no place is copied to one.
Value Body::place(const ast::Expression& expression) {
  const bool is_named = expression.kind != ExpressionKind::Call && stand_in_;
  if (const Value given = is_named ? stand_in_(expression) : Value::None; given != Value::None) return given;
  if (const ast::Symbol* symbol = symbol_of(expression); symbol != nullptr && symbol->isValue())
    return place_of(symbol->as<ast::ValueSymbol>());
  if (const auto* element = expression.as_if<ast::ElementSelectExpression>();
      element != nullptr && !selects_character(expression))
    return element_place(*element);
  if (const auto* range = expression.as_if<ast::RangeSelectExpression>()) return range_place(*range);
  if (const auto* access = expression.as_if<ast::MemberAccessExpression>();
      access != nullptr && !access->value().type->isVirtualInterface()) {
    if (access->value().type->isClass()) return member_place(*access);
    const Value whole = place(access->value());
    if (access->member.kind != SymbolKind::Field)
      design_.refuse(fmt::format("the member '{}'", access->member.name));
    return field_place(whole, *access->value().type, access->member.as<ast::FieldSymbol>());
  }
  return spill(value(expression));
}

Value Body::spill(Value value) {
  const VariableId temporary = b_.temporary(b_.type(value));
  b_.store(temporary, value);
  return b_.variable(temporary);
}

Value Body::load(Value place) {
  const Variable& variable = b_.program()[root_of(routine_, place)];
  if (variable.name == "$table" && is_fixed(routine_, place)) {
    const Extent extent = extent_of(routine_, place);
    const uint32_t width = b_.width(place);
    const Constant& table = b_.program()[variable.initial];
    if (extent.end - extent.first == width)
      return b_.constant({table.value.extract(extent.first, width), table.x.extract(extent.first, width),
                          table.z.extract(extent.first, width)});
  }
  const bool is_sampled = samples_ && variable.lifetime == Lifetime::Static && variable.name != "$table";
  return b_.add(is_sampled ? Code::Sampled : Code::Load, b_.type(place), {place});
}

/// For asking about a container's size or keys, which the program cannot sample by themselves.
Value Body::as_sampled(Value place) {
  const bool is_static = b_.program()[root_of(routine_, place)].lifetime == Lifetime::Static;
  return samples_ && is_static && b_.type(place).is_aggregate() ? spill(load(place)) : place;
}

/// What has two states reads as 0 where it lies outside its variable, or among bits that are x.
Value Body::load(Value place, const ast::Type& type) {
  const Variable& variable = b_.program()[root_of(routine_, place)];
  const bool may_give_x = variable.is_four_state || variable.is_hidden();
  const Value value = load(place);
  return may_give_x && !type.isFourState() && b_.type(value).is_bits() ? known(value) : value;
}

Value Body::selection(const ast::Expression& expression) {
  if (selects_character(expression)) {
    const auto& element = expression.as<ast::ElementSelectExpression>();
    const Value text = value(element.value());
    return character_at(text, int_of(element.selector()));
  }
  if (const ast::Symbol* symbol = symbol_of(expression); symbol != nullptr && !symbol->isValue())
    return interface_value(*symbol, *expression.type);
  if (expression.type->isEvent() && heap().is_handle(*expression.type))
    return event_handle(place(expression));
  if (!stand_in_ && expression.kind == ExpressionKind::NamedValue && is_this(*symbol_of(expression)))
    return self();
  const Value where = [&] {
    const Scoped reading(only_reads_, true);
    return place(expression);
  }();
  if (expression.type->isAggregate() && holds_events(*expression.type) && design_.is_sim() &&
      (routine_.kind == Routine::Kind::Assign ? heap().known().assigns_events : note_shared_event()))
    make_events(where, *expression.type);
  if (!expression.type->isFourState() || routine_[where].code != Code::Part)
    return load(where, *expression.type);

  // Bits that are out of range whatever happens are a literal x.
  const Value whole = routine_[where].operands[0];
  const int64_t offset = routine_[where].n;
  const int64_t width = b_.width(where);
  const int64_t below = std::clamp<int64_t>(-offset, 0, width);
  const int64_t above = std::clamp<int64_t>(offset + width - b_.width(whole), 0, width);
  if (below + above == 0) return load(where);
  std::vector<Value> parts;
  if (below > 0) parts.push_back(b_.constant(unknown(below)));
  if (below + above < width) parts.push_back(load(b_.part(whole, offset + below, width - below - above)));
  if (above > 0) parts.push_back(b_.constant(unknown(above)));
  return join(parts);
}

/// The elements from `index + low` to `index + high` of an array that is Bits.
Value Body::select(Value array, const ast::Type& type, Value index, bool is_signed, int64_t low,
                   int64_t high) {
  const slang::ConstantRange range = type.getFixedRange();
  const int64_t stride = b_.width(array) / range.fullWidth();
  const bool rises = type.isUnpackedArray() || range.isDescending();
  const int64_t origin = (rises ? low - range.lower() : range.upper() - high) * stride;
  const int64_t step = rises ? stride : -stride;
  const uint32_t width = (high - low + 1) * stride;
  const Constant* given = b_.constant_of(index);
  if (given == nullptr)
    return b_.add(is_signed ? Code::SignedIndex : Code::Index, Type::bits(width), {array, index}, origin,
                  step);

  const bool is_negative = is_signed && given->value.bit(given->value.width() - 1);
  const uint64_t size = (is_negative ? ~given->value : given->value).saturated();
  const bool is_outside = given->x.width() + given->z.width() != 0 || size > UINT32_MAX;
  const int64_t offset =
      is_outside ? b_.width(array) : origin + step * static_cast<int64_t>(is_negative ? ~size : size);
  return b_.part(array, std::clamp<int64_t>(offset, -int64_t{width}, b_.width(array)), width);
}

/// An index as an int, which is negative if it does not fit.
Value Body::position_in(Value list, const ast::Expression& index) {
  const Scoped dollar(list_, list);
  if (!index.type->isIntegral()) return int_of(index);
  const Value whole = value(index);
  if (const Constant* known = b_.constant_of(whole);
      known != nullptr && known->x.width() + known->z.width() != 0)
    return b_.integer(-1);
  const Value low = resize(whole, 32, index.type->isSigned());
  if (b_.width(whole) <= 32) return low;
  return b_.mux(b_.binary(Code::Eq, resize(low, b_.width(whole), index.type->isSigned()), whole), low,
                b_.integer(INT32_MIN));
}

Value Body::key_of(const ast::Expression& key, const ast::Type& map) {
  if (const ast::Type* type = map.getAssociativeIndexType()) return value_as(key, *type);
  if (design_.width_of(*key.type) > 64) design_.refuse("a wildcard index of more than 64 bits");
  return resize(value(key), 64, false);
}

Value Body::element_place(const ast::ElementSelectExpression& expression) {
  const ast::Type& type = *expression.value().type;
  const Value array = place(expression.value());
  const Scoped reading(drives_clocked_, false);
  const bool is_read = only_reads_;
  const Scoped in_index(only_reads_, false);
  const ast::Expression& selector = expression.selector();
  if (b_.type(array).is_bits()) {
    const bool is_real = selector.type->isFloating();
    return select(array, type, is_real ? int_of(selector) : value(selector),
                  is_real || selector.type->isSigned(), 0, 0);
  }
  Value index = type.isAssociativeArray() ? key_of(selector, type) : position_in(array, selector);
  if (type.hasFixedRange()) index = plus(index, -int64_t{type.getFixedRange().lower()});
  const Value element = b_.add(Code::Element, design_.type_of(*expression.type), {array, index});
  if (!has_member_defaults(*expression.type) || type.hasFixedRange()) return element;

  // An element that is missing has its members' initial values, and not the program's zeros.
  const Value exists = type.isAssociativeArray()
                           ? b_.add(Code::HasKey, kBit, {is_read ? as_sampled(array) : array, index})
                           : b_.binary(Code::Less, index, length_of(array, type));
  const Value fresh = default_of(*expression.type);
  if (is_read) return spill(b_.mux(exists, load(element), fresh));
  b_.when(b_.invert(exists), [&] { b_.store(element, fresh); });
  return element;
}

Value Body::range_place(const ast::RangeSelectExpression& expression) {
  const ast::Type& type = *expression.value().type;
  if (!design_.type_of(type).is_bits()) return list_slice(expression);
  const Value array = place(expression.value());
  const Scoped reading(drives_clocked_, false);
  if (expression.getSelectionKind() == ast::RangeSelectionKind::Simple) {
    // As in a declaration, `N - 1` is -1 even if N is an unsigned 0.
    const int64_t left = static_cast<int32_t>(integer_of(expression.left()));
    const int64_t right = static_cast<int32_t>(integer_of(expression.right()));
    if (left != right && type.getFixedRange().width() > 1 &&
        (left > right) != type.getFixedRange().isDescending())
      design_.fail("verilog-error", "this select runs against the direction of its vector");
    return select(array, type, b_.integer(0), true, std::min(left, right), std::max(left, right));
  }
  const int64_t more = integer_of(expression.right()) - 1;
  const bool is_up = expression.getSelectionKind() == ast::RangeSelectionKind::IndexedUp;
  return select(array, type, value(expression.left()), expression.left().type->isSigned(), is_up ? 0 : -more,
                is_up ? more : 0);
}

/// A copy of the elements, so it can only be read.
Value Body::list_slice(const ast::RangeSelectExpression& expression) {
  const ast::Type& type = *expression.value().type;
  const Value list = place(expression.value());
  Value first = position_in(list, expression.left());
  Value last = position_in(list, expression.right());
  if (expression.getSelectionKind() == ast::RangeSelectionKind::IndexedUp) {
    last = plus(b_.binary(Code::Add, first, last), -1);
  } else if (expression.getSelectionKind() == ast::RangeSelectionKind::IndexedDown) {
    first = plus(b_.binary(Code::Sub, first, std::exchange(last, first)), 1);
  } else if (type.hasFixedRange() && type.getFixedRange().isDescending()) {
    std::swap(first, last);
  }
  const Type element = design_.type_of(*type.getArrayElementType());
  const Value result = spill(default_of(*expression.type));
  const auto item = [&](Value i) {
    return load(b_.add(Code::Element, element, {list, b_.binary(Code::Add, first, i)}));
  };
  if (expression.type->hasFixedRange()) {
    if (type.hasFixedRange()) first = plus(first, -int64_t{type.getFixedRange().lower()});
    const Value count = length_of(result, *expression.type);
    const bool runs_down = type.hasFixedRange() && type.getFixedRange().isDescending();
    count_up(count, [&](Value i) {
      const Value copied = item(runs_down ? b_.binary(Code::Sub, plus(count, -1), i) : i);
      b_.store(element_at(result, *expression.type, i), copied);
    });
    return result;
  }
  const Value end = plus(length_of(list, type), -1);
  first = b_.mux(b_.extract(first, 31, 1), b_.integer(0), first);
  last = b_.mux(b_.binary(Code::SignedLess, end, last), end, last);
  count_up(plus(b_.binary(Code::Sub, last, first), 1), [&](Value i) { append(result, item(i)); });
  return result;
}

Value Body::field_place(Value whole, const ast::Type& type, const ast::FieldSymbol& field) {
  const Type held = design_.type_of(field.getType());
  if (b_.type(whole).is_bits()) return b_.part(whole, design_.offset_of(type, field), held.number);
  return b_.add(Code::Field, held, {whole}, field.fieldIndex);
}

Value Body::length_of(Value array, const ast::Type& type) {
  if (type.isString()) return b_.add(Code::Length, kInt, {load(array)});
  return type.hasFixedRange() ? b_.constant(32, type.getFixedRange().width())
                              : b_.add(Code::Size, kInt, {as_sampled(array)});
}

Value Body::element_at(Value array, const ast::Type& type, Value position) {
  const Type element = design_.type_of(*type.getArrayElementType());
  if (type.hasFixedRange() && type.getFixedRange().isDescending())
    position = compute(Code::Sub, b_.constant(32, type.getFixedRange().width() - 1), position);
  if (!b_.type(array).is_bits()) return b_.add(Code::Element, element, {array, position});
  return b_.add(Code::SignedIndex, element, {array, position}, 0, element.number);
}

void Body::count_up(Value count, const std::function<void(Value)>& body) {
  const Value counter = spill(b_.integer(0));
  b_.loop([&](Value end) {
    const Value i = b_.load(counter);
    b_.exit_if(b_.invert(known(b_.binary(Code::SignedLess, i, count))), end);
    body(i);
    b_.store(counter, plus(i, 1));
  });
}

Target Body::target(const ast::Expression& expression) {
  design_.look_at(expression.sourceRange.start());
  if (expression.bad()) design_.fail("verilog-error", "this expression has no meaning");
  Target made = {&expression};
  const auto add = [&](const ast::Expression& part) { made.parts.push_back(target(lvalue_of(part))); };
  if (const auto* concatenation = expression.as_if<ast::ConcatenationExpression>()) {
    for (const ast::Expression* part : concatenation->operands()) add(*part);
  } else if (const auto* list = expression.as_if<ast::SimpleAssignmentPatternExpression>()) {
    for (const ast::Expression* part : list->elements()) add(*part);
  } else if (const auto* streaming = expression.as_if<ast::StreamingConcatenationExpression>()) {
    for (const auto& stream : streaming->streams()) {
      if (stream.withExpr != nullptr)
        design_.refuse("'with' in a stream", "stream into a slice of the array");
      add(*stream.operand);
    }
  } else if (selects_character(expression)) {
    made.place = place(expression.as<ast::ElementSelectExpression>().value());
    made.character = int_of(expression.as<ast::ElementSelectExpression>().selector());
  } else if (const auto* cast = expression.as_if<ast::ConversionExpression>();
             cast != nullptr && design_.type_of(*cast->type) == design_.type_of(*cast->operand().type)) {
    return target(cast->operand());  // slang slices the connections of an instance array through these.
  } else {
    if (const ast::Symbol* named = symbol_of(expression)) {
      const ast::Symbol& symbol = *named;
      if (const auto* port = symbol.as_if<ast::ModportPortSymbol>();
          port != nullptr && port->getConnectionExpr() != nullptr)
        return target(*port->getConnectionExpr());
      if (const auto* clocked = symbol.as_if<ast::ClockVarSymbol>();
          clocked != nullptr && drives_clocked_ && design_.driver_of(*clocked) == VariableId::None)
        return target(*clocked->getInitializer());
    }
    const auto* range = expression.as_if<ast::RangeSelectExpression>();
    if (range != nullptr && !design_.type_of(*range->value().type).is_bits())
      design_.refuse("assigning to a slice of this kind of array", "assign its elements in a loop");
    const ast::Expression& whole = selected_from(expression);
    if (whole.kind == ExpressionKind::Concatenation || whole.kind == ExpressionKind::Conversion)
      return select_of_parts(expression, whole);
    made.place = place(expression);
    if (b_.program()[root_of(routine_, made.place)].name == "$t")
      design_.refuse("assigning to a part of what stands for an expression");
  }
  return made;
}

/// slang connects an instance array to a concatenation by selecting from it, which is the same as
/// concatenating the bits that the select covers.
Target Body::select_of_parts(const ast::Expression& expression, const ast::Expression& whole) {
  const size_t start = routine_.code.size();
  const Value copied = place(expression);
  if (&whole == &expression || !is_fixed(routine_, copied))
    design_.refuse("assigning to this kind of expression");
  const Extent wanted = extent_of(routine_, copied);
  routine_.code.resize(start);  // The copy would count as a read.
  Target made;
  uint32_t at = 0;
  for (const Value piece : pieces_of(target(whole))) {
    const uint32_t first = std::max(at, wanted.first);
    const uint32_t end = std::min(at + b_.width(piece), wanted.end);
    if (first < end)
      made.parts.insert(made.parts.begin(), {.place = b_.part(piece, first - at, end - first)});
    at += b_.width(piece);
  }
  return made;
}

Value Body::read(const Target& target) {
  if (target.character != Value::None) return character_at(load(target.place), target.character);
  if (target.place != Value::None)
    return target.expression != nullptr ? load(target.place, *target.expression->type) : load(target.place);
  if (target.expression != nullptr && target.expression->kind != ExpressionKind::Concatenation)
    return value(*target.expression);
  std::vector<Value> parts;
  for (const Target& part : target.parts) parts.insert(parts.begin(), read(part));
  return join(parts);
}

std::vector<Value> Body::pieces_of(const Target& target) {
  if (target.parts.empty()) {
    if (!is_fixed(routine_, target.place) || !b_.type(target.place).is_bits())
      design_.refuse("forcing, driving or connecting anything but fixed bits of a variable");
    return {target.place};
  }
  if (target.expression != nullptr && target.expression->kind != ExpressionKind::Concatenation)
    design_.refuse("a pattern or a stream in this place");
  std::vector<Value> pieces;
  for (const Target& part : target.parts | std::views::reverse)
    std::ranges::copy(pieces_of(part), std::back_inserter(pieces));
  return pieces;
}

void Body::write(const Target& target, Value value, const Put& put) {
  const ast::Expression* expression = target.expression;
  if (target.character != Value::None)
    return put(target.place, with_character(b_.load(target.place), target.character, value));
  if (target.place != Value::None) return put(target.place, value);
  if (expression != nullptr && expression->kind == ExpressionKind::Streaming)
    return unpack(target, value, put);

  if (expression != nullptr && expression->kind == ExpressionKind::SimpleAssignmentPattern) {
    const ast::Type& type = *expression->type;
    const Value whole = spill(value);
    const Arguments elements = expression->as<ast::SimpleAssignmentPatternExpression>().elements();
    for (size_t i = 0; i < elements.size(); ++i) {
      const ast::FieldSymbol* field = type.isStruct() ? fields_of(type)[i] : nullptr;
      if (field == nullptr && !type.isUnpackedArray())
        design_.refuse("assigning a packed array to a pattern", "use a concatenation");
      const Value part = b_.load(field != nullptr ? field_place(whole, type, *field)
                                                  : element_at(whole, type, b_.constant(32, i)));
      write(
          target.parts[i],
          output_value(*elements[i], part, field != nullptr ? field->getType() : *type.getArrayElementType()),
          put);
    }
    return;
  }
  uint32_t offset = b_.width(value);
  for (const Target& part : target.parts) {
    const uint32_t width =
        part.expression != nullptr ? design_.width_of(*part.expression->type) : b_.width(part.place);
    offset -= width;
    const Value bits = b_.extract(value, offset, width);
    const bool loses_states = expression != nullptr && expression->type->isFourState() &&
                              part.expression != nullptr && !part.expression->type->isFourState();
    write(part, loses_states ? known(bits) : bits, put);
  }
}

void Body::write(const Target& target, Value value) {
  const ast::Expression* expression = target.expression;
  if (expression != nullptr && target.place != Value::None && target.character == Value::None)
    make_room(*expression, target.place);
  write(target, value, [&](Value where, Value what) { store_and_count(where, what); });
  if (expression != nullptr && target.parts.empty()) keep_bound(target.place, *expression->type);
}

/// A store to the element just past a queue's end, or to a part of it, appends that element.
void Body::make_room(const ast::Expression& expression, Value place) {
  const ast::Expression* whole = nullptr;
  if (const auto* element = expression.as_if<ast::ElementSelectExpression>()) whole = &element->value();
  if (const auto* range = expression.as_if<ast::RangeSelectExpression>()) whole = &range->value();
  if (const auto* access = expression.as_if<ast::MemberAccessExpression>()) whole = &access->value();
  if (whole == nullptr || whole->type->isClass() || whole->type->isVirtualInterface()) return;
  if (!whole->type->isQueue()) {
    const bool is_inside_element = design_.type_of(*whole->type).is_bits();
    return make_room(*whole, is_inside_element ? place : routine_[outside_bits(routine_, place)].operands[0]);
  }
  const std::vector<Value> operands = routine_[outside_bits(routine_, place)].operands;
  make_room(*whole, operands[0]);
  b_.when(b_.binary(Code::Eq, operands[1], b_.add(Code::Size, kInt, {operands[0]})),
          [&] { append(operands[0], default_of(*expression.type)); });
  keep_bound(operands[0], *whole->type);
}

void Body::keep_bound(Value queue, const ast::Type& type) {
  const auto* bounded = type.getCanonicalType().as_if<ast::QueueType>();
  if (bounded == nullptr || bounded->maxBound == 0) return;
  const Value most = b_.constant(32, uint64_t{bounded->maxBound} + 1);
  b_.when(b_.binary(Code::Less, most, b_.add(Code::Size, kInt, {queue})), [&] {
    b_.act(Code::Resize, {queue, most});
    b_.act(Code::Report, {b_.text("elements past the queue's bound are dropped")},
           static_cast<int64_t>(ReportKind::Warning));
  });
}

void Body::drive(const Target& target, Value value, const Driver& driver) {
  std::vector<Value> delays;
  if (driver.delay != nullptr && design_.is_sim()) {
    if (const auto* one = driver.delay->as_if<ast::DelayControl>()) {
      delays = {ticks(one->expr)};
    } else {
      const auto& three = driver.delay->as<ast::Delay3Control>();
      for (const ast::Expression* delay : {&three.expr1, three.expr2, three.expr3})
        if (delay != nullptr) delays.push_back(ticks(*delay));
    }
  }
  write(target, value, [&](Value where, Value what) {
    int64_t& root = routine_.code[index_of(naming_step(routine_, where))].n;
    root = static_cast<int64_t>(design_.driven_side(static_cast<VariableId>(root)));
    const bool is_net = b_.program().variables[root].net != Net::None;
    if (!is_net && delays.empty()) return b_.store(where, what);
    std::vector<Value> operands = {pieces_of({.place = where})[0], what};
    operands.insert(operands.end(), delays.begin(), delays.end());
    b_.act(Code::Drive, std::move(operands),
           strengths(strength_of(driver.strengths.first), strength_of(driver.strengths.second)),
           driver.is_port ? 1 : 0);
  });
}

Value Body::output_value(const ast::Expression& argument, Value given, const ast::Type& from) {
  const ast::Expression& left = lvalue_of(argument);
  return left.kind == ExpressionKind::Streaming ? stream_of(given, from) : convert(given, from, *left.type);
}

void Body::write_output(const ast::Expression& argument, Value given, const ast::Type& from) {
  const Value converted = output_value(argument, given, from);
  write(target(lvalue_of(argument)), converted);
}

Value Body::assigned_value(const ast::AssignmentExpression& expression) {
  const ast::Expression& left = expression.left();
  if (left.type->isEvent()) note_shared_event();
  mark_choices_in(expression.right());
  return left.kind == ExpressionKind::Streaming ? stream_of(expression.right())
                                                : value_as(expression.right(), *left.type);
}

Value Body::assignment(const ast::AssignmentExpression& expression) {
  const ast::Expression& left = expression.left();
  if (const std::string_view option = Covergroups::option_in(left); !option.empty()) {
    design_.covergroups().set_option(option);
    return value(expression.right());
  }
  if (expression.isCompound()) {
    const Target changed = target(left);
    const Scoped compound(compound_target_, &changed);
    const Value result = assigned_value(expression);
    write(changed, result);
    return result;
  }
  const Value result = assigned_value(expression);
  if (expression.isNonBlocking()) {
    assign_later(expression, result);
    return result;
  }
  const ast::TimingControl* timing = expression.timingControl;
  if (timing != nullptr && (keeps_delays() || timing->kind != ast::TimingControlKind::Delay)) await(*timing);
  write(target(left), result);
  return result;
}

}  // namespace verilane::lowering
