// Changes to a plain bench that each lane makes in its own way.
#pragma once
#include "codegen/ir/program/program.h"

namespace verilane::program {

/// What a static variable of Bits is to the hardware.
enum class Role : uint8_t { None, Register, Memory, Net };
[[nodiscard]] std::vector<Role> find_roles(const Program& program);

/// The registers and memories that nothing initialises start at random values.
void start_at_random(Program& program);

/// The plusarg that plants a fault: at that bit of `sites[site]`, a stuck value or the time of an upset.
[[nodiscard]] std::string fault_plusarg(uint32_t site, uint32_t bit, uint64_t setting);

/// Lets such a plusarg make one bit stuck or, if `upsets`, invert it once.
void make_faultable(Program& program, std::span<const VariableId> sites, bool upsets);

}  // namespace verilane::program
