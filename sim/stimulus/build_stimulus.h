#pragma once
#include "sim/stimulus/stimulus.h"
#include "sim/stimulus/stimulus_options.h"
#include "sim/stimulus/stimulus_target.h"

namespace verilane {

/// Reads the files that the options name and lays the run out as segments. These split where a phase or a
/// reset ends, where recording starts, and around long stretches in which a narrow input rests. An input
/// that a file keeps constant over a segment, in every lane, is Held there. Bad options or files throw an
/// input error.
[[nodiscard]] Stimulus build_stimulus(const StimulusOptions& options, const StimulusTarget& target);

/// The inputs to which the options give an x or a z.
[[nodiscard]] std::vector<std::string> unknown_inputs(const StimulusOptions& options, StimulusTarget target);

}  // namespace verilane
