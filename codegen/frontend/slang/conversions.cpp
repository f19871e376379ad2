// Changing a value's type, and building a value from its parts.
#include "codegen/frontend/slang/body.h"
#include "codegen/frontend/slang/classes/heap.h"

namespace verilane::lowering {
namespace {

/// A larger replication stays an instruction, which keeps the program's text short.
constexpr uint32_t kMaxReplicatedConstant = 1 << 16;

}  // namespace

bool widens_unknown(const ast::Expression& expression) {
  const auto* cast = expression.as_if<ast::ConversionExpression>();
  const auto* literal =
      cast != nullptr && cast->isImplicit() ? cast->operand().as_if<ast::IntegerLiteral>() : nullptr;
  if (literal == nullptr || !literal->isDeclaredUnsized || !cast->type->isIntegral()) return false;
  const slang::SVInt number = literal->getValue();
  return cast->type->getBitWidth() > number.getBitWidth() &&
         number[static_cast<int32_t>(number.getBitWidth() - 1)].isUnknown();
}

Value Body::join(const std::vector<Value>& lowest_first) {
  std::vector<const Constant*> known;
  for (const Value part : lowest_first) known.push_back(b_.constant_of(part));
  if (lowest_first.size() == 1 || std::ranges::count(known, nullptr) != 0) return b_.concat(lowest_first);
  return b_.constant(joined(known));
}

Value Body::replicate(Value value, uint32_t width) {
  if (b_.constant_of(value) == nullptr || width > kMaxReplicatedConstant) return b_.replicate(value, width);
  return join(std::vector(width / b_.width(value), value));
}

Value Body::resize(Value value, uint32_t width, bool is_signed) {
  const uint32_t had = b_.width(value);
  if (width <= had || b_.constant_of(value) == nullptr) return b_.resize(value, width, is_signed);
  return join({value, is_signed ? replicate(b_.extract(value, had - 1, 1), width - had)
                                : b_.constant(width - had, 0)});
}

Value Body::conversion(const ast::ConversionExpression& expression) {
  const ast::Expression& operand = expression.operand();
  const ast::Type& to = *expression.type;
  if (operand.kind == ExpressionKind::Streaming ||
      expression.conversionKind == ast::ConversionKind::BitstreamCast)
    return from_stream(stream_of(operand), to);
  if (widens_unknown(expression))
    return convert(resize(value(operand), to.getBitWidth(), true),
                   design_.compilation().getType(to.getBitWidth(), ast::IntegralFlags::FourState), to);
  // An operand takes the sign of its expression before it is extended.
  if (expression.conversionKind == ast::ConversionKind::Propagated && operand.type->isIntegral() &&
      to.isIntegral())
    return resize(value(operand), to.getBitWidth(), to.isSigned());
  return value_as(operand, to);
}

Value Body::convert(Value value, const ast::Type& from, const ast::Type& to) {
  if (&from == &to) return value;
  const Type type = design_.type_of(to);
  if (from.isNull() && type.is_bits()) return b_.constant(type.number, to.isEvent() ? kNullEvent : 0);
  const bool is_number = from.isIntegral() || from.isUnbounded();
  if (to.isIntegral() && is_number) {
    value = resize(value, type.number, from.isSigned() || from.isUnbounded());
    return from.isFourState() && !to.isFourState() ? known(value) : value;
  }
  if (to.isIntegral() && from.isFloating()) return compute(Code::BitsOfReal, type, {value});
  if (to.isIntegral() && from.isString()) return b_.add(Code::BitsOfString, type, {value});
  if (to.isFloating() && (is_number || from.isFloating())) {
    if (is_number) value = compute(Code::RealOfBits, type, {value}, from.isSigned() ? 1 : 0);
    return to.getBitWidth() == 32 ? real_math(RealFunction::Short, {value}) : value;
  }
  if (to.isString() && is_number) {
    if (const Constant* given = b_.constant_of(value)) {
      std::string text;
      for (size_t i = ceil_div(given->value.width(), 8); i-- > 0;)
        if (const uint64_t byte = given->value.extract(i * 8, 8).low_word()) text += static_cast<char>(byte);
      return b_.text(text);
    }
    return b_.add(Code::StringOfBits, type, {value});
  }
  if (to.isUnpackedArray() && from.isUnpackedArray()) return convert_array(value, from, to);
  if ((to.isByteArray() && (is_number || from.isString())) || (to.isString() && from.isByteArray())) {
    const ast::Type& text = design_.compilation().getStringType();
    return from_stream(is_number ? stream_of(convert(value, from, text), text) : stream_of(value, from), to);
  }
  if (b_.type(value) != type)
    design_.refuse(fmt::format("converting '{}' to '{}'", from.toString(), to.toString()));
  return value;
}

Value Body::convert_array(Value value, const ast::Type& from, const ast::Type& to) {
  const Type type = design_.type_of(to);
  const ast::Type& from_element = *from.getArrayElementType();
  const ast::Type& to_element = *to.getArrayElementType();
  if (b_.type(value) == type && have_one_layout(from, to)) return value;
  if (b_.type(value) == type && type.is_bits() && have_one_layout(from_element, to_element))
    return compute(Code::Reverse, type, {value}, design_.width_of(to_element));
  if (to.isAssociativeArray())
    design_.refuse("assigning between associative arrays whose elements run in opposite directions");

  const Value source = spill(value);
  const Value result = spill(default_of(to));
  const Value length = length_of(source, from);
  if (!to.hasFixedRange()) {
    b_.act(Code::Resize, {result, length});
  } else if (!from.hasFixedRange()) {
    b_.when(b_.invert(b_.binary(Code::Eq, length, length_of(result, to))), [&] {
      b_.act(Code::Report, {b_.text("the arrays differ in size")}, static_cast<int64_t>(ReportKind::Refusal));
    });
  }
  count_up(length, [&](Value position) {
    const Value element = convert(b_.load(element_at(source, from, position)), from_element, to_element);
    b_.store(element_at(result, to, position), element);
  });
  return b_.load(result);
}

Value Body::restream(Value value, const ast::Type& type) {
  if (is_in_stream_order(type)) return value;
  std::vector<Value> parts;
  if (type.isUnpackedStruct()) {
    for (const ast::FieldSymbol* field : fields_of(type))
      parts.push_back(
          restream(b_.extract(value, design_.offset_of(type, *field), design_.width_of(field->getType())),
                   field->getType()));
    std::ranges::reverse(parts);
    return join(parts);
  }
  const ast::Type& element = *type.getArrayElementType();
  const uint32_t width = design_.width_of(element);
  if (is_in_stream_order(element)) return compute(Code::Reverse, b_.type(value), {value}, width);
  for (uint32_t offset = 0; offset < b_.width(value); offset += width)
    parts.push_back(restream(b_.extract(value, offset, width), element));
  if (is_ascending(type)) std::ranges::reverse(parts);
  return join(parts);
}

Value Body::default_of(const ast::Type& type) {
  const Type lowered = design_.type_of(type);
  if (!has_member_defaults(type)) {
    if (lowered.is_bits())
      return b_.constant(type.isFourState() ? unknown(lowered.number) : Constant{Bits(lowered.number)});
    return lowered.is_aggregate() ? b_.add(Code::Default, lowered) : b_.text("");
  }
  if (type.isUnpackedArray())
    return assemble(type, std::vector(type.getFixedRange().width(), default_of(*type.getArrayElementType())));
  std::vector<Value> parts;
  for (const ast::FieldSymbol* field : fields_of(type)) {
    const ast::Expression* given = field->getInitializer();
    parts.push_back(given != nullptr ? value_as(*given, field->getType()) : default_of(field->getType()));
  }
  return assemble(type, std::move(parts));
}

Value Body::assemble(const ast::Type& type, std::vector<Value> leftmost_first) {
  const Type lowered = design_.type_of(type);
  const bool is_left_lowest = type.isUnpackedArray() ? is_ascending(type) : !lowered.is_bits();
  if (!is_left_lowest) std::ranges::reverse(leftmost_first);
  if (!lowered.is_bits() && leftmost_first.empty()) return b_.add(Code::Default, lowered);
  if (!lowered.is_bits()) return b_.add(Code::Make, lowered, std::move(leftmost_first));
  const bool are_alike = std::ranges::count(leftmost_first, leftmost_first[0]) == std::ssize(leftmost_first);
  return are_alike ? replicate(leftmost_first[0], lowered.number) : join(leftmost_first);
}

Value Body::pattern(const ast::AssignmentPatternExpressionBase& expression) {
  const ast::Type& type = *expression.type;
  const auto* keyed = expression.as_if<ast::StructuredAssignmentPatternExpression>();
  if (keyed != nullptr && type.isAssociativeArray()) return map_pattern(*keyed);
  if (keyed != nullptr) design_.repairs().mend(*keyed, *scope_);

  const auto fields = type.isStruct() ? fields_of(type) : std::vector<const ast::FieldSymbol*>();
  const Arguments elements = expression.elements();
  const auto* repeated = expression.as_if<ast::ReplicatedAssignmentPatternExpression>();
  // slang lists a replicated structure's members in full.
  const size_t count = !fields.empty()
                           ? fields.size()
                           : elements.size() * (repeated != nullptr ? integer_of(repeated->count()) : 1);
  std::vector<Value> parts;
  for (size_t i = 0; i < count; ++i) {
    const ast::Expression& element = *elements[i % elements.size()];
    const bool repeats = i > 0 && fields.empty() && &element == elements[(i - 1) % elements.size()] &&
                         !traits_of(element).has_effects;
    const ast::Type* wanted = fields.empty() ? type.getArrayElementType() : &fields[i]->getType();
    Value part = repeats ? parts.back() : value_as(element, wanted != nullptr ? *wanted : *element.type);
    // Equal constants become one value, so that `default:` on a memory is a replication.
    if (i > 0 && !repeats && b_.constant_of(part) != nullptr &&
        b_.constant_of(part) == b_.constant_of(parts.back())) {
      if (index_of(part) + 1 == routine_.code.size()) routine_.code.pop_back();
      part = parts.back();
    }
    parts.push_back(part);
  }

  return assemble(type, std::move(parts));
}

Value Body::map_pattern(const ast::StructuredAssignmentPatternExpression& expression) {
  const ast::Type& type = *expression.type;
  const ast::Type& element = *type.getArrayElementType();
  if (expression.defaultSetter != nullptr) {
    const Constant* otherwise = b_.constant_of(value_as(*expression.defaultSetter, element));
    if (otherwise == nullptr || !otherwise->value.is_zero())
      design_.refuse("a default other than 0 for an associative array", "test exists() before reading");
  }
  const Value map = spill(default_of(type));
  for (const auto& setter : expression.indexSetters) {
    const Value key = key_of(*setter.index, type);
    const Value item = value_as(*setter.expr, element);
    b_.store(b_.add(Code::Element, b_.type(item), {map, key}), item);
  }
  return b_.load(map);
}

Value Body::concatenation(const ast::ConcatenationExpression& expression) {
  const ast::Type& type = *expression.type;
  std::vector<Value> parts;
  if (!type.isUnpackedArray()) {
    for (const ast::Expression* operand : expression.operands()) {
      const bool is_empty = operand->type->isVoid() && operand->kind != ExpressionKind::Streaming;
      if (!is_empty) {
        parts.push_back(type.isString() ? string_of(*operand) : value(*operand));
      } else if (operand->kind == ExpressionKind::Replication && traits_of(*operand).has_effects) {
        value(
            operand->as<ast::ReplicationExpression>().concat());  // It is evaluated once, even for no copies.
      }
    }
    if (type.isString()) return b_.add(Code::JoinStrings, Type::string(), std::move(parts));
    if (parts.empty() || !std::ranges::all_of(parts, [&](Value part) { return b_.type(part).is_bits(); }))
      design_.refuse("a concatenation of no fixed width");
    std::ranges::reverse(parts);
    return join(parts);
  }

  if (type.isAssociativeArray()) return default_of(type);  // It can only be `{}`.
  const ast::Type& element = *type.getArrayElementType();
  const auto is_element = [&](const ast::Expression* operand) {
    return !operand->type->isUnpackedArray() || element.isAssignmentCompatible(*operand->type);
  };
  if (std::ranges::all_of(expression.operands(), is_element)) {
    for (const ast::Expression* operand : expression.operands()) parts.push_back(value_as(*operand, element));
    return assemble(type, std::move(parts));
  }
  Arguments operands = expression.operands();
  const bool extends_first =
      !type.hasFixedRange() && !is_element(operands[0]) && !operands[0]->type->isAssociativeArray();
  const Value result = spill(extends_first ? value_as(*operands[0], type) : default_of(type));
  if (extends_first) operands = operands.subspan(1);
  const Value filled = spill(b_.integer(0));
  const auto add = [&](Value item) {
    if (!type.hasFixedRange()) return append(result, item);
    const Value position = b_.load(filled);
    b_.store(element_at(result, type, position), item);
    b_.store(filled, plus(position, 1));
  };
  for (const ast::Expression* operand : operands) {
    if (is_element(operand)) {
      add(value_as(*operand, element));
    } else {
      for_each(place(*operand), *operand->type, [&](Value item, Value) {
        add(convert(load(item), *operand->type->getArrayElementType(), element));
      });
    }
  }
  return b_.load(result);
}

Value Body::replication(const ast::ReplicationExpression& expression) {
  if (!expression.type->isString())
    return replicate(value(expression.concat()), design_.width_of(*expression.type));
  const Value count = int_of(expression.count());
  const Value part = string_of(expression.concat());
  const Value result = spill(b_.text(""));
  count_up(count, [&](Value) {
    b_.store(result, b_.add(Code::JoinStrings, Type::string(), {b_.load(result), part}));
  });
  return b_.load(result);
}

Value Body::new_array(const ast::NewArrayExpression& expression) {
  const ast::Type& type = *expression.type;
  const ast::Type& element = *type.getArrayElementType();
  const Value size = int_of(expression.sizeExpr());
  b_.when(b_.extract(size, 31, 1), [&] {
    b_.act(Code::Report, {b_.text("the size of a new array is negative")},
           static_cast<int64_t>(ReportKind::Refusal));
  });
  const Value result =
      spill(expression.initExpr() != nullptr ? value_as(*expression.initExpr(), type) : default_of(type));
  if (has_member_defaults(element))
    count_up(b_.binary(Code::Sub, size, length_of(result, type)),
             [&](Value) { append(result, default_of(element)); });
  b_.act(Code::Resize, {result, size});
  return b_.load(result);
}

}  // namespace verilane::lowering
