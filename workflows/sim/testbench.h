#pragma once
#include <memory>
#include <span>

#include "codegen/frontend/design_arguments.h"
#include "codegen/ir/vlane_file.h"
#include "codegen/passes/plain/counters.h"
#include "codegen/passes/plain/four_state.h"
#include "support/design_sources.h"
#include "support/diagnostic.h"

namespace verilane {

/// Such as "12.5 ns", in the largest unit that leaves a whole part. A tick is ten to the `precision` seconds.
[[nodiscard]] std::string time_text(uint64_t ticks, int precision);
/// The length of a tick, such as "10ps".
[[nodiscard]] std::string tick_text(int precision);

/// A design that runs itself, read as a simulator reads it.
struct Testbench {
  program::Program program;  ///< Plain.
  std::vector<std::string> plusargs;
  FileContents files;  ///< Those that a `.vlane` file brought along.
  std::vector<Diagnostic> warnings;
  std::vector<SourceFile> files_read;
  std::optional<DesignSources> sources;  ///< Unless it was compiled.
  bool is_altered = false;               ///< It no longer does what its sources say.
  /// In four states: the program before it was made plain, since a replay needs more of it.
  std::shared_ptr<const program::Program> four_state;
  ForeignSources foreign;
  CoverKinds kinds;  ///< What its lanes count.
  program::Counters counters;

  /// From the words of a command line: sources and their options, or a `.vlane` file; and plusargs.
  [[nodiscard]] static Testbench open(std::span<const std::string> arguments, bool has_four_states = false,
                                      CoverKinds kinds = {});

  /// Makes a copy of `four_state` plain, with counters that are numbered as this bench's are.
  [[nodiscard]] std::pair<program::FourStates, program::Counters> make_plain(
      program::Program& copy, program::FourStateOptions options) const;

  /// The registers and memories that nothing initialises then start at values of each lane's own.
  void start_at_random();

  /// If not, it needs a stimulus.
  [[nodiscard]] bool runs_itself() const;
  /// That of its first top module.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string time_text(uint64_t ticks) const {
    return verilane::time_text(ticks, program.precision);
  }
  /// The whole ticks in a time such as `10ms`. Throws the input error `bad-option`.
  [[nodiscard]] uint64_t ticks_in(std::string_view time, const std::string& option) const;
};

}  // namespace verilane
