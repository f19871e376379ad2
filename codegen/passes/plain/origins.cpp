#include "codegen/passes/plain/origins.h"

namespace verilane::program {
namespace {

std::optional<UnknownOrigin> origin_at(const Program& program, const Routine& routine, Value value) {
  using Kind = UnknownOrigin::Kind;
  const Instruction& step = routine[value];
  const auto variable = [&](const Instruction& access) {
    return extent_of(routine, access.operands[0]).variable;
  };
  const auto resolves = [](const Instruction& each) {
    return each.code == Code::Store && each.operands.size() > 2;
  };
  switch (step.code) {
    case Code::Const:
      if (const Instruction& last = routine.code.back(); resolves(last))
        return {{Kind::Contested, variable(last), step.location}};
      return {{Kind::Literal, VariableId::None, step.location}};
    case Code::Store:
      return resolves(step) ? std::optional(UnknownOrigin{Kind::Floating, variable(step), step.location})
                            : std::nullopt;
    case Code::Load:
    case Code::Sampled: {
      const Variable& read = program[variable(step)];
      if (!read.type.is_bits()) return {{Kind::Element, variable(step), step.location}};
      if (routine[step.operands[0]].code != Code::Variable && read.lifetime == Lifetime::Static)
        return {{Kind::Index, variable(step), step.location}};
      if (read.lifetime == Lifetime::Static || read.is_hidden()) return std::nullopt;
      return {{Kind::Unassigned, variable(step), read.location}};
    }
    case Code::Div:
    case Code::Rem:
    case Code::SignedDiv:
    case Code::SignedRem:
    case Code::Power: return {{Kind::Division, VariableId::None, step.location}};
    case Code::BitsOfToken:
    case Code::ReadImage: return {{Kind::Input, VariableId::None, step.location}};
    default: return std::nullopt;
  }
}

}  // namespace

OriginTable::OriginTable(const Program& program, const Reach& reach, std::vector<UnknownOrigin>& origins)
    : origins_(origins) {
  using Kind = UnknownOrigin::Kind;
  for (uint32_t i = 0; i < program.variables.size(); ++i) {
    const Variable& variable = program.variables[i];
    if (reach.is_unknown(VariableId{i}) && variable.lifetime == Lifetime::Static && variable.type.is_bits())
      add(i,
          {variable.net != Net::None ? Kind::Floating : Kind::Unassigned, VariableId{i}, variable.location});
  }
  for (size_t r = 0; r < program.routines.size(); ++r)
    for (uint32_t i = 0; i < program.routines[r].code.size(); ++i)
      if (reach.is_unknown(r, Value{i}) || program.routines[r].code[i].code == Code::Store)
        if (const std::optional<UnknownOrigin> origin = origin_at(program, program.routines[r], Value{i}))
          add((r + 1) << 32 | i, *origin);
}

void OriginTable::add(uint64_t key, const UnknownOrigin& origin) {
  const auto [entry, is_new] =
      shared_.try_emplace({origin.kind, origin.variable, origin.location}, origins_.size() + 1);
  if (is_new) origins_.push_back(origin);
  numbers_[key] = entry->second;
}

}  // namespace verilane::program
