#pragma once
#include "codegen/ir/graph/interpreter.h"
#include "codegen/ir/graph/text.h"
#include "codegen/kernels.h"
#include "codegen/pipeline.h"
#include "tests/random/campaign.h"
#include "tests/random/dice.h"
#include "tests/random/random_netlist.h"
#include "tests/testing.h"

namespace verilane::testing {

/// A netlist lowered with the clock `clk`.
[[nodiscard]] Graph lowered(const Graph& netlist, SamplePoint sample = SamplePoint::AfterEdge);

/// Random values, but for those that `shape` holds.
[[nodiscard]] std::vector<Bits> random_inputs(const Graph& graph, Dice& dice, const KernelShape& shape = {});

/// Fails the test unless `after` is sound, and gives the wanted outputs of `before` for random inputs.
void check_same_meaning(const Graph& before, const Graph& after, const KernelShape& shape = {});

[[nodiscard]] size_t count_of(const Graph& graph, Op op);

}  // namespace verilane::testing
