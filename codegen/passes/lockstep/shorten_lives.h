#pragma once
#include "codegen/ir/kernel/lockstep.h"

namespace verilane::lockstep {

/// Between branches, reads each slot as late as possible and commits each as early. Lowering commits only
/// where a region ends, and a C++ compiler would spill all those values until then.
void shorten_lives(Function& function);

}  // namespace verilane::lockstep
