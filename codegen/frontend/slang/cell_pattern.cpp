#include "codegen/frontend/slang/cell_pattern.h"

#include <algorithm>

#include "codegen/ir/program/signature.h"

namespace verilane::lowering {

using namespace program;

namespace {

constexpr int64_t kStrongBothWays = strengths(Strength::Strong, Strength::Strong);

bool is_whole(const Routine& routine, Value place, VariableId variable) {
  return routine[place].code == Code::Variable && routine[place].n == static_cast<int64_t>(variable);
}

/// Whether all that it does is to drive one net, strongly and at once.
bool only_drives(const Routine& routine) {
  const auto computes = [](const Instruction& step) {
    return is_pure(step.code) || is_place(step.code) || step.code == Code::Load;
  };
  return routine.kind == Routine::Kind::Assign && routine.locals.empty() && !routine.code.empty() &&
         routine.code.back().code == Code::Drive && routine.code.back().operands.size() == 2 &&
         routine.code.back().n == kStrongBothWays &&
         std::all_of(routine.code.begin(), routine.code.end() - 1, computes);
}

/// The net that the driver only passes on, if it does.
VariableId passed_net(const Program& program, const Routine& driver) {
  const Instruction& value = driver[driver.code.back().operands[1]];
  if (value.code != Code::Load || driver[value.operands[0]].code != Code::Variable) return VariableId::None;
  const auto source = static_cast<VariableId>(driver[value.operands[0]].n);
  return program[source].net != Net::None ? source : VariableId::None;
}

}  // namespace

/// Routines are listed once for each use.
struct CellPattern::Uses {
  std::vector<size_t> drivers;
  std::vector<size_t> loaders;
  bool has_others = false;  ///< It is waited for, or taken in parts.
  bool is_joined = false;   ///< It is connected, forced, or written in some other way.
  bool feeds_port = false;
};

CellPattern::CellPattern(Tables& tables, Mark start, std::vector<Pin> pins)
    : tables_(tables),
      program_(tables.program()),
      start_(start),
      end_(mark(program_)),
      pins_(std::move(pins)) {
  const ScopeId parent = program_.scopes[start.scopes].parent;
  for (size_t i = start.routines; i < end_.routines; ++i) {
    const Routine& routine = program_.routines[i];
    if (routine.scope != parent && !is_own(routine.scope)) continue;
    routines_.push_back(routine);
    routine_numbers_.push_back(i);
  }
  for (bool has_merged = true; std::exchange(has_merged, false);)
    for (auto i = static_cast<uint32_t>(start.variables); i < end_.variables; ++i)
      if (is_own(VariableId{i}) && std::ranges::count(pins_, VariableId{i}, &Pin::variable) == 0)
        has_merged |= merge(VariableId{i});
  is_logic_ = std::ranges::all_of(routines_, only_drives);
  for (const Pin& pin : pins_) {
    const Uses uses = uses_of(pin.variable);
    is_plain_pin_.push_back(program_[pin.variable].net == Net::Wire && !uses.is_joined &&
                            (pin.is_output || uses.drivers.empty()));
  }
}

bool CellPattern::is_own(ScopeId scope) const {
  while (scope != ScopeId::None && index_of(scope) > start_.scopes) scope = program_[scope].parent;
  return index_of(scope) == start_.scopes;
}

bool CellPattern::is_own(VariableId variable) const {
  return index_of(variable) >= start_.variables && is_own(program_[variable].scope);
}

CellPattern::Uses CellPattern::uses_of(VariableId variable) const {
  Uses uses;
  for (size_t r = 0; r < routines_.size(); ++r)
    for (const Instruction& step : routines_[r].code)
      for (const Value operand : step.operands) {
        const Routine& routine = routines_[r];
        if (!is_place(routine[operand].code) || extent_of(routine, operand).variable != variable) continue;
        if (step.code == Code::Drive) {
          uses.drivers.push_back(r);
        } else if (step.code == Code::Load) {
          uses.loaders.push_back(r);
          uses.feeds_port |= routine.code.back().code == Code::Drive && routine.code.back().m == 1;
        } else {
          (is_place(step.code) || is_trigger(step.code) ? uses.has_others : uses.is_joined) = true;
        }
      }
  return uses;
}

/// Takes a net with one driver out, if it is another net's value, or at most one expression reads it.
bool CellPattern::merge(VariableId net) {
  const Uses uses = uses_of(net);
  if (program_[net].net != Net::Wire || uses.is_joined || uses.drivers.size() != 1) return false;
  const size_t position = uses.drivers[0];
  const Routine driver = routines_[position];
  if (!only_drives(driver) || !is_whole(driver, driver.code.back().operands[0], net) ||
      std::ranges::count(uses.loaders, position) != 0)
    return false;
  const VariableId source = passed_net(program_, driver);
  // Beyond a port a net may have other drivers, which its source must not see unless the two are one.
  if (source != VariableId::None && (driver.code.back().m == 1 || !uses.feeds_port)) {
    for (Routine& routine : routines_)
      for (Instruction& step : routine.code)
        if (step.code == Code::Variable && step.n == static_cast<int64_t>(net))
          step.n = static_cast<int64_t>(source);
  } else if (uses.has_others || uses.loaders.size() > 1 ||
             (!uses.loaders.empty() && routines_[uses.loaders[0]].kind != Routine::Kind::Assign)) {
    return false;
  } else if (!uses.loaders.empty()) {
    substitute(routines_[uses.loaders[0]], net, driver);
  }
  routines_.erase(routines_.begin() + position);
  routine_numbers_.erase(routine_numbers_.begin() + position);
  return true;
}

void CellPattern::substitute(Routine& reader, VariableId net, const Routine& driver) const {
  const Routine old = reader;
  reader.code.clear();
  reader.is_primitive |= driver.is_primitive;
  const auto append = [&](Instruction step, std::vector<Value>& became) {
    for (Value& operand : step.operands) operand = became[index_of(operand)];
    became.push_back(static_cast<Value>(reader.code.size()));
    reader.code.push_back(std::move(step));
  };
  const auto names_net = [&](const Instruction& step) {
    return step.code == Code::Variable && step.n == static_cast<int64_t>(net);
  };
  std::vector<Value> became;
  for (const Instruction& step : old.code) {
    if (names_net(step)) {
      became.push_back(Value::None);
    } else if (step.code == Code::Load && names_net(old[step.operands[0]])) {
      std::vector<Value> inner;
      for (const Instruction& each : std::span(driver.code).first(driver.code.size() - 1))
        names_net(each) ? inner.push_back(Value::None) : append(each, inner);
      became.push_back(inner[index_of(driver.code.back().operands[1])]);
    } else {
      append(step, became);
      if (step.code == Code::Drive) reader.code.back().m &= driver.code.back().m;
    }
  }
}

bool CellPattern::can_collapse(size_t pin, const Extent& signal) const {
  // A process that waits on a variable would see more of its changes than it does through a port.
  const bool fits = program_[signal.variable].net != Net::None || (is_logic_ && !pins_[pin].is_output);
  return is_plain_pin_[pin] && fits && signal.end - signal.first == program_[pins_[pin].variable].type.number;
}

void CellPattern::add_copy(const Copy& copy) {
  copy_ = &copy;
  scopes_.assign(end_.scopes - start_.scopes, ScopeId::None);
  variables_.assign(end_.variables - start_.variables, VariableId::None);
  const size_t first_routine = program_.routines.size();
  for (const Routine& routine : routines_) tables_.add(copy_of(routine, first_routine));
}

ScopeId CellPattern::scope_for(ScopeId model) {
  if (!is_own(model)) return model;
  ScopeId& own = scopes_[index_of(model) - start_.scopes];
  if (own != ScopeId::None) return own;
  Scope scope = program_[model];
  scope.parent = scope_for(scope.parent);
  if (index_of(model) == start_.scopes) scope.name = copy_->name;
  program_.scopes.push_back(std::move(scope));
  return own = static_cast<ScopeId>(program_.scopes.size() - 1);
}

VariableId CellPattern::variable_for(VariableId model) {
  if (model == VariableId::None || !is_own(model)) return model;
  VariableId& own = variables_[index_of(model) - start_.variables];
  if (own != VariableId::None) return own;
  Variable variable = program_[model];
  variable.scope = scope_for(variable.scope);
  return own = tables_.add(std::move(variable));
}

Routine CellPattern::copy_of(const Routine& model, size_t first_routine) {
  Routine routine = {
      .kind = model.kind,
      .scope = only_drives(model) ? program_.scopes[start_.scopes].parent : scope_for(model.scope),
      .is_primitive = model.is_primitive,
      .parameters = model.parameters,
      .result = variable_for(model.result),
      .location = model.location};
  for (const VariableId local : model.locals) routine.locals.push_back(variable_for(local));
  routine.code.reserve(model.code.size());
  Builder b(tables_, routine);
  std::vector<Value> became;
  became.reserve(model.code.size());
  for (Instruction step : model.code) {
    b.set_location(step.location);
    const Number kind = signature_of(step.code).n;
    if (kind == Number::Variable) {
      const auto variable = static_cast<VariableId>(step.n);
      const size_t pin = std::ranges::find(pins_, variable, &Pin::variable) - pins_.begin();
      if (pin < pins_.size() && copy_->signals[pin].variable != VariableId::None) {
        became.push_back(b.place_of(copy_->signals[pin]));
        continue;
      }
      step.n = static_cast<int64_t>(variable_for(variable));
    } else if (kind == Number::Routine) {
      const auto own = std::ranges::find(routine_numbers_, step.n);
      if (own != routine_numbers_.end()) step.n = first_routine + (own - routine_numbers_.begin());
    } else if ((kind == Number::Scope || kind == Number::ScopeOrNone) && step.n >= 0) {
      step.n = static_cast<int64_t>(scope_for(static_cast<ScopeId>(step.n)));
    }
    for (Value& operand : step.operands) operand = became[index_of(operand)];
    became.push_back(b.add(step.code, step.type, std::move(step.operands), step.n, step.m));
  }
  return routine;
}

}  // namespace verilane::lowering
