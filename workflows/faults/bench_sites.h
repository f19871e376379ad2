// Faults in the design under a test bench.
#pragma once
#include "workflows/faults/sites.h"
#include "workflows/sim/testbench.h"

namespace verilane {

/// The registers and then the nets below the top modules, which are the bench. They are named from there.
[[nodiscard]] std::vector<FaultSite> all_sites(const Testbench& bench);

/// Lets a plusarg plant a fault at any of them.
void make_faultable(Testbench& bench, std::span<const FaultSite> sites, FaultModel model);
[[nodiscard]] std::string plusarg_of(const BitFault& fault);

void plant_fault(Testbench& bench, const std::string& name);

}  // namespace verilane
