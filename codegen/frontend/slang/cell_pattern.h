// What an instance of a cell has added to the program, as a pattern for more. The nets inside it are merged
// into its logic, so that a copy of a gate is one routine, with no variable and no scope of its own.
#pragma once
#include "codegen/ir/program/builder.h"

namespace verilane::lowering {

class CellPattern {
 public:
  /// The sizes of a program's tables.
  struct Mark {
    size_t scopes = 0;
    size_t variables = 0;
    size_t routines = 0;
  };
  /// A port that has another signal on it in each copy.
  struct Pin {
    program::VariableId variable = program::VariableId::None;
    bool is_output = false;
  };
  struct Copy {
    std::string_view name;
    /// For each pin, the bits that stand for it, or none if the copy is to have its own variable.
    std::vector<program::Extent> signals;
  };

  [[nodiscard]] static Mark mark(const program::Program& program) {
    return {program.scopes.size(), program.variables.size(), program.routines.size()};
  }

  /// From all that was added since `start`, which begins with the instance's scope. Packages are shared.
  CellPattern(program::Tables& tables, Mark start, std::vector<Pin> pins);

  /// Whether these bits outside can stand for the pin, as a simulator collapses a port.
  [[nodiscard]] bool can_collapse(size_t pin, const program::Extent& signal) const;
  void add_copy(const Copy& copy);
  /// The last copy's own variable for one of the model's.
  program::VariableId variable_for(program::VariableId model);

 private:
  struct Uses;

  [[nodiscard]] bool is_own(program::ScopeId scope) const;
  [[nodiscard]] bool is_own(program::VariableId variable) const;
  [[nodiscard]] Uses uses_of(program::VariableId variable) const;
  bool merge(program::VariableId net);
  void substitute(program::Routine& reader, program::VariableId net, const program::Routine& driver) const;
  program::ScopeId scope_for(program::ScopeId model);
  [[nodiscard]] program::Routine copy_of(const program::Routine& model, size_t first_routine);

  program::Tables& tables_;
  program::Program& program_;
  Mark start_;
  Mark end_;
  std::vector<Pin> pins_;
  std::vector<bool> is_plain_pin_;
  std::vector<program::Routine> routines_;
  std::vector<size_t> routine_numbers_;  ///< Those that they have in the model.
  bool is_logic_ = false;

  const Copy* copy_ = nullptr;
  std::vector<program::ScopeId> scopes_;  ///< The copy's, by the model's from `start_` on.
  std::vector<program::VariableId> variables_;
};

}  // namespace verilane::lowering
