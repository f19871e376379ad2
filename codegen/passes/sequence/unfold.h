// The first step towards a sequence: each process gets its own copies of the routines that it calls.
#pragma once
#include "codegen/ir/program/builder.h"
#include "codegen/passes/sequence/reaches.h"

namespace verilane::program {

/// A process of the source, a routine that is postponed, or the children that one Spawn starts.
struct Actor {
  RoutineId source = RoutineId::None;
  RoutineId body = RoutineId::None;
  uint32_t root = 0;               ///< Its first ancestor, or itself. Those with one root are a *family*.
  std::vector<uint32_t> spawners;  ///< Empty for a root.
  bool is_many = false;            ///< Several may be alive at once.
};

struct Unfolded {
  std::vector<Actor> actors;
  std::vector<bool> is_recursive;  ///< For each routine.

  /// Finished code that runs as an actor's body begins. That body stands in for it.
  struct FoldedPart {
    RoutineId code = RoutineId::None;
    uint64_t work = 0;
  };
  std::map<RoutineId, FoldedPart> folded_parts;
};

/// Adds the actors' routines to `tables`, which must have the source's other tables and no routines. Calls
/// are inlined and loops unrolled where that pays, and constants are folded. In the result:
///
/// - No parameter is a Reference. A local that another process or call may outlive is a shared Record.
/// - Actors share a routine only if it never waits, and does the same whoever runs it.
/// - Spawn's and Postpone's n is an actor.
/// - A trigger's n is 1 if the source reached its place through a local.
/// - An instruction that needs its scope has it in the upper half of m.
[[nodiscard]] Unfolded unfold(const Program& source, Tables& tables);

[[nodiscard]] constexpr ScopeId scope_in(const Instruction& instruction) {
  return static_cast<ScopeId>(instruction.m >> 32);
}

/// For each If, Else, Block and Loop, the Else or End that closes it.
[[nodiscard]] std::vector<uint32_t> find_closers(const Routine& routine);

}  // namespace verilane::program
