#pragma once
#include "codegen/ir/graph/clocking.h"
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Whether the named nets stay, with the values that they have once the inputs have settled.
enum class KeepNets { No, Yes };

/// Turns a whole cycle (settle, rise, sample, fall) into next-state logic, so that later passes see no
/// clocks, latches or asynchronous resets. The driven clocks leave the inputs. Only logic that reads a clock
/// is simplified, so an array's copies stay alike. Feedback that cannot be ordered is an input error.
/// Recurses as deep as the logic: call it on a large stack.
[[nodiscard]] Graph lower_clocks(const Graph& netlist, const Clocking& clocking,
                                 KeepNets keep_nets = KeepNets::No);

}  // namespace verilane
