#include "codegen/passes/plain/companions.h"

namespace verilane::program {

Companions::Companions(Tables& tables, std::vector<Roles> of_variable,
                       const std::function<std::string(Roles)>& name_of)
    : roles_(std::move(of_variable)), parameters_(tables.program().routines.size()) {
  Program& program = tables.program();
  for (uint32_t i = 0; i < roles_.size(); ++i) {
    first_.push_back(program.variables.size());
    for_each_role(roles_[i], [&](Roles role) {
      add_companion(tables, VariableId{i}, name_of(role), program.variables[i].type);
      program.variables.back().lifetime = program.variables[i].lifetime;
    });
  }
  for (size_t r = 0; r < program.routines.size(); ++r) {
    Routine& routine = program.routines[r];
    std::vector<VariableId> added;
    for (size_t i = 0, count = routine.locals.size(); i < count; ++i)
      for_each_role(roles_of(routine.locals[i]), [&](Roles role) {
        const VariableId variable = of(routine.locals[i], role);
        if (i >= routine.parameters && routine.locals[i] != routine.result)
          return routine.locals.push_back(variable);
        if (i >= routine.parameters) program.variables[index_of(variable)].lifetime = Lifetime::Reference;
        parameters_[r].push_back({variable, i, role});
        added.push_back(variable);
      });
    routine.locals.insert(routine.locals.begin() + routine.parameters, added.begin(), added.end());
    routine.parameters += added.size();
  }
}

VariableId Companions::of(VariableId variable, Roles role) const {
  const Roles all = roles_of(variable);
  if ((all & role) == 0) return VariableId::None;
  return VariableId{first_[index_of(variable)] + std::popcount(all & (role - 1))};
}

Value Companions::place(Rewriter& b, Value old_place, Roles role) const {
  const VariableId variable = of(extent_of(b.old(), old_place).variable, role);
  return variable == VariableId::None ? Value::None : b.place_in(variable, old_place);
}

void Companions::declare(Builder& b, VariableId variable) const {
  for_each_role(roles_of(variable), [&](Roles role) {
    const VariableId own = of(variable, role);
    const Type type = b.program()[own].type;
    if (b.program()[own].lifetime != Lifetime::Reference)
      b.act(Code::Declare, {}, index_of(own));
    else
      b.store(own, type.is_bits() ? b.constant(type.number, 0) : b.add(Code::Default, type));
  });
}

Value Companions::call(Rewriter& b, const Instruction& call, std::vector<Value> operands,
                       const std::function<Value(Value, Roles)>& pass,
                       const std::function<void(Roles, Value)>& receive) const {
  std::vector<std::pair<Roles, Value>> results;
  for (const auto& [variable, operand, role] : parameters_[call.n]) {
    const bool is_result = operand >= call.operands.size();
    if (b.program()[variable].lifetime != Lifetime::Reference) {
      operands.push_back(pass(call.operands[operand], role));
      continue;
    }
    Value where = is_result ? Value::None : place(b, call.operands[operand], role);
    if (where == Value::None) {
      const VariableId temporary = b.temporary(b.program()[variable].type);
      b.act(Code::Declare, {}, index_of(temporary));
      where = b.variable(temporary);
    }
    operands.push_back(where);
    if (is_result && call.code == Code::Call) results.emplace_back(role, where);
  }
  const Value result = b.like(call, std::move(operands));
  for (const auto& [role, where] : results) receive(role, b.load(where));
  return result;
}

}  // namespace verilane::program
