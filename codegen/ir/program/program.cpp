#include "codegen/ir/program/program.h"

#include <algorithm>

namespace verilane::program {
namespace {

/// A place's extent, and where its bit 0 lies if no index can move it.
struct Reach {
  Extent extent;
  std::optional<int64_t> origin;
};

Reach reach_of(const Routine& routine, Value place) {
  const Instruction& step = routine[place];
  if (step.code == Code::Variable) {
    const auto variable = static_cast<VariableId>(step.n);
    return step.type.is_bits() ? Reach{{variable, 0, step.type.number}, 0} : Reach{{variable, 0, 1}};
  }
  const auto [outer, origin] = reach_of(routine, step.operands[0]);
  if (step.code != Code::Part || !origin) return {outer};
  const auto clip = [&outer = outer](int64_t bit) {
    return static_cast<uint32_t>(std::clamp<int64_t>(bit, outer.first, outer.end));
  };
  const int64_t low = *origin + step.n;
  return {{outer.variable, clip(low), clip(low + step.type.number)}, low};
}

std::string joined(const std::string& path, const std::string& name) {
  return path.empty() || name.empty() ? path + name : path + '.' + name;
}

}  // namespace

std::string path_of(const Program& program, ScopeId scope) {
  if (scope == ScopeId::None) return "";
  std::string name = program[scope].name;
  for (const int64_t index : program[scope].indices) name += '[' + std::to_string(index) + ']';
  return joined(path_of(program, program[scope].parent), name);
}

std::string path_of(const Program& program, VariableId variable) {
  return joined(path_of(program, program[variable].scope), program[variable].name);
}

ScopeId subroutine_of(const Program& program, ScopeId scope) {
  while (scope != ScopeId::None && program[scope].kind == Scope::Kind::Block) scope = program[scope].parent;
  return scope != ScopeId::None && program[scope].kind == Scope::Kind::Subroutine ? scope : ScopeId::None;
}

Extent whole_extent(const Program& program, VariableId variable) {
  const Type type = program[variable].type;
  return {variable, 0, type.is_bits() ? type.number : 1};
}

VariableId root_of(const Routine& routine, Value place) {
  while (routine[place].code != Code::Variable) place = routine[place].operands[0];
  return static_cast<VariableId>(routine[place].n);
}

Extent extent_of(const Routine& routine, Value place) { return reach_of(routine, place).extent; }

bool is_fixed(const Routine& routine, Value place) {
  while (routine[place].code == Code::Part) place = routine[place].operands[0];
  return routine[place].code == Code::Variable;
}

}  // namespace verilane::program
