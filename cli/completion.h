#pragma once
#include "cli/option_parser.h"

namespace verilane::cli {

/// A bash script that completes commands, options and their fixed values, and otherwise file names.
[[nodiscard]] std::string bash_completion(std::span<const CommandSyntax> commands);

}  // namespace verilane::cli
