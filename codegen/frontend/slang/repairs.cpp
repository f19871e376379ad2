#include "codegen/frontend/slang/repairs.h"

#include <slang/syntax/AllSyntax.h>

#include "codegen/frontend/slang/design.h"
#include "codegen/frontend/slang/parameters.h"

namespace verilane::lowering {
namespace {

/// Whether an unknown value is matched with patterns that its known bits all rule out. slang may give x.
bool is_ruled_out(const ast::Expression& subject, std::span<const ast::Expression* const> patterns,
                  ast::EvalContext& context) {
  const slang::ConstantValue value = subject.eval(context);
  if (!value.isInteger() || !value.hasUnknown()) return false;
  return std::ranges::all_of(patterns, [&](const ast::Expression* each) {
    const slang::ConstantValue pattern = each->eval(context);
    return pattern.isInteger() && (value.integer() ^ pattern.integer()).countOnes() != 0;
  });
}

/// The first match in a parameter's value that slang takes for x, though it is decided; or null.
const ast::Expression* misjudged_match(const ast::ParameterSymbol& parameter) {
  ast::EvalContext context(parameter);
  const ast::Expression* found = nullptr;
  const auto check = [&](const auto& match, std::span<const ast::Expression* const> patterns) {
    if (found == nullptr && is_ruled_out(match.left(), patterns, context) && match.eval(context).hasUnknown())
      found = &match;
  };
  parameter.getInitializer()->visit(ast::makeVisitor(
      [&](auto& visitor, const ast::BinaryExpression& match) {
        if (match.op == ast::BinaryOperator::WildcardEquality ||
            match.op == ast::BinaryOperator::WildcardInequality)
          check(match, std::array{&match.right()});
        visitor.visitDefault(match);
      },
      [&](auto& visitor, const ast::InsideExpression& match) {
        check(match, match.rangeList());
        visitor.visitDefault(match);
      }));
  return found;
}

/// The first in a module's source, or null.
const slang::syntax::SyntaxNode* find_bind(const slang::syntax::SyntaxNode& node) {
  if (node.kind == slang::syntax::SyntaxKind::BindDirective) return &node;
  for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
    if (const auto* found = node.childNode(i) != nullptr ? find_bind(*node.childNode(i)) : nullptr)
      return found;
  return nullptr;
}

}  // namespace

struct Repairs::Mender : ast::ASTVisitor<Mender, ast::VisitFlags::Statements | ast::VisitFlags::Expressions> {
  Repairs& repairs;
  std::vector<const ast::Expression*> too_late;
  std::vector<const ast::ParameterSymbol*> parameters;
  std::vector<const ast::DefParamSymbol*> defparams;
  /// By module. slang does not look for them there.
  std::map<std::string_view, const slang::syntax::SyntaxNode*> binds_in_arrays;
  const ast::Scope* scope_in_hand = nullptr;
  bool has_given_up = false;

  explicit Mender(Repairs& owner) : repairs(owner) {}

  void handle(const ast::StructuredAssignmentPatternExpression& pattern) {
    if (repairs.mend(pattern, *scope_in_hand) && pattern.getConstant() != nullptr)
      too_late.push_back(&pattern);
    const ast::Expression* last = nullptr;
    for (const ast::Expression* element : pattern.elements())
      if (std::exchange(last, element) != element) element->visit(*this);
  }

  void handle(const ast::VariableDeclStatement& declaration) {
    const ast::VariableSymbol& variable = declaration.symbol;
    if (variable.getInitializer() == nullptr) return;
    variable.getInitializer()->visit(*this);
    if (variable.lifetime != ast::VariableLifetime::Static) return;
    repairs.statics_.insert(&variable);
    const_cast<ast::VariableSymbol&>(variable).lifetime = ast::VariableLifetime::Automatic;
  }

  /// slang lets a coverpoint hide the variable that it is named after (IEEE 1800, 19.5). So the expressions
  /// are bound while it has no name.
  static void bind_expressions(const ast::CovergroupBodySymbol& group) {
    auto& names = const_cast<ast::SymbolMap&>(group.getNameMap());
    const ast::SymbolMap all = names;
    for (const auto& point : group.membersOfType<ast::CoverpointSymbol>()) names.erase(point.name);
    for (const auto& point : group.membersOfType<ast::CoverpointSymbol>()) {
      point.getCoverageExpr();
      point.getIffExpr();
      for (const auto& bin : point.membersOfType<ast::CoverageBinSymbol>()) bin.getIffExpr();
    }
    for (const auto& cross : group.membersOfType<ast::CoverCrossSymbol>()) cross.getIffExpr();
    names = all;
  }

