#pragma once
#include <vector>

#include "support/files.h"

namespace verilane {

/// A line of `--tests`, or a file of `--map`. Without either there is one, which has no name.
struct SimTest {
  std::string name;
  std::vector<std::string> plusargs;
};

/// Throws the input error `bad-test-list`.
[[nodiscard]] std::vector<SimTest> read_tests(const fs::path& path);

}  // namespace verilane
