#pragma once
#include <map>

#include "workflows/model/design.h"

namespace verilane::testing {

/// The names of the folders in tests/data/conformance, below the repository `root`.
[[nodiscard]] std::vector<std::string> conformance_names(const fs::path& root);
/// Those designs, the files in tests/data/designs, and the benchmark's cores that have standard vectors.
[[nodiscard]] std::map<std::string, DesignSources> test_designs(const fs::path& root);

}  // namespace verilane::testing
