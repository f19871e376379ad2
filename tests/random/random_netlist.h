// Seeded random designs, for testing passes and kernels against the interpreter.
#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane::testing {

enum class Flavour {
  Words,    ///< Every operation at awkward widths, and memories with several ports and masks.
  Clocks,   ///< The same with falling edges, gated and divided clocks, asynchronous resets and latches.
  Arrays,   ///< Repeated lanes with odd wiring, stray lanes, private memories and readouts.
  Streams,  ///< Counters behind a window, half of them a near miss of some time pass's condition.
};

/// A netlist of `parts` unrelated designs that share the inputs. The clock is the input `clk`. Streams take
/// new contents while `load` is 1, and are meant to run with `load` at 0 and `valid` at 1.
[[nodiscard]] Graph random_netlist(Flavour flavour, uint64_t seed, size_t parts = 1);

}  // namespace verilane::testing
