#pragma once
#include <functional>

#include "codegen/passes/word/simplifier.h"

namespace verilane {

/// Whether the registers and memories that no output depends on are still wanted, as they are by a program
/// that may read any of them later.
enum class Unobserved { Drop, Keep };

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

/// Whether to keep an unread register whose next value is needed anyway. At an array's edge, such registers
/// show folding which copies that logic belongs to.
enum class KeepEdges { No, Yes };

/// Drops the statements, and the nodes, registers and memories that no output depends on in any cycle. Needs
/// lowered clocks.
[[nodiscard]] Graph sweep(const Graph& graph, KeepEdges keep_edges = KeepEdges::No);

/// With Keep, the only registers dropped are those whose origins a later register has taken over.
[[nodiscard]] Graph sweep(const Graph& graph, Unobserved unobserved);

/// For a netlist: drops the state that no output, statement or watched signal depends on, and the nets that
/// read it.
[[nodiscard]] Graph sweep_netlist(Graph netlist, std::span<const Signal> watched);

}  // namespace verilane
