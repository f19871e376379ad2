// From the text of `--stimulus` and `--load` to the contents of the files that they name.
#pragma once
#include <filesystem>

#include "sim/stimulus/phase.h"
#include "sim/stimulus/stimulus_options.h"

namespace verilane {

[[nodiscard]] Phase read_phase(std::string_view option, const StimulusTarget& target, const PhaseStart& start,
                               const StimulusOptions& options);

/// Throws `unknown-memory` at `where`.
[[nodiscard]] const Memory& require_memory(const StimulusTarget& target, std::string_view name,
                                           std::string_view where);

struct LoadedFiles {
  std::vector<MemoryLoad> loads;  ///< The memory, and then any rails that it has.
  bool per_lane = false;          ///< A pattern gave each lane one file, even if there is only one.
};

/// Other loads among the options may take parts of the same ELF file.
[[nodiscard]] LoadedFiles read_load(std::string_view option, const StimulusTarget& target,
                                    const StimulusOptions& options = {});

/// In order. Throws `unreadable-file` at `where` if there is none.
[[nodiscard]] std::vector<std::string> files_matching(const std::string& pattern, const std::string& where);

/// Every file that the options would read.
[[nodiscard]] std::vector<std::filesystem::path> stimulus_files(const StimulusOptions& options);

struct NamedFile {
  std::string path;
  std::string part;  ///< The input that an array is for, or the scope of a waveform; otherwise empty.
};

// The files that `read_phase` and `read_load` would read.
[[nodiscard]] std::vector<NamedFile> phase_files(std::string_view option);
[[nodiscard]] std::vector<NamedFile> load_files(std::string_view option);

}  // namespace verilane
