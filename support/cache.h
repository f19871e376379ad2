#pragma once
#include <functional>
#include <memory>
#include <optional>

#include "support/files.h"

namespace verilane {

/// Folders of build products, each named by a digest of all that went into it. An entry appears whole
/// or not at all, is checked against its checksums when found, and is built once however many runs race.
/// Entries hold code, so none is used that another user could have changed.
///
/// Past a size, the least recently used entries are removed. One that this Cache or a copy of it has
/// returned stays for as long as they live.
class Cache {
 public:
  /// `$VERILANE_CACHE`, or `verilane` in the XDG cache folder.
  [[nodiscard]] static fs::path default_root();
  explicit Cache(const fs::path& root = default_root());

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] std::optional<fs::path> find(std::string_view kind, std::string_view key) const;
  /// The entry's folder. If it is absent or damaged, `build` first fills an empty folder, which is then
  /// renamed. Only files directly in that folder are kept; subfolders are scratch space.
  fs::path obtain(std::string_view kind, std::string_view key,
                  const std::function<void(const fs::path&)>& build) const;

  /// Throws `cache-unsafe` or `cache-unwritable` if nothing could be added. Makes the root if it is absent.
  void require_usable() const;

  /// Where to make a TempDir on the cache's own file system. Throws as `require_usable` does.
  [[nodiscard]] fs::path scratch_space() const;

 private:
  class Leases;

  fs::path root_;
  std::shared_ptr<Leases> leases_;
};

}  // namespace verilane
