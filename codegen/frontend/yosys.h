#pragma once
#include "codegen/frontend/outline.h"
#include "codegen/frontend/sandbox.h"
#include "support/design_sources.h"
#include "support/files.h"

namespace verilane::frontend {

struct YosysRun {
  int status = 0;
  std::string log;
  std::string rtlil;            ///< Empty unless it succeeded.
  Outline outline;              ///< From slang, whether or not it accepts the design.
  std::vector<fs::path> files;  ///< The sources, includes and library files that it read.
};

/// Runs Yosys on a design. No text of the user's reaches a Yosys command: paths go through links with plain
/// names, and macros and parameters through files. Those last as long as this object.
class Yosys {
 public:
  Yosys(fs::path program, const DesignSources& sources);

  [[nodiscard]] YosysRun run_slang() const;
  /// Gives no netlist.
  [[nodiscard]] YosysRun outline_only() const;
  [[nodiscard]] YosysRun run_older_reader(const std::string& top) const;

 private:
  // These return the name by which Yosys finds what they make.
  [[nodiscard]] std::string write(const std::string& name, std::string_view text) const;
  [[nodiscard]] std::string link(const fs::path& target, const std::string& name) const;

  [[nodiscard]] std::string slang_command(bool with_user_arguments) const;
  [[nodiscard]] YosysRun run(const std::string& script) const;

  fs::path program_;
  Sandbox sandbox_{program_};
  const DesignSources& sources_;
  TempDir scratch_;
  std::vector<std::string> files_;
  std::vector<std::string> include_dirs_;
  std::vector<std::string> library_dirs_;
};

}  // namespace verilane::frontend
