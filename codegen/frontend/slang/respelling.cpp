#include "codegen/frontend/slang/respelling.h"

#include <slang/ast/SystemSubroutine.h>
#include <slang/syntax/AllSyntax.h>
#include <slang/syntax/SyntaxTree.h>

#include "codegen/frontend/slang/design.h"

namespace verilane::lowering {
namespace {

namespace syntax = slang::syntax;
using syntax::SyntaxKind;

/// No source can spell it.
constexpr std::string_view kDelayOf = "$delay of";

/// Automatic variables are barred from the event of a nonblocking assignment (IEEE 1800, 6.21). slang bars
/// them from its delay too, unless that is the argument of this function.
struct DelayOf : ast::SystemSubroutine {
  DelayOf() : SystemSubroutine(std::string(kDelayOf), ast::SubroutineKind::Function) {}

  [[nodiscard]] const ast::Expression& bindArgument(size_t /*index*/, const ast::ASTContext& context,
                                                    const syntax::ExpressionSyntax& delay,
                                                    const Args& /*earlier*/) const override {
    ast::ASTContext inner = context;
    inner.flags &= ~ast::ASTFlags::NonBlockingTimingControl;
    return ast::Expression::bind(delay, inner);
  }
  [[nodiscard]] const ast::Type& checkArguments(const ast::ASTContext& context, const Args& arguments,
                                                slang::SourceRange /*range*/,
                                                const ast::Expression* /*self*/) const override {
    return arguments.empty() ? context.getCompilation().getErrorType() : *arguments[0]->type;
  }
  slang::ConstantValue eval(ast::EvalContext& context, const Args& arguments, slang::SourceRange /*range*/,
                            const ast::CallExpression::SystemCallInfo& /*call*/) const override {
    return arguments[0]->eval(context);
  }
};

struct OwnTask : ast::SystemSubroutine {
  explicit OwnTask(std::string_view task) : SystemSubroutine(std::string(task), ast::SubroutineKind::Task) {}

  slang::ConstantValue eval(ast::EvalContext& context, const Args& /*arguments*/, slang::SourceRange range,
                            const ast::CallExpression::SystemCallInfo& /*call*/) const override {
    notConst(context, range);
    return nullptr;
  }
};

/// One of kToolTasks. Its arguments mean nothing to us, and are not looked at.
struct ToolTask : OwnTask {
  using OwnTask::OwnTask;

  [[nodiscard]] bool allowEmptyArgument(size_t /*index*/) const override { return true; }
  [[nodiscard]] const ast::Expression& bindArgument(size_t /*index*/, const ast::ASTContext& context,
                                                    const syntax::ExpressionSyntax& argument,
                                                    const Args& /*earlier*/) const override {
    ast::Compilation& compilation = context.getCompilation();
    return *compilation.emplace<ast::EmptyArgumentExpression>(compilation.getVoidType(),
                                                              argument.sourceRange());
  }
  [[nodiscard]] const ast::Type& checkArguments(const ast::ASTContext& context, const Args& /*arguments*/,
                                                slang::SourceRange /*range*/,
                                                const ast::Expression* /*self*/) const override {
    return context.getCompilation().getVoidType();
  }
};

/// $dumpvars as other simulators take it: with any scope, and with a word of a memory for the whole.
struct DumpVariables : OwnTask {
  DumpVariables() : OwnTask(kDumpVariables) {}

  [[nodiscard]] const ast::Expression& bindArgument(size_t index, const ast::ASTContext& context,
                                                    const syntax::ExpressionSyntax& argument,
                                                    const Args& /*earlier*/) const override {
    const auto* named = argument.as_if<syntax::NameSyntax>();
    if (index == 0 || named == nullptr) return ast::Expression::bind(argument, context);
    ast::Compilation& compilation = context.getCompilation();
    ast::LookupResult result;
    ast::Lookup::name(*named, context, ast::LookupFlags::ForceHierarchical, result);
    result.reportDiags(context);
    if (result.found == nullptr)
      return *compilation.emplace<ast::InvalidExpression>(nullptr, compilation.getErrorType());
    return *compilation.emplace<ast::ArbitrarySymbolExpression>(
        *context.scope, *result.found, compilation.getVoidType(), nullptr, argument.sourceRange());
  }
  [[nodiscard]] const ast::Type& checkArguments(const ast::ASTContext& context, const Args& arguments,
                                                slang::SourceRange /*range*/,
                                                const ast::Expression* /*self*/) const override {
    if (std::ranges::any_of(arguments, &ast::Expression::bad)) return context.getCompilation().getErrorType();
    if (!arguments[0]->type->isIntegral()) return badArg(context, *arguments[0]);
    return context.getCompilation().getVoidType();
  }
};

/// Whether a format has a flag or width that slang refuses, as in `%0c`, `%-9m` or `%+d`.
bool has_foreign_flag(std::string_view format) {
  for (size_t at = 0; (at = format.find('%', at)) != std::string_view::npos; ++at) {
    const size_t first = ++at;
    at = format.find_first_not_of("0123456789.-+", first);
    if (at == std::string_view::npos) break;
    const std::string_view flags = format.substr(first, at - first);
    const std::string_view letters = flags.find('+') != std::string_view::npos ? "defgDEFG" : "cmCM";
    if (!flags.empty() && letters.find(format[at]) != std::string_view::npos) return true;
  }
  return false;
}

class Respeller {
 public:
  Respeller(ast::Compilation& compilation, slang::BumpAllocator& allocator)
      : compilation_(compilation), allocator_(allocator) {}

