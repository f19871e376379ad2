#include "codegen/frontend/slang/parameters.h"

#include <slang/syntax/AllSyntax.h>
#include <slang/syntax/SyntaxTree.h>

#include "codegen/frontend/slang/design.h"

namespace verilane::lowering {
namespace {

namespace syntax = slang::syntax;

class DefparamMover {
 public:
  explicit DefparamMover(slang::BumpAllocator& allocator) : allocator_(allocator) {}

  void visit(syntax::SyntaxNode& scope) {
    Members members;
    collect(scope, members);
    for (syntax::DefParamSyntax* defparam : members.defparams) {
      std::vector<syntax::SyntaxNode*> left;
      for (syntax::DefParamAssignmentSyntax* assignment : defparam->assignments)
        if (!move(*assignment, members)) left.push_back(assignment);
      defparam->assignments = {allocator_, std::span<const syntax::TokenOrSyntax>(with_commas(left))};
    }
  }

 private:
  using Kind = syntax::SyntaxKind;
  using Token = slang::parsing::Token;
  using TokenKind = slang::parsing::TokenKind;

  struct Members {
    std::unordered_map<std::string_view, syntax::HierarchyInstantiationSyntax*> instances;
    std::vector<syntax::DefParamSyntax*> defparams;
  };

  /// Takes the members of one scope, and visits the scopes within.
  void collect(syntax::SyntaxNode& node, Members& members) {
    for (size_t i = 0, count = node.getChildCount(); i < count; ++i) {
      syntax::SyntaxNode* child = node.childNode(i);
      if (child == nullptr || syntax::StatementSyntax::isKind(child->kind) ||
          syntax::ExpressionSyntax::isKind(child->kind))
        continue;
      const bool is_member = node.kind == Kind::GenerateRegion || node.kind == Kind::GenerateBlock ||
                             syntax::ModuleDeclarationSyntax::isKind(node.kind);
      if (auto* made = child->as_if<syntax::HierarchyInstantiationSyntax>()) {
        const syntax::InstanceNameSyntax* name =
            made->instances.size() == 1 ? made->instances[0]->decl : nullptr;
        if (is_member && name != nullptr && name->dimensions.empty())
          members.instances.emplace(name->name.valueText(), made);
      } else if (child->kind == Kind::DefParam && is_member) {
        members.defparams.push_back(&child->as<syntax::DefParamSyntax>());
      } else if (child->kind == Kind::GenerateRegion) {
        collect(*child, members);
      } else {
        visit(*child);
      }
    }
  }

  bool move(syntax::DefParamAssignmentSyntax& assignment, const Members& members) {
    const auto* path = assignment.name->as_if<syntax::ScopedNameSyntax>();
    if (path == nullptr || path->separator.kind != TokenKind::Dot ||
        path->left->kind != Kind::IdentifierName || path->right->kind != Kind::IdentifierName)
      return false;
    const auto found = members.instances.find(path->left->getFirstToken().valueText());
    if (found == members.instances.end()) return false;
    syntax::HierarchyInstantiationSyntax& made = *found->second;
    const Token name = path->right->getFirstToken();
    std::vector<syntax::SyntaxNode*> values;
    if (made.parameters != nullptr)
      for (syntax::ParamAssignmentSyntax* given : made.parameters->parameters) {
        const auto* named = given->as_if<syntax::NamedParamAssignmentSyntax>();
        if (named == nullptr) return false;
        if (named->name.valueText() != name.valueText()) values.push_back(given);
      }
    const Token open = token(TokenKind::OpenParenthesis, name.location());
    const Token close = token(TokenKind::CloseParenthesis, name.location());
    values.push_back(allocator_.emplace<syntax::NamedParamAssignmentSyntax>(path->separator, name, open,
                                                                            assignment.setter->expr, close));
    made.parameters = allocator_.emplace<syntax::ParameterValueAssignmentSyntax>(
        token(TokenKind::Hash, name.location()), open,
        syntax::SeparatedSyntaxList<syntax::ParamAssignmentSyntax>(
            allocator_, std::span<const syntax::TokenOrSyntax>(with_commas(values))),
        close);
    made.parameters->parent = &made;
    return true;
  }

