#pragma once
#include <slang/ast/Compilation.h>

#include "support/diagnostic.h"

namespace verilane::lowering {

/// Gives the classes outside any module or package the `timescale above them, as other simulators do. slang
/// has one scale for all of a compilation unit, so those that use time must agree. Call it before
/// elaboration.
void give_classes_time_scale(slang::ast::Compilation& compilation, const slang::syntax::SyntaxTree& tree,
                             std::vector<Diagnostic>& diagnostics);

}  // namespace verilane::lowering
