// The solver behind randomize(), for whatever a compiled sampler cannot draw. Every back end asks this one.
#pragma once
#include <span>
#include <vector>

#include "codegen/ir/program/program.h"
#include "codegen/ir/solver/problem.h"

namespace verilane::solver {

/// `before` is the last answer in this call of randomize(), or empty. The result follows from the arguments
/// alone. Throws the input error `undecided-constraint`.
[[nodiscard]] std::vector<uint64_t> solve(const program::Program& program, std::span<const Node> problem,
                                          std::span<const uint64_t> before, uint64_t seed);

}  // namespace verilane::solver
