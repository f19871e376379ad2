// A program that steps a design asks for different things from call to call. One graph holds all that it may
// ask for, and each call runs a routine cut from that, so that all routines share one layout of the state.
#pragma once
#include "codegen/ir/graph/graph.h"

namespace verilane {

/// Where an input's value comes from, for the length of a call.
struct InputFeed {
  enum class Kind : uint8_t {
    Kept,      ///< Its register.
    Constant,  ///< Its register, which holds `value` in every lane.
    Shared,    ///< A column, the same for every lane. The register follows it, as it does the two below.
    PerLane,
    Random,
  };
  Kind kind = Kind::Kept;
  Bits value;

  [[nodiscard]] bool is_driven() const { return kind > Kind::Constant; }
  bool operator==(const InputFeed&) const = default;
};

struct Routine {
  std::vector<InputFeed> feeds;  ///< For each input.
  std::vector<size_t> results;   ///< The outputs that it gives, in order.
  std::optional<size_t> stop;    ///< The output that ends a lane.
  bool advances = true;          ///< If not, it leaves the state as it is.

  bool operator==(const Routine&) const = default;
};

[[nodiscard]] std::string input_register_name(const Signal& input);

/// Appends a register for each input, to keep its value between calls. Only routines read them.
[[nodiscard]] Graph add_input_registers(Graph graph);

/// Needs those registers. Inputs, registers and memories keep their numbers.
[[nodiscard]] Graph cut_routine(const Graph& graph, const Routine& routine);

}  // namespace verilane
