// A bench's lanes on Icarus or Verilator, a process each.
#pragma once
#include "verilator_model/benches.h"
#include "workflows/sim/lane_host.h"

namespace verilane {

/// Throws an input error if the job is one that only our own back ends can run.
[[nodiscard]] ReferenceProgram compile_on_reference(const SimPlan& plan, BackendKind kind);

[[nodiscard]] LaneResult run_on_reference(const SimPlan& plan, const ReferenceProgram& program, uint64_t lane,
                                          Console* console);

/// What makes that lane draw other random numbers there than on our back ends, such as "$urandom at tb.sv:7".
/// Empty if nothing does.
[[nodiscard]] std::string other_randomness(const SimPlan& plan, BackendKind kind, uint64_t lane);

}  // namespace verilane
