// slang misses a defparam inside an array of instances, and keeps the type of the value that one replaces.
#pragma once

namespace slang::ast {
class DefParamSymbol;
class InstanceBodySymbol;
class Symbol;
}  // namespace slang::ast
namespace slang::syntax {
class SyntaxTree;
}

namespace verilane::lowering {

/// Moves `defparam u.P = e` into the `#()` of an instance `u` beside it, where slang has neither fault.
void move_defparams(slang::syntax::SyntaxTree& tree);

/// For the others: a parameter with no type or range takes those of its final value (IEEE 1800, 6.20.2).
/// Call it before the body is elaborated.
void retype_parameters(const slang::ast::InstanceBodySymbol& body);

[[nodiscard]] bool is_set_by_defparam(const slang::ast::Symbol& parameter);

/// Whether slang has missed it, or calculated it from a parameter that had yet to get its type.
[[nodiscard]] bool is_stale(const slang::ast::DefParamSymbol& defparam);

}  // namespace verilane::lowering
