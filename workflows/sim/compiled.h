// A bench on a back end that compiles it.
#pragma once
#include "codegen/passes/sequence/sequence.h"
#include "engine/machine.h"
#include "workflows/sim/lane_host.h"

namespace verilane {

/// What a run needs of its lanes.
struct LaneTakers {
  Console* console = nullptr;                   ///< Only for a lane that runs alone.
  std::function<void(const LaneResult&)> take;  ///< In order. It and `look_in` stop the run by throwing.
  std::function<void()> look_in = [] {};
  /// In place of `take`, for a lane that has no verdict.
  std::function<void(uint64_t lane, const Error&)> take_error = [](uint64_t lane, const Error& error) {
    throw in_lane(lane, error);
  };
  /// Is given the counters of all the lanes of a kernel's run, if that comes to its end.
  std::function<void(const Sums&)> take_sums = [](const Sums&) {};
};

/// `lanes` is the size of a group. Throws an input error if it is too large to compile.
[[nodiscard]] lockstep::Plan plan_kernel(const SimPlan& plan, Isa isa, uint32_t lanes);
void load_kernel(const SimPlan& plan, const lockstep::Plan& kernel, Processor& processor);

void run_compiled(const SimPlan& plan, const lockstep::Plan& kernel, const Processor& processor,
                  LaneRange range, const LaneTakers& takers);

}  // namespace verilane
