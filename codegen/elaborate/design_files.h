#pragma once
#include <cstdio>
#include <optional>
#include <set>

#include "codegen/ir/vlane_file.h"
#include "support/design_sources.h"
#include "support/files.h"

namespace verilane {

/// The files that a design opens while it is elaborated. `where` is the "file:line" of the call.
class DesignFiles {
 public:
  /// These are found ahead of any on the disk.
  explicit DesignFiles(FileContents stored = {}) : stored_(std::move(stored)) {}

  /// Looks in the working directory, and then beside the source. Null if there is no such file.
  const std::string* read(const std::string& name, const std::string& where);
  /// As fopen. What the design writes it can read again, but nothing else sees it.
  [[nodiscard]] std::FILE* open(const std::string& name, const std::string& mode, const std::string& where);

  /// What a `.vlane` file must hold, to give the design the same files again.
  [[nodiscard]] FileContents contents() const;
  [[nodiscard]] const std::vector<SourceFile>& files_read() const { return files_read_; }
  /// Every place on the disk that was looked at.
  [[nodiscard]] const std::set<fs::path>& watched() const { return watched_; }

 private:
  FileContents stored_;
  FileContents found_;
  std::vector<SourceFile> files_read_;
  std::set<fs::path> watched_;
  std::optional<TempDir> scratch_;
  std::map<std::string, fs::path> written_;
};

}  // namespace verilane
