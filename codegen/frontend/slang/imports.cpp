// Calls of DPI-C imports. codegen/ir/program/foreign.h gives the order in which values pass.
#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/body.h"
#include "codegen/ir/program/foreign.h"

namespace verilane::lowering {
namespace {

using CKind = ForeignType::Kind;

ForeignType c_element(const ast::Type& declared, Design& design) {
  const ast::Type& type = declared.getCanonicalType();
  if (type.isEnum()) return c_element(type.as<ast::EnumType>().baseType, design);
  if (type.isVoid()) return {};
  if (type.isString()) return {.kind = CKind::String};
  if (type.isCHandle()) return {.kind = CKind::Handle, .width = 64};
  if (type.isFloating())
    return {.kind = type.getBitWidth() == 32 ? CKind::Shortreal : CKind::Real, .width = 64};
  if (!type.isIntegral()) design.refuse(fmt::format("the type '{}' in a DPI import", declared.toString()));
  const CKind two = type.isScalar()               ? CKind::Bit
                    : !type.isPredefinedInteger() ? CKind::BitVector
                    : type.isSigned()             ? CKind::Signed
                                                  : CKind::Unsigned;
  const CKind four = type.isScalar() ? CKind::Logic : CKind::LogicVector;
  return {.kind = type.isFourState() ? four : two, .width = type.getBitWidth()};
}

ForeignType c_argument(const ast::FormalArgumentSymbol& formal, Design& design) {
  const ast::Type* type = &formal.getType().getCanonicalType();
  auto shape = ForeignType::Shape::Single;
  if (const auto* open = type->as_if<ast::DPIOpenArrayType>(); open != nullptr && !open->isPacked) {
    shape = ForeignType::Shape::OpenArray;
    type = &open->elementType.getCanonicalType();
  }
  for (; shape != ForeignType::Shape::OpenArray && type->kind == SymbolKind::FixedSizeUnpackedArrayType;
       type = &type->getArrayElementType()->getCanonicalType())
    shape = ForeignType::Shape::Array;
  if (type->kind == SymbolKind::DPIOpenArrayType || type->isUnpackedArray())
    design.refuse("an open array that is packed or has several dimensions");
  ForeignType argument = c_element(*type, design);
  argument.shape = shape;
  if (formal.direction == ArgumentDirection::In) argument.direction = ForeignType::Direction::Input;
  return argument;
}

ForeignFunction c_function(const ast::SubroutineSymbol& import, Design& design) {
  const std::string_view other_name =
      import.getSyntax()->as<slang::syntax::DPIImportSyntax>().c_identifier.valueText();
  ForeignFunction function{std::string(other_name.empty() ? import.name : other_name),
                           import.flags.has(ast::MethodFlags::Pure),
                           c_element(import.getReturnType(), design)};
  // A task's function says whether it was disabled, which only an export could do.
  if (import.subroutineKind == ast::SubroutineKind::Task)
    function.result = {.kind = CKind::Signed, .width = 32};
  if (function.result.kind == CKind::LogicVector ||
      (function.result.kind == CKind::BitVector && function.result.width > 32))
    design.refuse(fmt::format("the result type '{}' of a DPI import", import.getReturnType().toString()),
                  "use an output argument");
  for (const ast::FormalArgumentSymbol* formal : import.getArguments())
    function.arguments.push_back(c_argument(*formal, design));
  if (import.flags.has(ast::MethodFlags::DPIContext))
    function.scope = path_of(design.program(), design.scope_of(*import.getParentScope()));
  return function;
}

uint32_t elements_in(const ast::Type& type) {
  return type.isUnpackedArray() ? type.getFixedRange().width() * elements_in(*type.getArrayElementType()) : 1;
}

}  // namespace

void Body::for_each_leaf(Value place, const ast::Type& type, const std::function<void(Value)>& visit) {
  if (!type.isUnpackedArray()) return visit(place);
  const Value length = length_of(place, type);
  count_up(length, [&](Value step) {
    const Value position = is_ascending(type) ? step : plus(compute(Code::Sub, length, step), -1);
    for_each_leaf(element_at(place, type, position), *type.getArrayElementType(), visit);
  });
}

Value Body::call_import(const ast::CallExpression& call, const ast::SubroutineSymbol& import) {
  if (!design_.is_sim())
    design_.refuse(fmt::format("under a stimulus, the DPI import '{}'", import.name), "use verilane sim");
  const ForeignFunction function = c_function(import, design_);
  const uint32_t declaration = design_.tables().text(declaration_of(function));

  // All are computed first, since one may call an import itself.
  struct Argument {
    const ast::Expression& actual;
    const ast::Type& type;
    Value copy = Value::None;
    Target destination;
  };
  std::vector<Argument> arguments;
  for (size_t i = 0; i < function.arguments.size(); ++i) {
    const ast::FormalArgumentSymbol& formal = *import.getArguments()[i];
    const bool is_open = function.arguments[i].shape == ForeignType::Shape::OpenArray;
    const ast::Expression& given = lvalue_of(*call.arguments()[i]);
    const ast::Expression& actual = is_open ? given.unwrapImplicitConversions() : given;
    Argument& argument = arguments.emplace_back(actual, is_open ? *actual.type : formal.getType());
    if (formal.direction != ArgumentDirection::In) argument.destination = target(actual);
    argument.copy = spill(formal.direction == ArgumentDirection::In ? value_as(actual, argument.type)
                          : formal.direction == ArgumentDirection::Out && !is_open
                              ? default_of(argument.type)
                              : convert(read(argument.destination), *actual.type, argument.type));
  }

  std::vector<Value> waiting;
  const auto step = [&](ForeignStep kind, Type type) {
    return b_.add(Code::Foreign, type, std::exchange(waiting, {}), declaration, static_cast<int64_t>(kind));
  };
  const auto take = [&](ForeignStep kind, const ForeignType& type) {
    if (!type.has_four_states())
      return step(kind, type.kind == CKind::String ? Type::string() : Type::bits(type.width));
    return b_.add(Code::BitsOfToken, Type::bits(type.width), {step(kind, Type::string())});
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ForeignType& c_type = function.arguments[i];
    const ast::Type& type = arguments[i].type;
    if (c_type.shape == ForeignType::Shape::Array) {
      waiting.insert(waiting.end(), {b_.integer(0), b_.integer(elements_in(type) - 1)});
    } else if (c_type.shape == ForeignType::Shape::OpenArray && type.hasFixedRange()) {
      waiting.insert(waiting.end(),
                     {b_.integer(type.getFixedRange().left), b_.integer(type.getFixedRange().right)});
    } else if (c_type.shape == ForeignType::Shape::OpenArray) {
      waiting.insert(waiting.end(), {b_.integer(0), plus(length_of(arguments[i].copy, type), -1)});
    }
    if (c_type.shape != ForeignType::Shape::Single) {
      waiting.push_back(c_type.shape == ForeignType::Shape::Array ? b_.integer(elements_in(type))
                                                                  : length_of(arguments[i].copy, type));
      step(ForeignStep::Give, kBit);
    }
    for_each_leaf(arguments[i].copy, type, [&](Value place) {
      waiting.push_back(c_type.has_four_states() ? format("%b", {b_.load(place)}, "u") : b_.load(place));
      if (c_type.shape != ForeignType::Shape::Single) step(ForeignStep::Give, kBit);
    });
  }
  const Value result = take(ForeignStep::Call, function.result);

  for (size_t i = 0; i < arguments.size(); ++i)
    if (function.arguments[i].direction == ForeignType::Direction::Output)
      for_each_leaf(arguments[i].copy, arguments[i].type,
                    [&](Value place) { b_.store(place, take(ForeignStep::Take, function.arguments[i])); });
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (function.arguments[i].direction == ForeignType::Direction::Input) continue;
    const Value given = b_.load(arguments[i].copy);
    const bool is_open = function.arguments[i].shape == ForeignType::Shape::OpenArray;
    write(arguments[i].destination,
          is_open ? given : output_value(*call.arguments()[i], given, arguments[i].type));
  }
  return import.getReturnType().isVoid() ? Value::None : result;
}

}  // namespace verilane::lowering
