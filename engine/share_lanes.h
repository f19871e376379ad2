#pragma once
#include "engine/job.h"

namespace verilane {

/// Shares a job's lanes among threads, for back ends that run one lane at a time. `run` gets a range of them
/// as a job of its own. Rows reach the sink in order.
RunStats share_lanes(const Job& job, unsigned threads, const std::function<RunStats(const Job&)>& run);

}  // namespace verilane
