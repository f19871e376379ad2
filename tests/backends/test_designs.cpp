#include "tests/backends/test_designs.h"

#include <set>

namespace verilane::testing {

std::vector<std::string> conformance_names(const fs::path& root) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(root / "tests/data/conformance"))
    if (entry.is_directory()) names.insert(entry.path().filename());
  return {names.begin(), names.end()};
}

std::vector<std::string> test_design_names(const fs::path& root) {
  std::vector<std::string> names = conformance_names(root);
  for (const auto& entry : fs::directory_iterator(root / "tests/data/designs"))
    names.push_back(entry.path().stem());
  return names;
}

Design elaborate_test_design(const fs::path& root, const std::string& name) {
  const fs::path folder = root / "tests/data/conformance" / name;
  for (const fs::path& file : {folder / "design.v", folder / "design.sv"})
    if (fs::exists(file)) return Design::elaborate({.files = {file}, .top = "top"});
  return Design::elaborate(
      {.files = {root / "tests/data/designs" / (name + ".v")}, .top = name, .library_dirs = {root / "rtl"}});
}

}  // namespace verilane::testing
