// A closer look at one lane, which is run again for it.
#pragma once
#include "sim/formats/wave_file.h"
#include "sim/stimulus/stimulus_options.h"
#include "workflows/model/simulator.h"

namespace verilane {

/// Writes every named signal and, on our own back ends, the memories.
void write_waveform(const Design& design, const Setup& setup, const Stimulus& lane, CycleRange window,
                    std::unique_ptr<WaveFile> waves, Monitor& monitor);

/// Writes the inputs as a CSV file that reads back as stimulus.
void save_stimulus(const Stimulus& lane, const std::vector<Signal>& inputs, const fs::path& path);

}  // namespace verilane
