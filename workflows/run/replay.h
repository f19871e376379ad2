// A closer look at one lane. Each function takes a rerun of that lane alone.
#pragma once
#include "workflows/model/rerun.h"

namespace verilane {

/// Writes every named signal as VCD.
void write_waveform(const Rerun& lane, CycleRange window, const fs::path& path);

/// Writes the inputs as a CSV file that reads back as stimulus.
void save_stimulus(const Stimulus& lane, const std::vector<Signal>& inputs, const fs::path& path);

/// Gives the monitor what `$display` and `$write` print.
void print_messages(Rerun lane);

}  // namespace verilane
