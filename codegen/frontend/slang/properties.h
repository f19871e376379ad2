// Reads the sequences and properties of a concurrent assertion into terms.
#pragma once
#include "codegen/frontend/slang/automaton.h"
#include "codegen/frontend/slang/design.h"

namespace verilane::lowering {

struct Property {
  struct Atom {
    const ast::Expression* expression = nullptr;
    bool is_negated = false;                   ///< x is neither.
    const ast::Expression* subject = nullptr;  ///< If it is an item of a `case`.
    bool uses_locals = false;
  };
  struct Items {
    std::span<const ast::LocalAssertionVarSymbol* const> initialised;
    std::span<const ast::Expression* const> expressions;
  };

  temporal::Terms terms;
  temporal::TermId whole = {};
  std::vector<Atom> atoms;
  std::vector<Items> items;
  std::vector<const ast::LocalAssertionVarSymbol*> locals;
  const ast::TimingControl* clock = nullptr;  ///< Null unless it names one.
  const ast::Expression* disabled = nullptr;

  /// The expression, if it is no more than that.
  [[nodiscard]] const ast::Expression* as_boolean() const;
};

/// `inferred` is the clock that it has where it names none, or null.
[[nodiscard]] Property read_property(const Design& design, const ast::ConcurrentAssertionStatement& statement,
                                     const ast::TimingControl* inferred);

/// Throws the input error `assertion`.
[[noreturn]] void refuse_assertion(const Design& design, std::string_view what);

}  // namespace verilane::lowering
