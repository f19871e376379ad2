// slang misses a defparam inside an array of instances, and gives some untyped parameters the wrong size.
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

/// Moves `defparam u.P = e` into the `#()` of an instance `u` beside it, which slang gets right.
void move_defparams(slang::syntax::SyntaxTree& tree);

/// A parameter with no type or range takes those of its final value (IEEE 1800, 6.20.2). slang keeps those of
/// the value that a defparam replaced, and gives `'1` 32 bits.
void size_parameter(const slang::ast::Symbol& symbol);
/// Call it before the body is elaborated, which is when its generate constructs and instances read them.
void size_parameters(const slang::ast::InstanceBodySymbol& body);

/// Whether slang has missed it, or calculated it from a parameter that had yet to get its type.
[[nodiscard]] bool is_stale(const slang::ast::DefParamSymbol& defparam);

}  // namespace verilane::lowering
