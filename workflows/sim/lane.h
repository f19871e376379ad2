// One lane of a bench, on the interpreter.
#pragma once
#include "sim/formats/wave_file.h"
#include "workflows/sim/lane_host.h"

namespace verilane {

struct LaneWishes {
  Console* console = nullptr;
  WaveFile* waveform = nullptr;
  bool goes_on = false;  ///< If not, it ends with the time step of its first failure.
  bool dumps = false;    ///< $dumpvars acts.
  /// Is called every few time steps, and may throw. It is told whether a run from the start would leave the
  /// world as this one will.
  std::function<void(bool can_start_again)> look_in;
};

[[nodiscard]] LaneResult interpret_lane(const SimPlan& plan, uint64_t lane, const LaneWishes& wishes);

}  // namespace verilane
