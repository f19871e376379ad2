// Variables that go beside others to say more about their bits, such as which are x.
#pragma once
#include <bit>
#include <functional>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {

/// A set of the parts that companions play, one to a bit. Each pass has its own.
using Roles = uint32_t;

void for_each_role(Roles roles, const auto& visit) {
  for (; roles != 0; roles &= roles - 1) visit(Roles{1} << std::countr_zero(roles));
}

[[nodiscard]] inline uint64_t key_of(auto id, Roles role) { return uint64_t{index_of(id)} << 32 | role; }

/// The companions of a routine's parameters follow its parameters, and after those come references to where
/// the companions of its result go.
class Companions {
 public:
  /// Adds them to the program, with no initial values.
  Companions(Tables& tables, std::vector<Roles> of_variable,
             const std::function<std::string(Roles)>& name_of);

  [[nodiscard]] Roles roles_of(VariableId variable) const { return roles_[index_of(variable)]; }
  /// None if the variable has no such companion.
  [[nodiscard]] VariableId of(VariableId variable, Roles role) const;
  /// Likewise.
  Value place(Rewriter& b, Value old_place, Roles role) const;
  [[nodiscard]] bool has_parameters(size_t routine) const { return !parameters_[routine].empty(); }

  /// What goes with a Declare.
  void declare(Builder& b, VariableId variable) const;
  /// Makes a Call or Spawn whose own operands are given. `pass` gives the companion of an old value, and
  /// `receive` is given those of the result.
  Value call(Rewriter& b, const Instruction& call, std::vector<Value> operands,
             const std::function<Value(Value, Roles)>& pass,
             const std::function<void(Roles, Value)>& receive) const;

 private:
  struct Parameter {
    VariableId variable = VariableId::None;
    size_t operand = 0;  ///< The one that it goes with; past the last for the result.
    Roles role = 0;
  };

  std::vector<Roles> roles_;
  std::vector<uint32_t> first_;  ///< Each variable's companions are neighbours, in the order of their roles.
  std::vector<std::vector<Parameter>> parameters_;
};

}  // namespace verilane::program
