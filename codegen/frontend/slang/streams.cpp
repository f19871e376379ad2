// The streaming operators, and casts by way of a bit stream.
#include "codegen/frontend/slang/body.h"

namespace verilane::lowering {

Value Body::bit_list(Value stream) {
  if (!b_.type(stream).is_bits()) return stream;
  const Value bits = spill(stream);
  const Value list = spill(b_.add(Code::Default, design_.tables().list_of(kBit)));
  const int32_t width = static_cast<int32_t>(b_.width(stream));
  count_up(b_.integer(width), [&](Value i) {
    append(list, b_.load(b_.add(Code::Index, kBit, {bits, i}, width - 1, -1)));
  });
  return b_.load(list);
}

/// Bits past the end of the list are 0.
Value Body::take_bits(Value list, Value first, uint32_t width) {
  const Value bits = spill(b_.constant(width, 0));
  const Value left = b_.binary(Code::Sub, b_.add(Code::Size, kInt, {list}), first);
  const Value wanted = b_.constant(32, width);
  count_up(b_.mux(b_.binary(Code::SignedLess, left, wanted), left, wanted), [&](Value i) {
    const Value bit = b_.load(b_.add(Code::Element, kBit, {list, b_.binary(Code::Add, first, i)}));
    b_.store(b_.add(Code::Index, kBit, {bits, i}, width - 1, -1), bit);
  });
  return b_.load(bits);
}

Value Body::stream_of(Value value, const ast::Type& type) {
  if (type.isClass()) design_.refuse("streaming an object", "stream its properties");
  if (b_.type(value).is_bits()) return restream(value, type);
  const Value list = spill(b_.add(Code::Default, design_.tables().list_of(kBit)));
  const auto add = [&](Value stream) {
    const Value more = spill(bit_list(stream));
    count_up(b_.add(Code::Size, kInt, {more}), [&](Value i) {
      append(list, b_.load(b_.add(Code::Element, kBit, {more, i})));
    });
  };
  if (type.isString()) {
    count_up(b_.add(Code::Length, kInt, {value}), [&](Value i) { add(character_at(value, i)); });
  } else if (type.isUnpackedStruct()) {
    const Value whole = spill(value);
    for (const ast::FieldSymbol* field : fields_of(type))
      add(stream_of(b_.load(field_place(whole, type, *field)), field->getType()));
  } else {
    for_each(spill(value), type,
             [&](Value element, Value) { add(stream_of(b_.load(element), *type.getArrayElementType())); });
  }
  return b_.load(list);
}

Value Body::stream_of(const ast::Expression& expression) {
  const auto* streaming = expression.as_if<ast::StreamingConcatenationExpression>();
  if (streaming == nullptr) return stream_of(value(expression), *expression.type);
  std::vector<Value> parts;
  for (const auto& stream : streaming->streams()) {
    if (stream.withExpr != nullptr) design_.refuse("'with' in a stream", "stream a slice of the array");
    parts.push_back(stream_of(*stream.operand));
  }
  if (std::ranges::all_of(parts, [&](Value part) { return b_.type(part).is_bits(); })) {
    std::ranges::reverse(parts);
    return reverse_slices(join(parts), streaming->getSliceSize(), false);
  }
  const Value list = spill(bit_list(parts[0]));
  for (const Value part : std::span(parts).subspan(1)) {
    const Value more = spill(bit_list(part));
    count_up(b_.add(Code::Size, kInt, {more}), [&](Value i) {
      append(list, b_.load(b_.add(Code::Element, kBit, {more, i})));
    });
  }
  return reverse_slices(b_.load(list), streaming->getSliceSize(), false);
}

Value Body::fixed_stream_of(const ast::Expression& expression) {
  const Value stream = stream_of(expression);
  if (!b_.type(stream).is_bits()) design_.refuse("a value of no fixed size in this place");
  return stream;
}

/// Packing cuts slices from the right, so that a short one is leftmost. Unpacking undoes that.
Value Body::reverse_slices(Value stream, uint32_t slice, bool unpacks) {
  if (slice == 0) return stream;
  if (b_.type(stream).is_bits()) {
    const uint32_t width = b_.width(stream);
    const uint32_t rest = width % slice;
    if (width <= slice) return stream;
    const Value even = b_.extract(stream, unpacks ? rest : 0, width - rest);
    const Value turned = compute(Code::Reverse, b_.type(even), {even}, slice);
    if (rest == 0) return turned;
    return unpacks ? join({turned, b_.extract(stream, 0, rest)})
                   : join({b_.extract(stream, width - rest, rest), turned});
  }
  const Value source = spill(stream);
  const Value result = spill(stream);
  const Value size = b_.add(Code::Size, kInt, {source});
  const Value step = b_.constant(32, slice);
  count_up(size, [&](Value packed) {
    const Value within = b_.binary(Code::Rem, packed, step);
    const Value left = b_.binary(Code::Sub, size, b_.binary(Code::Sub, packed, within));
    const Value start =
        b_.mux(b_.binary(Code::Less, left, step), b_.integer(0), b_.binary(Code::Sub, left, step));
    const Value loose = b_.binary(Code::Add, start, within);
    const Value bit = b_.load(b_.add(Code::Element, kBit, {source, unpacks ? packed : loose}));
    b_.store(b_.add(Code::Element, kBit, {result, unpacks ? loose : packed}), bit);
  });
  return b_.load(result);
}

/// A stream lies at the left of what receives it.
Value Body::from_stream(Value stream, const ast::Type& type) {
  if (type.isClass()) design_.refuse("streaming an object", "stream its properties");
  const Type lowered = design_.type_of(type);
  if (lowered.is_bits()) {
    if (!b_.type(stream).is_bits()) stream = take_bits(spill(stream), b_.integer(0), lowered.number);
    if (!type.isFourState()) stream = known(stream);
    const uint32_t width = b_.width(stream);
    if (width < lowered.number) return restream(join({b_.constant(lowered.number - width, 0), stream}), type);
    return restream(b_.extract(stream, width - lowered.number, lowered.number), type);
  }
  const ast::Type* element =
      type.isString() ? &design_.compilation().getByteType() : type.getArrayElementType();
  if (element == nullptr || type.hasFixedRange() || type.isAssociativeArray() ||
      !design_.type_of(*element).is_bits())
    design_.refuse(fmt::format("streaming into '{}'", type.toString()));
  const uint32_t width = design_.width_of(*element);
  const Value list = spill(bit_list(stream));
  const Value result = spill(default_of(type));
  const Value step = b_.constant(32, width);
  count_up(b_.binary(Code::Div, plus(b_.add(Code::Size, kInt, {list}), width - 1), step), [&](Value i) {
    const Value item = from_stream(take_bits(list, b_.binary(Code::Mul, i, step), width), *element);
    if (!type.isString()) return append(result, item);
    b_.store(result, b_.add(Code::JoinStrings, lowered,
                            {b_.load(result), b_.add(Code::StringOfBits, lowered, {item})}));
  });
  return b_.load(result);
}

void Body::unpack(const Target& target, Value stream, const Put& put) {
  const auto& streaming = target.expression->as<ast::StreamingConcatenationExpression>();
  const auto fixed_width = [&](const Target& part) -> uint32_t {
    if (const auto* inner = part.expression->as_if<ast::StreamingConcatenationExpression>()) {
      if (!inner->isFixedSize()) design_.refuse("a stream of no fixed size inside another");
      return inner->getBitstreamWidth();
    }
    const Type type = design_.type_of(*part.expression->type);
    return type.is_bits() ? type.number : 0;
  };
  const auto give = [&](const Target& part, Value bits) {
    write(
        part,
        part.expression->kind == ExpressionKind::Streaming ? bits : from_stream(bits, *part.expression->type),
        put);
  };
  uint32_t width = 0;
  for (const Target& part : target.parts) width += fixed_width(part);

  if (streaming.isFixedSize()) {
    stream = b_.type(stream).is_bits() ? b_.extract(stream, b_.width(stream) - width, width)
                                       : take_bits(spill(stream), b_.integer(0), width);
    stream = reverse_slices(stream, streaming.getSliceSize(), true);
    for (const Target& part : target.parts) {
      width -= fixed_width(part);
      give(part, b_.extract(stream, width, fixed_width(part)));
    }
    return;
  }

  // The first part of no fixed size takes all that the fixed ones leave.
  const Value list = spill(reverse_slices(bit_list(stream), streaming.getSliceSize(), true));
  Value spare = plus(b_.add(Code::Size, kInt, {list}), -int64_t{width});
  Value at = b_.integer(0);
  for (const Target& part : target.parts) {
    if (const uint32_t bits = fixed_width(part)) {
      give(part, take_bits(list, at, bits));
      at = plus(at, bits);
      continue;
    }
    const Value taken = spill(b_.add(Code::Default, b_.type(list)));
    count_up(spare, [&](Value i) {
      append(taken, b_.load(b_.add(Code::Element, kBit, {list, b_.binary(Code::Add, at, i)})));
    });
    give(part, b_.load(taken));
    at = b_.binary(Code::Add, at, std::exchange(spare, b_.integer(0)));
  }
}

}  // namespace verilane::lowering
