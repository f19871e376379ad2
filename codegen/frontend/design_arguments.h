#pragma once
#include <span>
#include <string>

#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane {

/// What a bench may call outside Verilog.
struct ForeignSources {
  std::vector<std::filesystem::path> files;  ///< C, C++, objects and libraries.
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_flags;
  bool allows_system = false;
  bool may_share_state = false;  ///< Among lanes.
};

struct DesignArguments {
  DesignSources sources;
  ForeignSources foreign;
  std::vector<std::filesystem::path> lists;    ///< Those that were read.
  std::vector<Diagnostic> remarks;             ///< On the words themselves.
  std::vector<std::string> bare_macros;        ///< Those that were given no value, and so are 1.
  std::vector<std::filesystem::path> folders;  ///< Of `-I` and `-y`, in the order given.
  bool is_for_icarus = false;                  ///< One of the lists is of its kind.
};

/// Reads a design's command line, as Verilator or Icarus spells it: see docs/verilog.md. An option of neither
/// is the input error `unknown-option`.
[[nodiscard]] DesignArguments read_design_arguments(std::span<const std::string> arguments);

[[nodiscard]] inline DesignSources parse_design_arguments(std::span<const std::string> arguments) {
  return read_design_arguments(arguments).sources;
}

}  // namespace verilane
