// slang 11 gets the signs of packed arrays and their selects wrong (IEEE 1800 7.4.1 and 11.8.1), and types
// every expression around them by that. So these stand in for three of its functions: the dynamic linker
// prefers the program's definitions. Each calls the library's own, and mends the type before anything has
// seen it.
#include <dlfcn.h>
#include <slang/ast/ASTContext.h>
#include <slang/ast/Compilation.h>
#include <slang/ast/expressions/SelectExpressions.h>
#include <slang/ast/types/AllTypes.h>

namespace slang::ast {
namespace {

template <class Function>
Function* in_library(Function* own) {
  Dl_info found = {};
  dladdr(reinterpret_cast<void*>(own), &found);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, found.dli_sname));
}

/// Whether its dimensions end in plain bits, rather than in a type that has a sign of its own.
bool is_of_bits(const Type& type) {
  const auto* array = type.as_if<PackedArrayType>();
  return array != nullptr ? is_of_bits(array->elementType) : type.kind == SymbolKind::ScalarType;
}

const Type& without_sign(Compilation& compilation, const Type& type) {
  const auto* array = type.as_if<PackedArrayType>();
  if (!type.isSigned()) return type;
  if (array == nullptr) return compilation.getScalarType(type.getIntegralFlags() & ~IntegralFlags::Signed);
  const Type& element = is_of_bits(type) ? without_sign(compilation, array->elementType) : array->elementType;
  auto* copy = compilation.emplace<PackedArrayType>(element, array->range, array->bitWidth);
  copy->isSigned = false;
  return *copy;
}

}  // namespace

/// An array of a signed type is not signed.
const Type& PackedArrayType::fromSyntax(const ASTContext& context, const Type& element,
                                        const EvaluatedDimension& dimension,
                                        const syntax::SyntaxNode& syntax) {
  static auto* const original = in_library(&PackedArrayType::fromSyntax);
  const Type& type = original(context, element, dimension, syntax);
  if (type.kind == SymbolKind::PackedArrayType && !is_of_bits(type))
    const_cast<PackedArrayType&>(type.as<PackedArrayType>()).isSigned = false;
  return type;
}

/// An element has a sign only if its type is a named one.
Expression& ElementSelectExpression::fromSyntax(Compilation& compilation, Expression& value,
                                                const syntax::ExpressionSyntax& syntax, SourceRange range,
                                                const ASTContext& context) {
  static auto* const original = in_library(&ElementSelectExpression::fromSyntax);
  Expression& select = original(compilation, value, syntax, range, context);
  const auto* array = value.type->getCanonicalType().as_if<PackedArrayType>();
  if (array != nullptr && !select.bad())
    select.type = is_of_bits(*array) ? &without_sign(compilation, array->elementType) : &array->elementType;
  return select;
}

/// A part has none.
Expression& RangeSelectExpression::fromSyntax(Compilation& compilation, Expression& value,
                                              const syntax::RangeSelectSyntax& syntax, SourceRange range,
                                              const ASTContext& context) {
  static auto* const original = in_library(&RangeSelectExpression::fromSyntax);
  Expression& select = original(compilation, value, syntax, range, context);
  if (select.type->kind == SymbolKind::PackedArrayType)
    select.type = &without_sign(compilation, *select.type);
  return select;
}

}  // namespace slang::ast
