#include "tests/backends/test_designs.h"

#include <set>

namespace verilane::testing {

std::vector<std::string> conformance_names(const fs::path& root) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(root / "tests/data/conformance"))
    if (entry.is_directory()) names.insert(entry.path().filename());
  return {names.begin(), names.end()};
}

std::map<std::string, DesignSources> test_designs(const fs::path& root) {
  const fs::path bench = root / "bench/designs";
  std::map<std::string, DesignSources> designs = {
      {"aes128", {.files = {bench / "aes128/aes_sbox.v", bench / "aes128/aes128_core.v"}}},
      {"sha256", {.files = {bench / "sha256/sha256_core.v"}}}};
  for (const std::string& name : conformance_names(root)) {
    const fs::path folder = root / "tests/data/conformance" / name;
    designs[name] = {.files = {folder / (fs::exists(folder / "design.v") ? "design.v" : "design.sv")},
                     .top = "top"};
  }
  for (const auto& entry : fs::directory_iterator(root / "tests/data/designs")) {
    const std::string name = entry.path().stem();
    designs[name] = {.files = {entry.path()}, .top = name, .library_dirs = {root / "rtl"}};
  }
  return designs;
}

}  // namespace verilane::testing
