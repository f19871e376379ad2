// slang takes some kilobytes for each instance, which a large netlist cannot afford. So there it sees one
// instance of each cell in each module, the *model*, and the others are made from what that one became.
#pragma once
#include <slang/syntax/SyntaxFwd.h>
#include <slang/syntax/SyntaxTree.h>

#include <span>
#include <unordered_map>

namespace verilane::lowering {

/// A design with no more instances of cells keeps them all, with the names inside them.
inline constexpr uint64_t kMostNamedCells = 50'000;

/// By model: the instances that differ from it only in their names and in the signals on their ports.
using CellCopies = std::unordered_map<const slang::syntax::SyntaxNode*,
                                      std::vector<const slang::syntax::HierarchicalInstanceSyntax*>>;

/// Takes the copies out of the trees. A *cell* is a small module that reaches nothing but by its inputs and
/// outputs, and calls no system task. An instance that the source refers to by name stays.
[[nodiscard]] CellCopies take_cell_copies(std::span<const std::shared_ptr<slang::syntax::SyntaxTree>> trees);

/// The name of a signal, or of one element of it, that is all of a connection. Otherwise null.
[[nodiscard]] const slang::syntax::ExpressionSyntax* signal_on(
    const slang::syntax::PortConnectionSyntax& connection);

}  // namespace verilane::lowering
