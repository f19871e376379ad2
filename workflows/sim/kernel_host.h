// What a bench's kernel finds outside itself: text, files and plusargs for each lane, and who takes its
// verdict.
#pragma once
#include "engine/lockstep.h"
#include "workflows/sim/compiled.h"

namespace verilane {

[[nodiscard]] std::unique_ptr<lockstep::Outside> make_kernel_host(const SimPlan& plan,
                                                                  const LaneTakers& takers);

}  // namespace verilane
