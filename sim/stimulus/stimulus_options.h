#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace verilane {

using Warn = std::function<void(const Diagnostic&)>;

/// Which values a clock's edge in a VCD file takes of the inputs that change at the same time.
enum class VcdInputs : uint8_t { Auto, Old, New };

/// The stimulus options as the user typed them. docs/stimulus.md gives their meaning.
struct StimulusOptions {
  std::vector<std::string> phases;   ///< `FILE.csv`, `FILE.npz`, `FILE.vcd` or `PORT=FILE.npy[,PORT=...]`
  std::vector<std::string> holds;    ///< `PORT=VALUE`
  std::vector<std::string> ranges;   ///< `PORT=LO:HI`
  std::vector<std::string> weights;  ///< `PORT=P`
  std::vector<std::string> resets;   ///< `PORT[=LEVEL[:CYCLES]]`
  std::vector<std::string> loads;    ///< `MEMORY[@ADDRESS]=FILE`, or with a pattern
  std::optional<uint64_t> cycles;
  std::optional<uint64_t> lanes;
  std::optional<uint64_t> lane;
  std::optional<uint64_t> record_from;
  uint64_t seed = 0;
  bool random = false;
  bool exhaustive = false;
  bool init_random = false;
  bool record = true;  ///< Whether any rows are recorded.
  VcdInputs vcd_inputs = VcdInputs::Auto;
  Warn warn = [](const Diagnostic&) {};  ///< Hears of what is doubtful in the files.
};

}  // namespace verilane
