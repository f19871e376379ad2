#pragma once
#include <set>

#include "codegen/ir/program/program.h"
#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane {

struct SourceProgram {
  program::Program program;  ///< As the front end writes it: verified, and not yet plain.
  std::vector<Diagnostic> warnings;
  std::vector<SourceFile> files_read;  ///< Sources, includes and library modules.
  /// The program holds for as long as these stay as they are: those files, and every place where a new file
  /// would be found ahead of one of them.
  std::set<std::filesystem::path> watched;
  std::string text;  ///< The program's text form.
};

/// Runs the front end, which is a program of its own. A fault in the sources is an input error that is named
/// and placed for the first one, and shows the others in its detail.
[[nodiscard]] SourceProgram read_program(const DesignSources& sources, program::Reading reading);

/// The program from these has a mark for each line and branch that coverage counts.
[[nodiscard]] DesignSources with_lines_marked(DesignSources sources);

}  // namespace verilane
