// The steps of make_plain, in their order. The first three leave x and z as they are.
//
// Between the steps, a Store may have a third operand, which marks the bits of the value that are z.
#pragma once
#include <algorithm>

#include "codegen/ir/program/rewriter.h"
#include "codegen/passes/plain/unknowns.h"
#include "support/diagnostic.h"

namespace verilane::program {

/// Gives each Drive that has delays a process, which passes on the values that last long enough.
void lower_delays(Tables& tables);

/// With four states, gives each gate that can float, and has no delay, one Drive for 0 and one for 1. If its
/// control is x, its output is then "1 or z" or "0 or z", which another driver can settle (IEEE
/// 1800 28.12.2).
void split_tristate_gates(Tables& tables);

/// Bits of a plain wire that several drivers of equal strength drive.
struct Contest {
  struct Driver {
    VariableId variable = VariableId::None;  ///< Holds what it drives.
    Location location = 0;
  };
  std::vector<Extent> nets;  ///< Those that are one.
  std::vector<Driver> drivers;
};

enum class States : uint8_t { Two, Four };

/// Turns Drives and Connects into Stores, and the top's inout ports into inputs and outputs.
[[nodiscard]] std::vector<Contest> lower_nets(Tables& tables, States states);

/// Turns Forces and Releases into Stores.
void lower_forces(Tables& tables);

/// Turns the codes that see x and z into two-state ones, and x and z themselves into 0.
void lower_unknowns(Tables& tables, const Unknowns& unknowns);

/// Folds the constants in the tables of user-defined primitives, once those hold no x.
void fold_tables(Tables& tables);

/// Turns long `case`s that only store constants into lookups. Hardware has passes of its own for this.
void tabulate_cases(Tables& tables);

/// The inverse of `strengths`.
[[nodiscard]] constexpr Strength zero_strength(int64_t both) { return static_cast<Strength>(both & 15); }
[[nodiscard]] constexpr Strength one_strength(int64_t both) { return static_cast<Strength>(both >> 4); }

/// The bit of its variable at which a place begins that has no step but Part. It may lie outside.
[[nodiscard]] inline int64_t origin_of(const Routine& routine, Value place) {
  const Instruction& step = routine[place];
  return step.code == Code::Variable ? 0 : origin_of(routine, step.operands[0]) + step.n;
}

/// A hidden static variable that belongs with `owner`, and is named for it.
inline VariableId add_companion(Tables& tables, VariableId owner, std::string_view role, Type type) {
  const Variable& variable = tables.program()[owner];
  return tables.add(Variable{.name = '$' + std::string(role) + '.' + variable.name,
                             .scope = variable.scope,
                             .type = type,
                             .location = variable.location});
}

}  // namespace verilane::program
