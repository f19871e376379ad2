// Spells in another way what slang refuses or misreads, though the standard or other simulators allow it.
#pragma once
#include <string_view>

namespace slang::ast {
class Compilation;
class Expression;
}  // namespace slang::ast
namespace slang::syntax {
class SyntaxTree;
}

namespace verilane::lowering {

/// The name of a call of $dumpvars that says what to dump.
inline constexpr std::string_view kDumpVariables = "$dumpvars of";

/// slang takes `part #8 u (a)` for a gate, so it would neither seek `part` in libraries nor rule it out as a
/// top.
void list_bare_instances(slang::syntax::SyntaxTree& tree);
/// Declares the system tasks of other simulators that we take.
void add_foreign_tasks(slang::ast::Compilation& compilation);
/// Call it before the tree is added to the compilation.
void respell(slang::ast::Compilation& compilation, slang::syntax::SyntaxTree& tree);
/// The delay of a nonblocking assignment, as the source has it.
[[nodiscard]] const slang::ast::Expression& delay_as_written(const slang::ast::Expression& delay);

}  // namespace verilane::lowering
