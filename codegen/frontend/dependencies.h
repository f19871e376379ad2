#pragma once
#include <set>

#include "codegen/frontend/outline.h"
#include "codegen/frontend/source_map.h"

namespace verilane::frontend {

struct Dependencies {
  std::vector<SourceFile> files_read;
  /// Those files, and every place where a new file would be found ahead of one of them.
  std::set<fs::path> watched;
};

/// Finds the memory images that go with the `files` that Yosys reported, and checks each.
[[nodiscard]] Dependencies find_dependencies(const DesignSources& sources, const std::vector<fs::path>& files,
                                             const Outline& outline, const SourceMap& source_map);

/// A digest of a file's contents or of a library folder's listing; empty if there is nothing at `path`.
[[nodiscard]] std::string fingerprint(const fs::path& path);

}  // namespace verilane::frontend
