// These stand in for functions of slang 11 whose results are wrong, and on which slang builds further: the
// dynamic linker prefers the program's definitions. Most call the library's own, and mend the result before
// anything has seen it.
#include <dlfcn.h>
#include <slang/ast/ASTContext.h>
#include <slang/ast/Compilation.h>
#include <slang/ast/SystemSubroutine.h>
#include <slang/ast/TimingControl.h>
#include <slang/ast/expressions/CallExpression.h>
#include <slang/ast/expressions/LiteralExpressions.h>
#include <slang/ast/expressions/SelectExpressions.h>
#include <slang/ast/types/AllTypes.h>
#include <slang/syntax/AllSyntax.h>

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

/// Whether the name found a value that is declared further down, and hides one of an outer scope.
bool hides_too_early(const syntax::NameSyntax& name, const ASTContext& context, const LookupResult& result) {
  const Symbol* found = result.found;
  if (found == nullptr || !found->isValue() || result.flags.has(LookupResultFlags::IsHierarchical) ||
      name.getFirstToken().valueText() != found->name)
    return false;
  // An enum's values belong to the scope around their type, and only the source says where in it they stand.
  const Symbol& parent = found->getParentScope()->asSymbol();
  const bool is_enum = parent.kind == SymbolKind::EnumType && parent.getParentScope() != nullptr;
  if (is_enum ? found->location < name.getFirstToken().location()
              : found->isDeclaredBefore(context.getLocation()).value_or(true))
    return false;
  const Symbol& holder = is_enum ? parent.getParentScope()->asSymbol() : parent;
  const LookupLocation outside = LookupLocation::after(holder);
  // A class's methods see all of its members.
  if (holder.kind == SymbolKind::ClassType || outside.getScope() == nullptr) return false;
  const Symbol* outer = Lookup::unqualifiedAt(*outside.getScope(), found->name, outside, name.sourceRange(),
                                              LookupFlags::NoUndeclaredError);
  return outer != nullptr && outer->isValue();
}

}  // namespace

/// An array of a signed type is not signed (IEEE 1800, 7.4.1 and 11.8.1).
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

/// A name may be used before its declaration, as in other simulators, but only if it means nothing else
/// there.
void Lookup::name(const syntax::NameSyntax& syntax, const ASTContext& context, bitmask<LookupFlags> flags,
                  LookupResult& result) {
  static auto* const original = in_library(&Lookup::name);
  original(syntax, context, flags, result);
  if (!flags.has(LookupFlags::AllowDeclaredAfter) || !hides_too_early(syntax, context, result)) return;
  result.clear();
  original(syntax, context, flags & ~LookupFlags::AllowDeclaredAfter, result);
}

/// A decimal z may have underscores after it, which make slang take it for x.
Expression& IntegerLiteral::fromSyntax(Compilation& compilation,
                                       const syntax::IntegerVectorExpressionSyntax& syntax) {
  using Function = Expression&(Compilation&, const syntax::IntegerVectorExpressionSyntax&);
  static auto* const original = in_library<Function>(&IntegerLiteral::fromSyntax);
  Expression& literal = original(compilation, syntax);
  const std::string_view digits = syntax.value.rawText();
  if (syntax.base.numericFlags().base() != LiteralBase::Decimal || digits.find_first_of("zZ?") != 0)
    return literal;
  const SVInt value = SVInt::createFillZ(literal.type->getBitWidth(), literal.type->isSigned());
  return *compilation.emplace<IntegerLiteral>(compilation, *literal.type, value, !syntax.size.valid(),
                                              literal.sourceRange);
}

/// $itor takes an integer, so a real argument is rounded.
Expression& CallExpression::createSystemCall(Compilation& compilation, const SystemSubroutine& subroutine,
                                             const Expression* first,
                                             const syntax::InvocationExpressionSyntax* syntax,
                                             const syntax::ArrayOrRandomizeMethodExpressionSyntax* with,
                                             SourceRange range, const ASTContext& context,
                                             const Scope* randomized) {
  static auto* const original = in_library(&CallExpression::createSystemCall);
  Expression& call = original(compilation, subroutine, first, syntax, with, range, context, randomized);
  if (subroutine.name != "$itor" || call.bad()) return call;
  const Expression*& argument = call.as<CallExpression>().arguments()[0];
  if (argument->type->isFloating())
    argument =
        &convertAssignment(context, compilation.getIntType(), const_cast<Expression&>(*argument), range);
  return call;
}

/// The count of a synchronous drive's cycles is taken at once, so it may be automatic.
TimingControl& CycleDelayControl::fromSyntax(Compilation& compilation, const syntax::DelaySyntax& syntax,
                                             const ASTContext& context) {
  static auto* const original = in_library(&CycleDelayControl::fromSyntax);
  ASTContext plain = context;
  plain.flags &= ~ASTFlags::NonBlockingTimingControl;
  return original(compilation, syntax, plain);
}

/// Types that match must hash alike, or each gets a specialization of a class to itself (IEEE 1800, 8.25).
size_t Type::hash() const {
  const Type& type = getCanonicalType();
  if (type.isIntegral()) return type.getBitWidth();
  if (type.isUnpackedArray()) return type.getArrayElementType()->hash() + 1;
  return type.isClass() ? std::hash<std::string_view>()(type.name) : static_cast<size_t>(type.kind);
}

}  // namespace slang::ast

/// Only this tells the specializations for 4'd1 and 8'd1 apart, since their values are equal.
size_t slang::ConstantValue::hash() const {
  if (!isInteger()) return std::hash<std::string>()(toString());
  size_t result = integer().hash();
  hash_combine(result, integer().getBitWidth(), integer().isSigned());
  return result;
}
