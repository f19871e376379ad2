#pragma once
#include <span>
#include <string>

#include "support/design_sources.h"

namespace verilane {

/// Reads a design's command line as Verilator spells it: files, `--top`, `-G`, `-D`, `-I`, `-y`, `-f`, `-F`,
/// `+define+` and `+incdir+`, and our own `--frontend` and `--frontend-arg`. A macro with no value is 1.
/// Any other option is the input error `unknown-option`.
[[nodiscard]] DesignSources parse_design_arguments(std::span<const std::string> arguments);

/// The lists that reading those arguments opens, by `-f` and `-F`.
[[nodiscard]] std::vector<std::filesystem::path> file_lists(std::span<const std::string> arguments);

}  // namespace verilane
