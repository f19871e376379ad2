#pragma once
#include <vector>

#include "support/files.h"

namespace verilane::frontend {

/// YoWASP's Yosys is WebAssembly, and sees only the folders that are mounted for it. It has a /tmp of its
/// own, takes / for its working directory, and follows no absolute link. For any other Yosys this changes
/// nothing.
class Sandbox {
 public:
  explicit Sandbox(const fs::path& yosys) : is_used_(yosys.filename().string().starts_with("yowasp")) {}

  [[nodiscard]] bool is_used() const { return is_used_; }
  [[nodiscard]] std::vector<std::string> environment() const;
  /// An absolute path as Yosys must be given it.
  [[nodiscard]] std::string inside(const fs::path& path) const;
  /// What Yosys wrote, with those paths as they are here.
  [[nodiscard]] std::string outside(std::string text) const;

 private:
  bool is_used_;
};

}  // namespace verilane::frontend
