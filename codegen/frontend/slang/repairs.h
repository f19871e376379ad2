// Mends slang's syntax tree where its evaluator of constants would give a wrong value.
#pragma once
#include <slang/ast/Compilation.h>

#include <unordered_set>

#include "support/diagnostic.h"

namespace slang::ast {
class StructuredAssignmentPatternExpression;
class VariableSymbol;
}  // namespace slang::ast

namespace verilane::lowering {

class Repairs {
 public:
  /// Mends parameters and functions from the top down, before slang has reason to evaluate most of them.
  /// A parameter that it got to first is an error.
  void mend(slang::ast::Compilation& compilation, std::vector<Diagnostic>& diagnostics);

  /// slang lists an array's elements from the lowest index if the pattern has keys, and then takes them for
  /// leftmost first. This makes them so, once, and says whether it had to. It also gives a pattern after
  /// `default:` to each element, where slang gives it to the vectors inside them.
  bool mend(const slang::ast::StructuredAssignmentPatternExpression& pattern, const slang::ast::Scope& scope);

  /// Whether the source makes it static. slang has a function's result automatic. It also skips a static
  /// variable's initialiser in a constant function, so `mend` tells it that those are automatic.
  [[nodiscard]] bool is_static(const slang::ast::VariableSymbol& variable) const;

 private:
  struct Mender;

  std::unordered_set<const void*> mended_;
  std::unordered_set<const void*> statics_;
};

}  // namespace verilane::lowering
