// Writes the designs of the back-end tests as .vlane files, for a machine without the front end.
#include <fmt/core.h>

#include "tests/backends/test_designs.h"

int main(int argc, char** argv) {
  using namespace verilane;
  if (argc != 3) {
    fmt::print(stderr, "usage: save_test_designs REPOSITORY FOLDER\n");
    return 2;
  }
  try {
    const fs::path root = argv[1];
    const fs::path folder = argv[2];
    fs::create_directories(folder);
    for (const auto& [name, sources] : testing::test_designs(root))
      Design::elaborate(sources).save(folder / (name + ".vlane"));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 3;
  }
}
