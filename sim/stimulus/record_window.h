#pragma once
#include "sim/stimulus/stimulus.h"

namespace verilane {

/// The first cycle that has a row, or the run's length if none has.
[[nodiscard]] uint64_t first_recorded_cycle(const Stimulus& stimulus);

/// Makes a segment begin at that cycle, if the run has it.
void split_at(Stimulus& stimulus, uint64_t cycle);

/// The same run, recorded from cycle `first` on and not before.
[[nodiscard]] Stimulus recorded_from(Stimulus stimulus, uint64_t first);

}  // namespace verilane
