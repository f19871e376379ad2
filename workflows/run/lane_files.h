// Files with an entry for each lane. Each is opened at once, so that a bad path fails before the run.
#pragma once
#include "workflows/run/judge.h"

namespace verilane {

/// CSV: the lane, how it ended, the images that it was given, and its last row of `signals`.
[[nodiscard]] std::unique_ptr<LaneListener> make_summary_writer(const fs::path& path,
                                                                const Stimulus& stimulus,
                                                                std::vector<Signal> signals);

/// JUnit XML: a test case for each lane, named after its image if lanes have their own.
[[nodiscard]] std::unique_ptr<LaneListener> make_junit_writer(const fs::path& path, const Stimulus& stimulus,
                                                              const std::string& design_name);

}  // namespace verilane
