// From the text of `--stimulus` and `--load` to the contents of the files that they name.
#pragma once
#include "sim/phase.h"

namespace verilane {

[[nodiscard]] Phase read_phase(std::string_view option, const StimulusTarget& target,
                               const PhaseStart& start);

struct LoadedFiles {
  MemoryLoad load;
  bool per_lane = false;  ///< A pattern gave each lane one file, even if there is only one.
};

[[nodiscard]] LoadedFiles read_load(std::string_view option, const StimulusTarget& target);

}  // namespace verilane
