#pragma once
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_options.h"
#include "sim/stimulus/stimulus_target.h"

namespace verilane {

struct Reset {
  bool level = true;
  uint64_t cycles = 4;
};

/// What `--hold`, `--reset`, `--range` or `--weight` says of one input. At most one part is set.
struct InputRule {
  std::optional<Bits> hold;
  std::optional<Reset> reset;
  std::optional<RandomShape> shape;

  /// A pinned input is neither randomised nor enumerated.
  [[nodiscard]] bool pinned() const { return hold || reset; }
};

/// One for each input.
[[nodiscard]] std::vector<InputRule> read_input_rules(const StimulusOptions& options,
                                                      const StimulusTarget& target);

}  // namespace verilane
