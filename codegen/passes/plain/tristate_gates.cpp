#include "codegen/passes/plain/steps.h"

namespace verilane::program {
namespace {

/// The front end marks a gate's multiplexer by giving it no location. That of `?:` gives a plain x.
bool is_tristate_gate(const Routine& routine) {
  if (routine.kind != Routine::Kind::Assign || routine.location == 0 || routine.code.empty()) return false;
  const Instruction& drive = routine.code.back();
  if (drive.code != Code::Drive || drive.operands.size() != 2) return false;
  const Instruction& value = routine[drive.operands[1]];
  return value.code == Code::Mux && value.location == 0;
}

}  // namespace

void split_tristate_gates(Tables& tables) {
  for (Routine& routine : tables.program().routines) {
    if (!is_tristate_gate(routine)) continue;
    const Instruction drive = routine.code.back();
    routine.code.pop_back();
    const Value conducts = routine[drive.operands[1]].operands[0];
    const Value data = routine[drive.operands[1]].operands[1];
    Builder b(tables, routine);
    b.set_location(drive.location);
    b.act(Code::Drive, {drive.operands[0], b.binary(Code::And, conducts, data)},
          strengths(Strength::HighZ, one_strength(drive.n)));
    b.act(Code::Drive, {drive.operands[0], b.binary(Code::Or, b.invert(conducts), data)},
          strengths(zero_strength(drive.n), Strength::HighZ));
  }
}

}  // namespace verilane::program
