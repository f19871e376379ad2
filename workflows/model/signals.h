// A netlist's signals as users name them in options.
#pragma once
#include <span>

#include "codegen/ir/graph/builder.h"
#include "codegen/ir/graph/clocking.h"
#include "sim/backend.h"
#include "support/diagnostic.h"

namespace verilane {

/// The error for a name that the netlist lacks, with the nearest that it has.
[[nodiscard]] Error unknown_signal(const Graph& netlist, std::string_view name, const std::string& option);

/// Reads each `NAME` or `NAME:N`. With none, finds the one input that clocks registers.
[[nodiscard]] std::vector<DrivenClock> parse_clocks(const Graph& netlist,
                                                    std::span<const std::string> options);

/// The inputs and internal nets that match any pattern, each once. Outputs and driven clocks are left out.
/// A pattern that matches no signal is the input error `unknown-signal`.
[[nodiscard]] std::vector<Signal> match_signals(const Graph& netlist, std::span<const DrivenClock> clocks,
                                                std::span<const std::string> patterns);

/// The ports and nets that match any pattern, each once, with the same error. `option` names it in messages.
[[nodiscard]] std::vector<Signal> find_signals(const Graph& netlist, std::span<const std::string> patterns,
                                               const std::string& option);

/// Reads `SIGNAL`, `!SIGNAL` and `SIGNAL==VALUE`, joined by `&&`. `option` names the text in messages.
[[nodiscard]] std::vector<StopTerm> parse_condition(const Graph& netlist, std::string_view text,
                                                    const std::string& option);

/// The node that carries a port or net of the builder's netlist.
NodeId signal_node(Builder& builder, const Signal& signal);

/// One bit: whether every term holds.
NodeId condition_node(Builder& builder, std::span<const StopTerm> terms);

}  // namespace verilane
