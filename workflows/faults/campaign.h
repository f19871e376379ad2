#pragma once
#include "workflows/faults/golden_run.h"

namespace verilane {

enum class FaultOutcome : uint8_t { Masked, Latent, Detected, Corrupted, Hung };

/// A job with one fault a lane, in which each lane classifies itself. The golden run comes in as stimulus
/// that all lanes share, so only the faulty design is simulated. Each lane gives one row.
struct Campaign {
  Campaign(const FaultRig& rig, const GoldenRun& golden, const Stimulus& golden_stimulus,
           std::span<const BitFault> faults, bool has_alarms);

  [[nodiscard]] static FaultOutcome outcome_of(uint64_t row);

  Graph graph;
  Stimulus stimulus;
};

}  // namespace verilane
