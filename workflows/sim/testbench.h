#pragma once
#include <span>

#include "codegen/ir/vlane_file.h"
#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane {

/// A design that runs itself, read as a simulator reads it.
struct Testbench {
  program::Program program;  ///< Plain.
  std::vector<std::string> plusargs;
  FileContents files;  ///< Those that a `.vlane` file brought along.
  std::vector<Diagnostic> warnings;
  std::vector<SourceFile> files_read;

  /// From the words of a command line: sources and their options, or a `.vlane` file; and plusargs.
  [[nodiscard]] static Testbench open(std::span<const std::string> arguments);

  /// That of its first top module.
  [[nodiscard]] std::string name() const;
  /// Such as "12.5 ns", in the largest unit that leaves a whole part.
  [[nodiscard]] std::string time_text(uint64_t ticks) const;
  /// The whole ticks in a time such as `10ms`. Throws the input error `bad-option`.
  [[nodiscard]] uint64_t ticks_in(std::string_view time, const std::string& option) const;
  /// The length of a tick, such as "10ps".
  [[nodiscard]] std::string precision() const;
};

}  // namespace verilane
