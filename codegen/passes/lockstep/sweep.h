#pragma once
#include "codegen/passes/lockstep/homes.h"

namespace verilane::lockstep {

/// Drops the instructions, slots and functions that no effect depends on, and numbers the slots that remain.
void sweep(Plan& plan, const std::vector<Homes::Slot>& slots);

}  // namespace verilane::lockstep
