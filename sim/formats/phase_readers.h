// The readers of stimulus files. docs/stimulus.md describes each format.
#pragma once
#include "sim/stimulus/phase.h"
#include "sim/stimulus/stimulus_options.h"
#include "support/files.h"

namespace verilane {

[[nodiscard]] Phase read_csv_phase(const fs::path& path, const StimulusTarget& target,
                                   const PhaseStart& start);

struct PortFile {
  size_t input = 0;
  fs::path path;
};

[[nodiscard]] Phase read_npy_phase(std::span<const PortFile> files, const StimulusTarget& target);
[[nodiscard]] Phase read_npz_phase(const fs::path& path, const StimulusTarget& target);

/// `scope` is the design's dotted path in the file, or empty to find it by its ports.
[[nodiscard]] Phase read_vcd_phase(const fs::path& path, std::string_view scope, const StimulusTarget& target,
                                   const PhaseStart& start, const StimulusOptions& options);

}  // namespace verilane