  void visit(syntax::SyntaxNode& node, bool sees_locals) {
    if (node.kind == SyntaxKind::HierarchyInstantiation || node.kind == SyntaxKind::ContinuousAssign) return;
    sees_locals = sees_locals || declares_locals(node);
    for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
      if (syntax::SyntaxNode* child = node.childNode(i)) visit(*child, sees_locals);
    if (node.kind == SyntaxKind::NonblockingAssignmentExpression && sees_locals)
      wrap_delay(node.as<syntax::BinaryExpressionSyntax>());
    if (auto* call = node.as_if<syntax::ArrayOrRandomizeMethodExpressionSyntax>()) fill_names(*call);
    if (auto* call = node.as_if<syntax::InvocationExpressionSyntax>();
        call != nullptr && call->left->kind == SyntaxKind::SystemName && call->arguments != nullptr)
      respell_call(call->left->as<syntax::SystemNameSyntax>().systemIdentifier, call->arguments->parameters);
  }

 private:
  using Token = slang::parsing::Token;
  using TokenKind = slang::parsing::TokenKind;

  static bool declares_locals(const syntax::SyntaxNode& node) {
    if (const auto* block = node.as_if<syntax::BlockStatementSyntax>())
      return std::ranges::any_of(block->items, [](const syntax::SyntaxNode* item) {
        return item->kind == SyntaxKind::DataDeclaration;
      });
    return syntax::FunctionDeclarationSyntax::isKind(node.kind) ||
           node.kind == SyntaxKind::ForLoopStatement || node.kind == SyntaxKind::ForeachLoopStatement;
  }

  template <class Node, class... Parts>
  Node& make(Parts&&... parts) {
    return *allocator_.emplace<Node>(std::forward<Parts>(parts)...);
  }
  template <class Node>
  syntax::SeparatedSyntaxList<Node> list_of(Node& only) {
    const std::array<syntax::TokenOrSyntax, 1> all = {&only};
    return {allocator_, std::span<const syntax::TokenOrSyntax>(all)};
  }
  Token token(TokenKind kind, std::string_view text, slang::SourceLocation where) {
    return {allocator_, kind, {}, text, where};
  }

  template <class Subroutine>
  Token own_name(std::string_view name, slang::SourceLocation where) {
    if (compilation_.getSystemSubroutine(name) == nullptr)
      compilation_.addSystemSubroutine(std::make_shared<Subroutine>());
    return {
        allocator_, TokenKind::SystemIdentifier, {}, name, where, slang::parsing::KnownSystemName::Unknown};
  }

  void wrap_delay(syntax::BinaryExpressionSyntax& assignment) {
    auto* timed = assignment.right->as_if<syntax::TimingControlExpressionSyntax>();
    if (timed == nullptr || timed->timing->kind != SyntaxKind::DelayControl) return;
    auto& control = timed->timing->as<syntax::DelaySyntax>();
    if (syntax::LiteralExpressionSyntax::isKind(control.delayValue->kind)) return;
    const slang::SourceRange range = control.delayValue->sourceRange();
    auto& argument = make<syntax::OrderedArgumentSyntax>(make<syntax::SimplePropertyExprSyntax>(
        make<syntax::SimpleSequenceExprSyntax>(*control.delayValue, nullptr)));
    auto& arguments = make<syntax::ArgumentListSyntax>(token(TokenKind::OpenParenthesis, "(", range.start()),
                                                       list_of<syntax::ArgumentSyntax>(argument),
                                                       token(TokenKind::CloseParenthesis, ")", range.end()));
    const Token name = own_name<DelayOf>(kDelayOf, range.start());
    control.delayValue = &make<syntax::InvocationExpressionSyntax>(
        make<syntax::SystemNameSyntax>(name), syntax::SyntaxList<syntax::AttributeInstanceSyntax>(),
        &arguments);
    control.delayValue->parent = &control;
  }

