// Spells in another way what slang refuses or misreads, though the standard or other simulators allow it.
#pragma once

namespace slang::ast {
class Compilation;
class Expression;
}  // namespace slang::ast
namespace slang::syntax {
class SyntaxTree;
}

namespace verilane::lowering {

/// Call it before the tree is added to the compilation.
void respell(slang::ast::Compilation& compilation, slang::syntax::SyntaxTree& tree);
/// The delay of a nonblocking assignment, as the source has it.
[[nodiscard]] const slang::ast::Expression& delay_as_written(const slang::ast::Expression& delay);

}  // namespace verilane::lowering
