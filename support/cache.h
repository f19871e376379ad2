#pragma once
#include <functional>
#include <optional>

#include "support/files.h"

namespace verilane {

/// Folders of build products, each named by a digest of all that went into it. An entry appears whole
/// or not at all, is checked against its checksums when found, and is built once however many runs race.
class Cache {
 public:
  /// `$VERILANE_CACHE`, or `verilane` in the XDG cache folder.
  [[nodiscard]] static fs::path default_root();
  explicit Cache(const fs::path& root = default_root()) : root_(fs::absolute(root)) {}

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] std::optional<fs::path> find(std::string_view kind, std::string_view key) const;
  /// The entry's folder. If it is absent or damaged, `build` first fills an empty folder, which is then
  /// renamed. Only files directly in that folder are kept; subfolders are scratch space.
  fs::path obtain(std::string_view kind, std::string_view key,
                  const std::function<void(const fs::path&)>& build) const;

 private:
  fs::path root_;
};

}  // namespace verilane
