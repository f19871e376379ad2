#include "codegen/frontend/slang/cell_instances.h"

#include <slang/parsing/ParserMetadata.h>
#include <slang/syntax/AllSyntax.h>
#include <slang/util/FlatMap.h>

#include <algorithm>

namespace verilane::lowering {
namespace {

namespace syntax = slang::syntax;
using syntax::SyntaxKind;
using syntax::SyntaxNode;
using Names = slang::flat_hash_set<std::string_view>;

constexpr int64_t kMostTokensInCell = 2'000;

const syntax::ExpressionSyntax* expression_on(const syntax::PortConnectionSyntax& connection) {
  const syntax::PropertyExprSyntax* property = nullptr;
  if (const auto* named = connection.as_if<syntax::NamedPortConnectionSyntax>()) property = named->expr;
  if (const auto* ordered = connection.as_if<syntax::OrderedPortConnectionSyntax>()) property = ordered->expr;
  const auto* simple = property != nullptr ? property->as_if<syntax::SimplePropertyExprSyntax>() : nullptr;
  const auto* sequence =
      simple != nullptr ? simple->expr->as_if<syntax::SimpleSequenceExprSyntax>() : nullptr;
  return sequence != nullptr && sequence->repetition == nullptr ? sequence->expr.get() : nullptr;
}

bool is_open(const syntax::PortConnectionSyntax& connection) {
  const auto* named = connection.as_if<syntax::NamedPortConnectionSyntax>();
  return named != nullptr ? named->openParen && named->expr == nullptr
                          : connection.kind == SyntaxKind::EmptyPortConnection;
}

/// Empty unless the node is a plain name, perhaps with selects.
std::string_view identifier_of(const SyntaxNode& node) {
  if (const auto* name = node.as_if<syntax::IdentifierNameSyntax>()) return name->identifier.valueText();
  const auto* selected = node.as_if<syntax::IdentifierSelectNameSyntax>();
  return selected != nullptr ? selected->identifier.valueText() : "";
}

void add_identifiers(const SyntaxNode& node, Names& names) {
  if (const std::string_view name = identifier_of(node); !name.empty()) names.insert(name);
  for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
    if (const SyntaxNode* child = node.childNode(i)) add_identifiers(*child, names);
}

void add_tokens(const SyntaxNode& node, std::string& text) {
  for (size_t i = 0, count = node.getChildCount(); i < count; ++i) {
    if (const SyntaxNode* child = node.childNode(i)) {
      add_tokens(*child, text);
    } else if (const slang::parsing::Token token = node.childToken(i)) {
      (text += token.rawText()) += ' ';
    }
  }
}

/// The vectors of bits that a module declares.
Names signals_of(const syntax::ModuleDeclarationSyntax& module) {
  Names names;
  const auto add = [&](const syntax::DataTypeSyntax* type, const auto& declarators) {
    if (type == nullptr ||
        (type->kind != SyntaxKind::ImplicitType && !syntax::IntegerTypeSyntax::isKind(type->kind)))
      return;
    for (const syntax::DeclaratorSyntax* declarator : declarators)
      if (declarator->dimensions.empty()) names.insert(declarator->name.valueText());
  };
  const auto type_in = [](const syntax::PortHeaderSyntax& header) -> const syntax::DataTypeSyntax* {
    if (const auto* net = header.as_if<syntax::NetPortHeaderSyntax>()) return net->dataType;
    const auto* variable = header.as_if<syntax::VariablePortHeaderSyntax>();
    return variable != nullptr ? variable->dataType.get() : nullptr;
  };
  if (module.header->ports != nullptr && module.header->ports->kind == SyntaxKind::AnsiPortList)
    for (const syntax::MemberSyntax* member : module.header->ports->as<syntax::AnsiPortListSyntax>().ports)
      if (const auto* port = member->as_if<syntax::ImplicitAnsiPortSyntax>())
        add(type_in(*port->header), std::array{port->declarator.get()});
  for (const syntax::MemberSyntax* member : module.members) {
    if (const auto* net = member->as_if<syntax::NetDeclarationSyntax>()) add(net->type, net->declarators);
    if (const auto* data = member->as_if<syntax::DataDeclarationSyntax>()) add(data->type, data->declarators);
    if (const auto* port = member->as_if<syntax::PortDeclarationSyntax>())
      add(type_in(*port->header), port->declarators);
  }
  return names;
}

class CellFinder {
 public:
  explicit CellFinder(std::span<const std::shared_ptr<syntax::SyntaxTree>> trees) : trees_(trees) {
    for (const auto& tree : trees)
      for (const auto& [declaration, state] : tree->getMetadata().nodeMeta) {
        const auto [entry, is_new] =
            modules_.try_emplace(declaration->header->name.valueText(), Module{declaration, tree.get()});
        if (!is_new || declaration->kind != SyntaxKind::ModuleDeclaration || declaration->parent == nullptr ||
            declaration->parent->kind != SyntaxKind::CompilationUnit)
          entry->second.is_cell = false;
      }
  }

