#pragma once
#include "api/design.h"

namespace verilane::testing {

/// The names of the folders in tests/data/conformance, below the repository `root`.
[[nodiscard]] std::vector<std::string> conformance_names(const fs::path& root);
/// Those, and the names of the files in tests/data/designs.
[[nodiscard]] std::vector<std::string> test_design_names(const fs::path& root);
[[nodiscard]] Design elaborate_test_design(const fs::path& root, const std::string& name);

}  // namespace verilane::testing
