#include "codegen/passes/plain/bench_changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

constexpr Type kWord = Type::bits(32);

/// In a scope of its own, so that no other process's random numbers change.
Routine own_routine(Program& program, Routine::Kind kind) {
  program.scopes.push_back({.kind = Scope::Kind::Package, .name = "$lane"});
  return {.kind = kind, .scope = static_cast<ScopeId>(program.scopes.size() - 1)};
}

}  // namespace

std::vector<Role> find_roles(const Program& program) {
  std::vector<Role> roles(program.variables.size());
  std::vector<bool> is_unfit(roles.size());
  for (const Routine& routine : program.routines) {
    const bool is_clocked = routine.kind == Routine::Kind::Always &&
                            std::ranges::any_of(routine.code, [](const Instruction& step) {
                              return step.code == Code::Rises || step.code == Code::Falls;
                            });
    for (const Instruction& step : routine.code) {
      for (const Value operand : step.operands)
        if (is_place(routine[operand].code) && (step.code == Code::Call || step.code == Code::Spawn))
          is_unfit[index_of(extent_of(routine, operand).variable)] = true;
      if (step.code != Code::Store && step.code != Code::StoreLater) continue;
      Role& role = roles[index_of(extent_of(routine, step.operands[0]).variable)];
      if (is_clocked || routine.kind == Routine::Kind::Latch) role = Role::Register;
      if (routine.is_combinational() && role == Role::None) role = Role::Net;
    }
  }
  for (size_t i = 0; i < roles.size(); ++i) {
    const Variable& variable = program.variables[i];
    if (is_unfit[i] || variable.is_hidden() || variable.lifetime != Lifetime::Static ||
        variable.shape == ShapeId::None || program[variable.shape].kind == Shape::Kind::Real ||
        program[variable.shape].kind == Shape::Kind::Event) {
      roles[i] = Role::None;
    } else if (program[variable.shape].kind == Shape::Kind::UnpackedArray) {
      roles[i] = roles[i] == Role::Register ? Role::Memory : Role::None;
    }
  }
  return roles;
}

void start_at_random(Program& program) {
  std::vector<Role> roles = find_roles(program);
  for (const Routine& routine : program.routines)
    for (const Instruction& step : routine.code)
      if (routine.kind == Routine::Kind::Initializer && step.code == Code::Store)
        roles[index_of(extent_of(routine, step.operands[0]).variable)] = Role::None;
  Tables tables(program);
  add_routine(tables, own_routine(program, Routine::Kind::Initializer), [&](Builder& b) {
    const VariableId counter = b.temporary(kWord);
    for (uint32_t i = 0; i < roles.size(); ++i) {
      const Variable& variable = program.variables[i];
      if ((roles[i] != Role::Register && roles[i] != Role::Memory) || !variable.is_four_state ||
          variable.initial != ConstantId::None)
        continue;
      const uint32_t element =
          roles[i] == Role::Memory ? program[program[variable.shape].element].width : variable.type.number;
      const uint32_t width = element <= 32 ? element : 32;
      b.set_location(variable.location);
      b.store(counter, b.integer(0));
      b.loop([&](Value all) {
        b.exit_if(b.binary(Code::Eq, b.load(counter), b.constant(32, ceil_div(variable.type.number, width))),
                  all);
        b.store(b.add(Code::Index, Type::bits(width), {b.variable(VariableId{i}), b.load(counter)}, 0, width),
                b.extract(b.add(Code::Urandom, kWord), 0, width));
        b.store(counter, b.binary(Code::Add, b.load(counter), b.integer(1)));
      });
    }
  });
}

std::string fault_plusarg(uint32_t site, uint32_t bit, uint64_t setting) {
  return fmt::format("~fault={:x}{:08x}{:08x}", setting, bit, site + 1);
}

void make_faultable(Program& program, std::span<const VariableId> sites, bool upsets) {
  Tables tables(program);
  const Routine own = own_routine(program, Routine::Kind::Initializer);
  const VariableId setting =
      tables.add(Variable{.name = "$setting", .scope = own.scope, .type = Type::bits(upsets ? 64 : 1)});
  std::map<VariableId, VariableId> masks;
  for (const VariableId site : sites)
    masks[site] = tables.add(Variable{.name = "$fault", .scope = own.scope, .type = program[site].type});
  const auto stuck = [&](Builder& b, Value mask, Value value) {
    return b.blend(mask, b.replicate(b.load(setting), b.width(value)), value);
  };

  for (size_t i = 0; i < program.routines.size() && !upsets; ++i)
    Rewriter::rewrite(tables, i, [&](Rewriter& b, const Instruction& step, Value /*value*/) {
      std::vector<Value> operands = b.operands_now(step);
      if (step.code == Code::Store || step.code == Code::StoreLater)
        if (const auto mask = masks.find(extent_of(b.old(), step.operands[0]).variable); mask != masks.end())
          operands[1] = stuck(b, b.load(b.place_in(mask->second, step.operands[0])), operands[1]);
      return b.like(step, std::move(operands));
    });
  const auto each_struck = [&](Builder& b, const auto& strike) {
    for (const auto& entry : masks)
      b.when(b.any(b.load(entry.second)),
             [&] { b.store(entry.first, strike(b.load(entry.second), b.load(entry.first))); });
  };
  add_routine(tables, own, [&](Builder& b) {
    const Value fault = b.add(Code::BitsOfToken, Type::bits(128),
                              {b.add(Code::ScanPlusarg, Type::string(), {b.text("~fault=%h")})});
    b.store(setting, b.extract(fault, 64, program[setting].type.number));
    for (uint32_t i = 0; i < sites.size(); ++i) {
      const Value is_chosen = b.binary(Code::Eq, b.extract(fault, 0, 32), b.constant(32, i + 1));
      b.store(masks[sites[i]], b.binary(Code::Shl, b.resize(is_chosen, program[sites[i]].type.number),
                                        b.extract(fault, 32, 32)));
    }
    if (!upsets) each_struck(b, [&](Value mask, Value value) { return stuck(b, mask, value); });
  });
  if (!upsets) return;
  add_routine(tables, own_routine(program, Routine::Kind::Initial), [&](Builder& b) {
    b.wait({b.act(Code::After, {b.load(setting)})});
    each_struck(b, [&](Value mask, Value value) { return b.binary(Code::Xor, mask, value); });
  });
}

}  // namespace verilane::program
