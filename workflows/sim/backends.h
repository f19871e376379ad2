// Runs a bench's lanes on the back end that is named or, for `auto`, on those that suit them as they go.
#pragma once
#include "sim/formats/wave_file.h"
#include "workflows/model/simulator.h"
#include "workflows/sim/compiled.h"

namespace verilane {

/// `waveform` is for a lane that runs alone. The effort is kept up to date, but for its lanes.
void run_bench(const SimPlan& plan, const LaneTakers& takers, Monitor& monitor, WaveFile* waveform,
               Effort& effort);

}  // namespace verilane