  CellCopies take() {
    if (std::ranges::any_of(trees_, [](const auto& tree) { return tree->getMetadata().hasBindDirectives; }) ||
        std::ranges::none_of(modules_, [&](auto& each) { return cells_in(each.second) > kMostNamedCells; }))
      return {};
    for (const auto& tree : trees_) add_mentions(tree->root());
    CellCopies copies;
    for (auto& [name, module] : modules_)
      if (!is_cell(module)) take_from(module, copies);
    return copies;
  }

 private:
  struct Module {
    const syntax::ModuleDeclarationSyntax* declaration = nullptr;
    syntax::SyntaxTree* tree = nullptr;
    std::optional<bool> is_cell;
    std::optional<uint64_t> cells;
    int64_t tokens = 0;  ///< Of a cell, with those of the cells inside it.
  };

  /// Null for a primitive, or for what has no source.
  Module* module_of(const SyntaxNode& member) {
    const auto* instances = member.as_if<syntax::HierarchyInstantiationSyntax>();
    const auto found = instances != nullptr ? modules_.find(instances->type.valueText()) : modules_.end();
    return found != modules_.end() ? &found->second : nullptr;
  }

  bool is_cell(Module& module) {
    if (!module.is_cell) {
      module.is_cell = false;  // It may hold itself.
      module.is_cell = fits_cell(*module.declaration, module.tokens);
    }
    return *module.is_cell;
  }

  static bool fits_cell(slang::parsing::Token token) {
    using enum slang::parsing::TokenKind;
    constexpr std::array kUnfit = {SystemIdentifier, InOutKeyword, RefKeyword,   AssertKeyword,
                                   AssumeKeyword,    CoverKeyword, ForceKeyword, InterfaceKeyword,
                                   ClockingKeyword,  AliasKeyword};
    return std::ranges::count(kUnfit, token.kind) == 0;
  }

  bool fits_cell(const SyntaxNode& node, int64_t& tokens) {
    using enum SyntaxKind;
    constexpr std::array kUnfit = {ScopedName, InterfacePortHeader, ExplicitAnsiPort, ExplicitNonAnsiPort,
                                   PortConcatenation};
    if (std::ranges::count(kUnfit, node.kind) != 0) return false;
    if (node.kind == PortReference) return node.as<syntax::PortReferenceSyntax>().select == nullptr;
    if (node.kind == SpecifyBlock) return true;
    if (Module* inner = module_of(node)) {
      if (!is_cell(*inner)) return false;
      tokens += inner->tokens;
    }
    for (size_t i = 0, count = node.getChildCount(); i < count; ++i) {
      const SyntaxNode* child = node.childNode(i);
      if (child != nullptr ? !fits_cell(*child, tokens)
                           : !fits_cell(node.childToken(i)) || ++tokens > kMostTokensInCell)
        return false;
    }
    return true;
  }

  /// Those in generate blocks and arrays do not count, and are never taken.
  uint64_t cells_in(Module& module) {
    if (module.cells) return *module.cells;
    module.cells = 0;
    uint64_t count = 0;
    for (const syntax::MemberSyntax* member : module.declaration->members)
      if (Module* inner = module_of(*member)) count += is_cell(*inner) ? 1 : cells_in(*inner);
    return *(module.cells = std::min(count, kMostNamedCells + 1));
  }

