// How slang's types and constants are laid out in the program.
#include <bit>

#include "codegen/frontend/slang/classes/heap.h"
#include "codegen/frontend/slang/covergroups.h"
#include "codegen/ir/program/verify.h"

namespace verilane::lowering {
namespace {

constexpr uint32_t kWildcardKeyBits = 64;

Constant real_constant(double number) { return {Bits(64, std::bit_cast<uint64_t>(number))}; }

}  // namespace

Constant constant_of(const slang::SVInt& value) {
  const uint32_t width = value.getBitWidth();
  const size_t words = words_for(width);
  const Bits bits = Bits::from_words(width, {value.getRawPtr(), words});
  if (!value.hasUnknown()) return {bits};
  // slang keeps a second half that marks the unknown bits. Under it, 1 stands for z.
  const Bits marks = Bits::from_words(width, {value.getRawPtr() + words, words});
  return {bits & ~marks, marks & ~bits, marks & bits};
}

Constant joined(std::span<const Constant* const> lowest_first) {
  size_t width = 0;
  for (const Constant* part : lowest_first) width += part->value.width();
  Constant whole = {Bits(width)};
  size_t offset = 0;
  for (const Constant* part : lowest_first) {
    for (const auto plane : {&Constant::value, &Constant::x, &Constant::z}) {
      if ((part->*plane).width() == 0) continue;
      if ((whole.*plane).width() == 0) whole.*plane = Bits(width);
      (whole.*plane).insert(offset, part->*plane);
    }
    offset += part->value.width();
  }
  return whole;
}

Constant unknown(uint32_t width) { return {Bits(width), Bits::ones(width)}; }

Constant floating(uint32_t width) { return {Bits(width), {}, Bits::ones(width)}; }

std::vector<const ast::FieldSymbol*> fields_of(const ast::Type& type) {
  std::vector<const ast::FieldSymbol*> fields;
  for (const ast::FieldSymbol& field :
       type.getCanonicalType().as<ast::Scope>().membersOfType<ast::FieldSymbol>())
    fields.push_back(&field);
  return fields;
}

bool has_member_defaults(const ast::Type& type) {
  if (type.isUnpackedArray()) return type.hasFixedRange() && has_member_defaults(*type.getArrayElementType());
  return type.isUnpackedStruct() && std::ranges::any_of(fields_of(type), [&](const ast::FieldSymbol* field) {
           const ast::Type& own = field->getType();
           const bool is_zero_among_x = type.isFourState() && !own.isFourState() && !own.isString();
           return field->getInitializer() != nullptr || is_zero_among_x || has_member_defaults(own);
         });
}

bool is_ascending(const ast::Type& type) {
  return !type.hasFixedRange() || !type.getFixedRange().isDescending();
}

bool have_one_layout(const ast::Type& a, const ast::Type& b) {
  if (!a.isUnpackedArray() || !b.isUnpackedArray()) return true;
  if (a.hasFixedRange() != b.hasFixedRange()) return false;
  const bool is_single = a.hasFixedRange() && a.getFixedRange().width() == 1;
  return (is_single || is_ascending(a) == is_ascending(b)) &&
         have_one_layout(*a.getArrayElementType(), *b.getArrayElementType());
}

bool is_in_stream_order(const ast::Type& type) {
  if (type.isUnpackedArray()) return !is_ascending(type) && is_in_stream_order(*type.getArrayElementType());
  return !type.isUnpackedStruct() || std::ranges::all_of(fields_of(type), [](const ast::FieldSymbol* field) {
    return is_in_stream_order(field->getType());
  });
}

Type Design::checked_bits(uint64_t width) const {
  if (width > kMaxWidth)
    fail("too-large", fmt::format("this has {} bits, and the limit is {}", width, kMaxWidth));
  return Type::bits(width);
}

Type Design::type_of(const ast::Type& type) {
  const ast::Type& canonical = type.getCanonicalType();
  if (canonical.isTaggedUnion()) refuse("a tagged union");
  if (canonical.isIntegral()) return Type::bits(canonical.getBitWidth());
  if (const auto found = types_.find(&canonical); found != types_.end()) return found->second;
  const Type made = make_type(canonical);
  return types_[&canonical] = made;
}

Type Design::make_type(const ast::Type& type) {
  if (type.isFloating() || type.isCHandle() || type.isNull()) return Type::bits(64);
  if (type.isCovergroup()) return kCovergroup;
  if (type.isString()) return Type::string();
  if ((type.isClass() || type.isVirtualInterface()) && !is_sim())
    refuse(type.isClass() ? fmt::format("the class '{}' in hardware", type.name)
                          : "a virtual interface in hardware",
           "use `verilane sim`");
  if (heap().is_handle(type)) return kHandle;
  if (type.isVirtualInterface()) return kInterface;
  if (type.isEvent()) return Type::bits(kEventBits);
  if (type.isUnbounded()) return kInt;

  if (type.isUnpackedArray()) {
    const Type element = type_of(*type.getArrayElementType());
    if (type.isAssociativeArray()) {
      const ast::Type* key = type.getAssociativeIndexType();
      const Type key_type = key == nullptr ? Type::bits(kWildcardKeyBits) : type_of(*key);
      if (key_type.is_aggregate()) refuse(fmt::format("an index of the type '{}'", key->toString()));
      return tables_.aggregate(Type::Kind::Map, {{key_type, element}, 0, key != nullptr && key->isSigned()});
    }
    if (!type.hasFixedRange()) return tables_.list_of(element);
    const uint64_t length = type.getFixedRange().fullWidth();
    if (element.is_bits() && !heap().is_handle(*type.getArrayElementType()))
      return checked_bits(length * element.number);
    return tables_.aggregate(Type::Kind::List, {{element}, static_cast<uint32_t>(length)});
  }

  if (type.isUnpackedStruct() || type.isUnpackedUnion()) {
    std::vector<Type> parts;
    uint64_t width = 0;
    for (const ast::FieldSymbol* field : fields_of(type)) {
      const uint64_t bits = parts.emplace_back(type_of(field->getType())).number;
      width = type.isUnion() ? std::max(width, bits) : width + bits;
    }
    const auto is_handle = [&](const ast::FieldSymbol* field) { return heap().is_handle(field->getType()); };
    if (std::ranges::all_of(parts, &Type::is_bits) && std::ranges::none_of(fields_of(type), is_handle))
      return checked_bits(width);
    if (type.isUnion()) refuse("a union with a member of no fixed size");
    return tables_.aggregate(Type::Kind::Record, {parts});
  }

  refuse(fmt::format("the type '{}'", type.toString()));
}

uint32_t Design::width_of(const ast::Type& type) {
  const Type lowered = type_of(type);
  if (!lowered.is_bits()) refuse(fmt::format("a value of the type '{}' in this place", type.toString()));
  return lowered.number;
}

uint32_t Design::offset_of(const ast::Type& type, const ast::FieldSymbol& field) {
  if (type.isUnion()) return 0;
  if (type.isIntegral()) return field.bitOffset;
  uint32_t offset = 0;
  for (const ast::FieldSymbol* later : fields_of(type))
    if (later->fieldIndex > field.fieldIndex) offset += width_of(later->getType());
  return offset;
}

ShapeId Design::shape_of(const ast::Type& type) {
  const ast::Type& canonical = type.getCanonicalType();
  if (const auto found = shapes_.find(&canonical); found != shapes_.end()) return found->second;
  const ShapeId id = canonical.isEnum() ? shape_of(canonical.as<ast::EnumType>().baseType)
                                        : tables_.shape(make_shape(canonical));
  return shapes_[&canonical] = id;
}

Shape Design::make_shape(const ast::Type& type) {
  Shape shape = {.width = width_of(type), .is_signed = type.isIntegral() && type.isSigned()};
  if (type.isFloating()) {
    shape.kind = Shape::Kind::Real;
  } else if (type.isEvent() && !heap().is_handle(type)) {
    shape.kind = Shape::Kind::Event;
  } else if (type.isStruct() || type.isUnion()) {
    shape.kind = Shape::Kind::Structure;
    for (const ast::FieldSymbol* field : fields_of(type))
      shape.members.push_back(
          {std::string(field->name), offset_of(type, *field), shape_of(field->getType())});
  } else if (type.isArray()) {
    shape.kind = type.isPackedArray() ? Shape::Kind::PackedArray : Shape::Kind::UnpackedArray;
    shape.left = type.getFixedRange().left;
    shape.right = type.getFixedRange().right;
    shape.element = shape_of(*type.getArrayElementType());
  } else if (shape.width > 1) {
    shape.kind = Shape::Kind::PackedArray;
    shape.left = static_cast<int32_t>(shape.width - 1);
    shape.element = tables_.shape({});
  }
  return shape;
}

Constant Design::bits_of(const slang::ConstantValue& value, const ast::Type& type) {
  if (value.isInteger()) {
    const slang::SVInt& number = value.integer();
    return constant_of(number.getBitWidth() == width_of(type) ? number : number.resize(width_of(type)));
  }
  if (value.isReal()) return real_constant(value.real());
  if (value.isShortReal()) return real_constant(value.shortReal());
  if (value.isNullHandle()) return {Bits(width_of(type), type.isEvent() ? kNullEvent : 0)};
  if (!value.isUnpacked()) refuse(fmt::format("this constant of the type '{}'", type.toString()));

  // slang has the leftmost element first.
  std::vector<Constant> parts;
  const auto fields = type.isUnpackedStruct() ? fields_of(type) : std::vector<const ast::FieldSymbol*>();
  for (const slang::ConstantValue& element : value.elements())
    parts.push_back(
        bits_of(element, fields.empty() ? *type.getArrayElementType() : fields[parts.size()]->getType()));
  std::vector<const Constant*> order;
  for (const Constant& part : parts) order.push_back(&part);
  if (!fields.empty() || type.getFixedRange().isDescending()) std::ranges::reverse(order);
  return joined(order);
}

}  // namespace verilane::lowering
