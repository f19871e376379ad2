// All that decides a job's results, by name, with digests in place of designs and files. It leaves out what
// only decides how fast they come, or where they go.
#pragma once
#include "workflows/equiv/equiv.h"
#include "workflows/faults/faults.h"
#include "workflows/run/run.h"
#include "workflows/sim/plan.h"

namespace verilane {

[[nodiscard]] std::vector<Setting> job_facts(const Design& design, const Setup& setup,
                                             const RunOptions& options);
[[nodiscard]] std::vector<Setting> job_facts(const Design& first, const Design& second, const Setup& setup,
                                             const EquivOptions& options);
[[nodiscard]] std::vector<Setting> job_facts(const Design& design, const Setup& setup,
                                             const FaultOptions& options);
[[nodiscard]] std::vector<Setting> job_facts(const Testbench& bench, const SimOptions& options);
[[nodiscard]] std::vector<Setting> job_facts(const Testbench& bench, const SimOptions& job,
                                             const FaultOptions& options);

}  // namespace verilane