  /// An instance can be named in a hierarchical name, or as a scope in the arguments of a call.
  void add_mentions(const SyntaxNode& node) {
    if (node.kind == SyntaxKind::ScopedName || node.kind == SyntaxKind::ArgumentList)
      return add_identifiers(node, mentioned_);
    if (const auto* instance = node.as_if<syntax::HierarchicalInstanceSyntax>();
        instance != nullptr &&
        std::ranges::all_of(instance->connections, [](const auto* each) { return signal_on(*each); }))
      return;
    for (size_t i = 0, count = node.getChildCount(); i < count; ++i)
      if (const SyntaxNode* child = node.childNode(i)) add_mentions(*child);
  }

  /// All that a copy shares with its model. Empty if the member can be neither.
  std::string kind_of(const syntax::MemberSyntax& member, const Names& signals) {
    Module* module = module_of(member);
    if (module == nullptr || !is_cell(*module)) return "";
    const auto& whole = member.as<syntax::HierarchyInstantiationSyntax>();
    const syntax::InstanceNameSyntax* name = whole.instances.size() == 1 ? whole.instances[0]->decl : nullptr;
    if (name == nullptr || !name->dimensions.empty() || mentioned_.contains(name->name.valueText()))
      return "";
    std::string kind = std::string(whole.type.valueText()) + ' ';
    if (whole.parameters != nullptr) add_tokens(*whole.parameters, kind);
    for (const syntax::PortConnectionSyntax* connection : whole.instances[0]->connections) {
      const syntax::ExpressionSyntax* expression = expression_on(*connection);
      if (const syntax::ExpressionSyntax* signal = signal_on(*connection)) {
        if (!signals.contains(identifier_of(*signal))) return "";  // It may declare a net.
        if (const auto* named = connection->as_if<syntax::NamedPortConnectionSyntax>())
          kind += named->name.valueText();
      } else if (is_open(*connection) || (expression != nullptr && is_literal(*expression))) {
        add_tokens(*connection, kind);
      } else {
        return "";
      }
      kind += " , ";
    }
    return kind;
  }

  static bool is_literal(const syntax::ExpressionSyntax& expression) {
    return syntax::LiteralExpressionSyntax::isKind(expression.kind) ||
           expression.kind == SyntaxKind::IntegerVectorExpression;
  }

  void take_from(const Module& module, CellCopies& copies) {
    const Names signals = signals_of(*module.declaration);
    slang::flat_hash_map<std::string, const SyntaxNode*> models;
    auto& members = const_cast<syntax::ModuleDeclarationSyntax*>(module.declaration)->members;
    std::vector<syntax::MemberSyntax*> kept;
    for (syntax::MemberSyntax* member : members) {
      if (std::string kind = kind_of(*member, signals); !kind.empty()) {
        const auto* instance = member->as<syntax::HierarchyInstantiationSyntax>().instances[0];
        if (const auto [model, is_new] = models.try_emplace(std::move(kind), instance); !is_new) {
          copies[model->second].push_back(instance);
          continue;
        }
      }
      kept.push_back(member);
    }
    members = syntax::SyntaxList<syntax::MemberSyntax>(module.tree->allocator(), kept);
  }

  std::span<const std::shared_ptr<syntax::SyntaxTree>> trees_;
  std::unordered_map<std::string_view, Module> modules_;
  Names mentioned_;
};

}  // namespace

const syntax::ExpressionSyntax* signal_on(const syntax::PortConnectionSyntax& connection) {
  const syntax::ExpressionSyntax* expression = expression_on(connection);
  if (expression == nullptr || expression->kind == SyntaxKind::IdentifierName) return expression;
  const auto* selected = expression->as_if<syntax::IdentifierSelectNameSyntax>();
  const syntax::SelectorSyntax* selector =
      selected != nullptr && selected->selectors.size() == 1 ? selected->selectors[0]->selector : nullptr;
  const auto* bit = selector != nullptr ? selector->as_if<syntax::BitSelectSyntax>() : nullptr;
  return bit != nullptr && bit->expr->kind == SyntaxKind::IntegerLiteralExpression ? expression : nullptr;
}

CellCopies take_cell_copies(std::span<const std::shared_ptr<syntax::SyntaxTree>> trees) {
  return CellFinder(trees).take();
}

}  // namespace verilane::lowering
