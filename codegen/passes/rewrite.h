#pragma once
#include <functional>

#include "codegen/passes/simplifier.h"

namespace verilane {

/// `graph` without its nodes. Its roots still name the old ones, for the caller to replace.
[[nodiscard]] Graph without_nodes(const Graph& graph);

/// Gives the new node for an old one, whose operands have become `operands`; or NodeId::None to keep its
/// like.
using Replace = std::function<NodeId(Simplifier&, NodeId old, const std::vector<NodeId>& operands)>;

enum class Simplify { No, Yes };

/// Rebuilds the nodes that the roots read, in order. Ports, registers and memories keep their numbers.
[[nodiscard]] Graph rewrite(const Graph& graph, Simplify simplify, const Replace& replace = {});

/// Folds constants and applies local identities throughout, and drops the nodes that this leaves unread.
[[nodiscard]] Graph simplify(const Graph& graph);

/// Drops the statements, and the nodes, registers and memories that no output depends on in any cycle. Needs
/// lowered clocks.
[[nodiscard]] Graph sweep(const Graph& graph);

}  // namespace verilane
