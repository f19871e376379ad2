// Neither reference copes with every file name, so both reach the user's files through links.
#pragma once
#include "support/design_sources.h"
#include "support/files.h"

namespace verilane {

/// Links with plain names to a design's files and folders, for a tool that runs in `scratch`.
class SourceLinks {
 public:
  SourceLinks(const DesignSources& sources, fs::path scratch);

  /// The `-D`, `-I` and `-y` options and the files, which the two references spell alike.
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }
  /// A tool's output with the user's own names put back.
  [[nodiscard]] std::string with_real_names(std::string output) const;

 private:
  std::string link(const fs::path& target, std::string_view suffix);

  fs::path scratch_;
  std::vector<fs::path> targets_;
  std::vector<std::string> names_;
  std::vector<std::string> arguments_;
};

/// Makes and returns a folder below `scratch` from which each `$readmem` name leads to the file that the
/// front end read.
[[nodiscard]] fs::path link_memory_files(const std::vector<SourceFile>& files, const fs::path& scratch);

}  // namespace verilane
