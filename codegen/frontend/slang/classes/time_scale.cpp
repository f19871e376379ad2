#include "codegen/frontend/slang/classes/time_scale.h"

#include <slang/syntax/AllSyntax.h>
#include <slang/syntax/SyntaxTree.h>

#include "codegen/frontend/slang/design.h"

namespace verilane::lowering {
namespace {

namespace syntax = slang::syntax;
using syntax::SyntaxKind;

bool uses_time(const syntax::SyntaxNode& node) {
  if (node.kind == SyntaxKind::DelayControl || node.kind == SyntaxKind::TimeLiteralExpression) return true;
  if (node.kind == SyntaxKind::SystemName) return node.getFirstToken().valueText().ends_with("time");
  for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
    if (node.childNode(i) != nullptr && uses_time(*node.childNode(i))) return true;
  return false;
}

slang::TimeScale scale_of(const syntax::TimeScaleDirectiveSyntax& directive) {
  const std::string text =
      fmt::format("{}/{}", directive.timeUnit.rawText(), directive.timePrecision.rawText());
  return slang::TimeScale::fromString(text).value_or(slang::TimeScale());
}

}  // namespace

void give_classes_time_scale(ast::Compilation& compilation, const syntax::SyntaxTree& tree,
                             std::vector<Diagnostic>& diagnostics) {
  const auto* root = tree.root().as_if<syntax::CompilationUnitSyntax>();
  const auto has = [&](SyntaxKind kind) {
    return std::ranges::any_of(root->members,
                               [&](const syntax::MemberSyntax* member) { return member->kind == kind; });
  };
  if (root == nullptr || !has(SyntaxKind::ClassDeclaration) || has(SyntaxKind::TimeUnitsDeclaration)) return;
  std::optional<slang::TimeScale>& own =
      const_cast<ast::CompilationUnitSymbol*>(compilation.getCompilationUnit(*root))->timeScale;
  std::optional<slang::TimeScale> current = own;
  bool is_settled = false;
  for (const syntax::MemberSyntax* member : root->members) {
    for (const slang::parsing::Trivia& trivia : member->getFirstToken().trivia()) {
      const syntax::SyntaxNode* directive = trivia.syntax();
      if (directive != nullptr && directive->kind == SyntaxKind::ResetAllDirective)
        current = compilation.getDefaultTimeScale();
      if (directive != nullptr && directive->kind == SyntaxKind::TimeScaleDirective)
        current = scale_of(directive->as<syntax::TimeScaleDirectiveSyntax>());
    }
    const bool is_code = member->kind == SyntaxKind::ClassDeclaration ||
                         syntax::FunctionDeclarationSyntax::isKind(member->kind);
    if (!is_code || !uses_time(*member)) continue;
    if (std::exchange(is_settled, true) && own != current) {
      diagnostics.push_back(diagnostic_at(
          *compilation.getSourceManager(), member->getFirstToken().location(), Severity::Error, "unsupported",
          "different time scales for classes outside any module or package are not supported"));
      diagnostics.back().help = "put this one in a package";
      return;
    }
    own = current;
  }
}

}  // namespace verilane::lowering
