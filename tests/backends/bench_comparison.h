#pragma once
#include "workflows/sim/plan.h"

namespace verilane::testing {

/// Runs a bench on the interpreter and compiled: one lane with its text, and then that many seeds. With no
/// instruction set, the kernel's plan is interpreted. Returns the first difference, if there is one.
[[nodiscard]] std::string first_difference(const Testbench& bench, std::optional<Isa> isa, uint64_t seeds,
                                           SimOptions options = SimOptions());

/// Empty if one lane of a bench prints the same, and ends alike, when it counts coverage.
[[nodiscard]] std::string change_by_coverage(const Testbench& counted, const Testbench& plain,
                                             const SimOptions& options);

}  // namespace verilane::testing
