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
};

/// Runs one lane, whose stimulus drives the design's own inputs.
[[nodiscard]] GoldenRun run_golden(const Model& model, const FaultRig& rig, Stimulus stimulus,
                                   const Setup& setup, Monitor& monitor);

/// Appends one value, as an element of a column.
void append_element(ByteBuffer& elements, const Bits& value);

}  // namespace verilane