  Token token(TokenKind kind, slang::SourceLocation where) { return {allocator_, kind, {}, "", where}; }

  std::vector<syntax::TokenOrSyntax> with_commas(const std::vector<syntax::SyntaxNode*>& nodes) {
    std::vector<syntax::TokenOrSyntax> list;
    for (syntax::SyntaxNode* node : nodes) {
      if (!list.empty()) list.emplace_back(token(TokenKind::Comma, node->getFirstToken().location()));
      list.emplace_back(node);
    }
    return list;
  }

  slang::BumpAllocator& allocator_;
};

/// What a `defparam` gave to a parameter, or null.
const ast::HierarchyOverrideNode::ParamOverride* override_of(const ast::Symbol& parameter) {
  const auto* body = parameter.getParentScope()->asSymbol().as_if<ast::InstanceBodySymbol>();
  if (body == nullptr || body->hierarchyOverrideNode == nullptr) return nullptr;
  const auto& overrides = body->hierarchyOverrideNode->paramOverrides;
  const auto found = overrides.find(parameter.getSyntax());
  return found != overrides.end() && found->second.defparam != nullptr ? &found->second : nullptr;
}

/// Null for an aggregate.
const ast::Type* type_holding(const slang::ConstantValue& value, ast::Compilation& compilation) {
  if (value.isReal()) return &compilation.getRealType();
  if (value.isShortReal()) return &compilation.getShortRealType();
  if (value.isString()) return &compilation.getStringType();
  if (!value.isInteger()) return nullptr;
  const auto sign = value.integer().isSigned() ? ast::IntegralFlags::Signed : ast::IntegralFlags::Unsigned;
  return &compilation.getType(value.integer().getBitWidth(), sign | ast::IntegralFlags::FourState);
}

}  // namespace

void move_defparams(syntax::SyntaxTree& tree) {
  if (tree.getMetadata().hasDefparams) DefparamMover(tree.allocator()).visit(tree.root());
}

void size_parameter(const ast::Symbol& symbol) {
  const auto* parameter = symbol.as_if<ast::ParameterSymbol>();
  if (parameter == nullptr || parameter->getDeclaredType()->getTypeSyntax() == nullptr) return;
  auto& declared = const_cast<ast::DeclaredType&>(*parameter->getDeclaredType());
  const auto* written = declared.getTypeSyntax()->as_if<syntax::ImplicitTypeSyntax>();
  if (written == nullptr || !written->dimensions.empty()) return;
  ast::Compilation& compilation = parameter->getParentScope()->getCompilation();
  const syntax::ExpressionSyntax* given = declared.getInitializerSyntax();
  if (override_of(*parameter) == nullptr) {
    const bool is_fill =
        given != nullptr && given->kind == syntax::SyntaxKind::UnbasedUnsizedLiteralExpression;
    if (!is_fill || written->signing || !parameter->getValue().isInteger()) return;
    slang::SVInt bit(parameter->getValue().integer()[0]);
    const_cast<ast::ParameterSymbol*>(parameter)->setValue(compilation, std::move(bit), false);
  }
  if (const ast::Type* type = type_holding(parameter->getValue(), compilation)) declared.setType(*type);
}

void size_parameters(const ast::InstanceBodySymbol& body) {
  for (const ast::ParameterSymbolBase* parameter : body.getParameters()) size_parameter(parameter->symbol);
}

bool is_stale(const ast::DefParamSymbol& defparam) {
  if (defparam.getTarget() == nullptr || defparam.getValue().bad()) return false;
  const auto exactly = [](const slang::ConstantValue& value) {
    return value.toString(slang::SVInt::MAX_BITS, true);
  };
  const auto* given = override_of(*defparam.getTarget());
  return given == nullptr ||
         (given->defparam == defparam.getSyntax() && exactly(given->cv) != exactly(defparam.getValue()));
}

}  // namespace verilane::lowering