  void mend(const ast::Scope& scope, bool is_in_array = false) {
    if (const auto* body = scope.asSymbol().as_if<ast::InstanceBodySymbol>();
        is_in_array && body != nullptr && !binds_in_arrays.contains(body->name))
      binds_in_arrays[body->name] = find_bind(*body->getDefinition().getSyntax());
    for (const auto& instance : scope.membersOfType<ast::InstanceSymbol>()) size_parameters(instance.body);
    for (const ast::Symbol& member : scope.members()) {
      scope_in_hand = member.kind == SymbolKind::Subroutine ? &member.as<ast::Scope>() : &scope;
      if (scope.asSymbol().kind != SymbolKind::InstanceBody) size_parameter(member);
      const auto* function = member.as_if<ast::SubroutineSymbol>();
      if (function != nullptr && function->subroutineKind == ast::SubroutineKind::Function)
        function->getBody().visit(*this);
      if (const auto* parameter = member.as_if<ast::ParameterSymbol>();
          parameter != nullptr && parameter->getInitializer() != nullptr) {
        parameter->getInitializer()->visit(*this);
        parameters.push_back(parameter);
      }
      if (const auto* defparam = member.as_if<ast::DefParamSymbol>()) defparams.push_back(defparam);
      if (const auto* package = member.as_if<ast::PackageSymbol>()) mend(*package);
      if (const auto* group = member.as_if<ast::CovergroupType>()) bind_expressions(group->getBody());
      if (const auto* type = member.as_if<ast::ClassType>())
        for (const auto& group : type->membersOfType<ast::CovergroupType>())
          bind_expressions(group.getBody());
    }
    for (const ast::Symbol& member : scope.members())
      if (const ast::Scope* inner = inner_scope(member); inner != nullptr && !is_too_deep(member))
        mend(*inner, is_in_array || member.kind == SymbolKind::InstanceArray);
  }

  /// slang reports an endless recursion of modules later, and so will we.
  bool is_too_deep(const ast::Symbol& member) {
    const auto* instance = member.as_if<ast::InstanceSymbol>();
    if (instance != nullptr &&
        instance->instanceDepth > instance->body.getCompilation().getOptions().maxInstanceDepth)
      has_given_up = true;
    return has_given_up;
  }
};

void Repairs::mend(ast::Compilation& compilation, std::vector<Diagnostic>& diagnostics) {
  Mender mender(*this);
  for (const ast::CompilationUnitSymbol* unit : compilation.getRoot().compilationUnits) mender.mend(*unit);
  for (const ast::InstanceSymbol* top : compilation.getRoot().topInstances) size_parameters(top->body);
  for (const ast::InstanceSymbol* top : compilation.getRoot().topInstances) mender.mend(top->body);
  const auto refuse = [&](slang::SourceRange where, const char* message, const char* help) {
    diagnostics.push_back(diagnostic_at(*compilation.getSourceManager(), where.start(), Severity::Error,
                                        "unsupported", message));
    diagnostics.back().help = help;
  };
  for (const ast::Expression* late : mender.too_late)
    refuse(late->sourceRange,
           "index keys for a descending array are not supported in a parameter that a generate construct "
           "depends on",
           "list the elements in order");
  for (const ast::ParameterSymbol* parameter : mender.parameters)
    if (const ast::Expression* match = misjudged_match(*parameter))
      refuse(match->sourceRange,
             "in a parameter, a wildcard match of a value with x or z bits is not supported",
             "compare its known bits with ==");
  for (const ast::DefParamSymbol* defparam : mender.defparams)
    if (is_stale(*defparam))
      refuse(
          defparam->getSyntax()->sourceRange(),
          "this defparam is not supported inside an array of instances, or where it depends on a parameter "
          "whose size another defparam changes",
          "set the parameter where the instance is made, as in #(.NAME(VALUE))");
  for (const auto& [module, directive] : mender.binds_in_arrays)
    if (directive != nullptr)
      refuse(directive->sourceRange(), "bind is not supported inside an array of instances",
             "use a generate loop, or bind from outside");
}

bool Repairs::mend(const ast::StructuredAssignmentPatternExpression& pattern, const ast::Scope& scope) {
  if (pattern.type->isStruct() || !mended_.insert(&pattern).second) return false;
  const std::span elements(const_cast<const ast::Expression**>(pattern.elements().data()),
                           pattern.elements().size());
  const bool is_reversed = !pattern.indexSetters.empty() && !is_ascending(*pattern.type);
  if (is_reversed) std::ranges::reverse(elements);

  const auto* fill = pattern.defaultSetter != nullptr ? pattern.defaultSetter->syntax : nullptr;
  if (fill == nullptr || fill->kind != slang::syntax::SyntaxKind::AssignmentPatternExpression ||
      !pattern.typeSetters.empty() ||
      fill->as<slang::syntax::AssignmentPatternExpressionSyntax>().type != nullptr)
    return is_reversed;
  const ast::Expression& whole = ast::Expression::bindRValue(
      *pattern.type->getArrayElementType(), *fill, {}, ast::ASTContext(scope, ast::LookupLocation::max));
  if (whole.bad()) return is_reversed;
  std::unordered_set<const ast::Expression*> keyed;
  for (const auto& setter : pattern.indexSetters) keyed.insert(setter.expr);
  for (const ast::Expression*& element : elements)
    if (!keyed.contains(element)) element = &whole;
  return is_reversed;
}

bool Repairs::is_static(const ast::VariableSymbol& variable) const {
  const auto* function = variable.getParentScope()->asSymbol().as_if<ast::SubroutineSymbol>();
  if (function != nullptr && function->returnValVar == &variable)
    return function->defaultLifetime == ast::VariableLifetime::Static;
  return variable.lifetime == ast::VariableLifetime::Static || statics_.contains(&variable);
}

}  // namespace verilane::lowering
