#pragma once
#include "workflows/model/simulator.h"

namespace verilane {

struct EquivOptions {
  std::vector<std::string> ignored;  ///< Patterns for outputs.
  uint32_t latency = 0;              ///< How many cycles later the second design gives its outputs.
};

struct NamedValue {
  std::string name;
  std::string value;  ///< As in a CSV file.
};

struct Counterexample {
  uint64_t lane = 0;
  uint64_t cycle = 0;              ///< The second design's; the first's is `latency` earlier.
  std::vector<NamedValue> inputs;  ///< In the first design's cycle.
  std::vector<NamedValue> first;   ///< The compared outputs.
  std::vector<NamedValue> second;
};

struct EquivResult {
  Effort effort;
  uint64_t vectors = 0;     ///< Lane-cycles in which outputs were compared; set only if they never differed.
  bool conclusive = false;  ///< Neither design has state, and the full run has every input.
  bool is_whole = true;     ///< As opposed to one of several shards.
  std::optional<Counterexample> counterexample;  ///< From the lowest lane that has one.

  [[nodiscard]] bool proven() const { return conclusive && is_whole && !counterexample; }
};

/// Runs two designs on one stimulus, and compares their outputs from `--record-from` on.
[[nodiscard]] EquivResult compare_designs(const Design& first, const Design& second, const Setup& setup,
                                          const EquivOptions& options, Monitor& monitor);

}  // namespace verilane