  void respell_call(Token& name, syntax::SeparatedSyntaxList<syntax::ArgumentSyntax>& arguments) {
    for (syntax::ArgumentSyntax* argument : arguments) hide_format(*argument);
    if (arguments.size() <= 1) return;
    // slang takes no empty argument there, and as a rule there are some. None is needed.
    if (name.valueText() == "$sdf_annotate") arguments = list_of(*arguments[0]);
    if (name.valueText() == "$dumpvars") name = own_name<DumpVariables>(kDumpVariables, name.location());
  }

  /// slang checks only a bare literal as a format, so one with flags that other simulators take gets braces.
  void hide_format(syntax::ArgumentSyntax& argument) {
    syntax::SyntaxNode* inner = &argument;
    for (const SyntaxKind wrapper :
         {SyntaxKind::OrderedArgument, SyntaxKind::SimplePropertyExpr, SyntaxKind::SimpleSequenceExpr}) {
      if (inner->kind != wrapper) return;
      inner = inner->childNode(0);
    }
    if (inner->kind != SyntaxKind::StringLiteralExpression ||
        !has_foreign_flag(inner->getFirstToken().valueText()))
      return;
    auto& holder = inner->parent->as<syntax::SimpleSequenceExprSyntax>();
    const slang::SourceRange range = inner->sourceRange();
    holder.expr = &make<syntax::ConcatenationExpressionSyntax>(
        token(TokenKind::OpenBrace, "{", range.start()), list_of<syntax::ExpressionSyntax>(*holder.expr),
        token(TokenKind::CloseBrace, "}", range.end()));
    holder.expr->parent = &holder;
  }

  /// After `with ()` no name is the object's (IEEE 1800, 18.7). slang takes an empty list for none.
  void fill_names(syntax::ArrayOrRandomizeMethodExpressionSyntax& call) {
    if (call.constraints == nullptr || call.args == nullptr || !call.args->expressions.empty()) return;
    auto& name = make<syntax::IdentifierNameSyntax>(
        token(TokenKind::Identifier, "no name", call.args->openParen.location()));
    name.parent = call.args;
    call.args->expressions = list_of<syntax::ExpressionSyntax>(name);
  }

  ast::Compilation& compilation_;
  slang::BumpAllocator& allocator_;
};

}  // namespace

void add_foreign_tasks(ast::Compilation& compilation) {
  for (const std::string_view task : kToolTasks)
    compilation.addSystemSubroutine(std::make_shared<ToolTask>(task));
  for (const auto& [task, mode] : kOpeners)
    compilation.addSystemSubroutine(std::make_shared<ast::NonConstantFunction>(
        std::string(task), compilation.getIntType(), 1, std::vector{&compilation.getStringType()}));
}

void respell(ast::Compilation& compilation, syntax::SyntaxTree& tree) {
  Respeller(compilation, tree.allocator()).visit(tree.root(), false);
}

void list_bare_instances(syntax::SyntaxTree& tree) {
  auto& instances = const_cast<slang::parsing::ParserMetadata&>(tree.getMetadata()).globalInstances;
  const auto list = [&](const auto& self, const syntax::SyntaxNode& node) -> void {
    if (node.kind == SyntaxKind::HierarchyInstantiation || node.kind == SyntaxKind::ContinuousAssign) return;
    if (const auto* bare = node.as_if<syntax::PrimitiveInstantiationSyntax>()) {
      if (bare->type.kind != slang::parsing::TokenKind::Identifier) return;
      instances.push_back(tree.allocator().emplace<syntax::HierarchyInstantiationSyntax>(
          syntax::SyntaxList<syntax::AttributeInstanceSyntax>(), bare->type, nullptr,
          syntax::SeparatedSyntaxList<syntax::HierarchicalInstanceSyntax>(), bare->semi));
      return;
    }
    for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
      if (const syntax::SyntaxNode* child = node.childNode(i)) self(self, *child);
  };
  list(list, tree.root());
}

const ast::Expression& delay_as_written(const ast::Expression& delay) {
  const auto* call = delay.as_if<ast::CallExpression>();
  return call != nullptr && call->getSubroutineName() == kDelayOf ? *call->arguments()[0] : delay;
}

}  // namespace verilane::lowering
