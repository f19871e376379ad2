#pragma once
#include "sim/stimulus/phase.h"
#include "workflows/faults/rig.h"

namespace verilane {

/// What the design does with no fault.
struct GoldenRun {
  RunStats stats;
  uint64_t cycles = 0;  ///< Up to and with the one that meets `--until`.
  bool met_until = false;
  ColumnPtr observed;  ///< A row a cycle.
  ColumnPtr alarms;
  Bits state;                  ///< At the end.
  std::vector<Bits> memories;  ///< Likewise, of the rig's written memories.
  Bits changed;                ///< The bits of `state` that were ever different.

  /// Whether a stuck bit is known to have that value all along anyway.
  [[nodiscard]] bool never_activates(const BitFault& stuck, const FaultRig& rig) const;
};

/// Runs one lane, whose stimulus drives the design's own inputs.
[[nodiscard]] GoldenRun run_golden(const Model& model, const FaultRig& rig, Stimulus stimulus,
                                   const Setup& setup, Monitor& monitor);

/// Appends one value, as an element of a column.
void append_element(ByteBuffer& elements, const Bits& value);

enum class FaultOutcome : uint8_t { Masked, Latent, Detected, Corrupted, Hung };

/// A job with one fault a lane, in which each lane classifies itself. The golden run comes in as stimulus
/// that all lanes share, so only the faulty design is simulated. Each lane gives one row.
struct Campaign {
  /// With `patience`, lanes give up after that many cycles, if the golden run had more. Its value has no
  /// bearing on the kernels.
  Campaign(const FaultRig& rig, const GoldenRun& golden, const Stimulus& golden_stimulus,
           std::span<const std::optional<BitFault>> faults, bool has_alarms,
           std::optional<uint64_t> patience);

  /// Nothing if the lane gave up.
  [[nodiscard]] static std::optional<FaultOutcome> outcome_of(uint64_t row);

  Graph graph;
  Stimulus stimulus;
};

}  // namespace verilane
