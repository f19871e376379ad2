#include "support/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <set>

#include "support/cache_space.h"
#include "support/diagnostic.h"
#include "support/digest.h"

namespace verilane {
namespace {

constexpr mode_t kFolderMode = 0755;
constexpr const char* kBuildFolder = "building";

std::set<fs::path> sorted_items(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

std::string checksums(const fs::path& folder) {
  std::string text;
  for (const fs::path& file : sorted_items(folder))
    if (file.filename() != kCacheManifest)
      text += fmt::format("{} {}\n", digest_of(read_file(file)), file.filename().string());
  return text;
}

/// Whether nobody can change it but this user and root.
bool is_guarded(const fs::path& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 && (info.st_uid == geteuid() || info.st_uid == 0) &&
         (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_sound(const fs::path& entry) {
  try {
    if (fs::is_symlink(entry) || !is_guarded(entry)) return false;
    for (const fs::path& file : sorted_items(entry))
      if (!fs::is_regular_file(fs::symlink_status(file)) || !is_guarded(file)) return false;
    return read_file(entry / kCacheManifest) == checksums(entry);
  } catch (const std::runtime_error&) {
    return false;  // Unreadable, or being replaced right now: the same as damaged.
  }
}

Error unwritable_cache(const fs::path& folder) {
  return environment_error(
      "cache-unwritable",
      fmt::format("cannot write to the cache '{}': {}", folder.string(), std::strerror(errno)),
      "set VERILANE_CACHE to a writable folder");
}

/// Makes the folder if it is absent, with a mode that a lax umask does not widen.
void require_own_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  if (mkdir(folder.c_str(), kFolderMode) != 0 && errno != EEXIST) throw unwritable_cache(folder);
  if (access((folder / ".").c_str(), F_OK) != 0) throw unwritable_cache(folder);
  if (!is_guarded(folder))
    throw environment_error(
        "cache-unsafe",
        fmt::format("another user can write to the cache '{}', so code from it is not run", folder.string()),
        "set VERILANE_CACHE to a folder of your own, or empty this one and run 'chmod go-w' on it");
  if (access(folder.c_str(), W_OK) != 0) throw unwritable_cache(folder);
}

/// Turns what a build left into an entry.
void seal(const fs::path& folder) {
  require_room(folder);  // Or a file may have been cut short.
  for (const fs::path& item : sorted_items(folder))
    if (!fs::is_regular_file(fs::symlink_status(item))) fs::remove_all(item);
  write_file(folder / kCacheManifest, checksums(folder));
  for (const fs::path& file : sorted_items(folder))
    fs::permissions(file, fs::perms::group_write | fs::perms::others_write, fs::perm_options::remove);
}

}  // namespace

/// Keeps other runs from removing the entries in use. A cache that we cannot write to gives no leases.
class Cache::Leases {
 public:
  void hold(const fs::path& root, const fs::path& name) {
    const std::scoped_lock guard(mutex_);
    if (!locks_) locks_.emplace(root);
    if (!locks_->share(name.native())) locks_.reset();
  }

 private:
  std::mutex mutex_;
  std::optional<CacheLocks> locks_;
};

fs::path Cache::default_root() {
  for (const auto& [name, below] : {std::pair{"VERILANE_CACHE", ""}, std::pair{"XDG_CACHE_HOME", "verilane"},
                                    std::pair{"HOME", ".cache/verilane"}})
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0')
      return fs::path(value) / below;
  return temp_folder() / fmt::format("verilane-{}", getuid());
}

Cache::Cache(const fs::path& root)
    : root_((fs::absolute(root) / "").parent_path()), leases_(std::make_shared<Leases>()) {}

std::optional<fs::path> Cache::find(std::string_view kind, std::string_view key) const {
  if (!is_guarded(root_) || !is_guarded(root_ / kind)) return std::nullopt;
  const fs::path name = fs::path(kind) / key;
  leases_->hold(root_, name);
  fs::path entry = root_ / name;
  if (!is_sound(entry)) return std::nullopt;
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);  // Its date is that of its last use.
  return entry;
}

fs::path Cache::obtain(std::string_view kind, std::string_view key,
                       const std::function<void(const fs::path&)>& build) const {
  if (auto found = find(kind, key)) return *found;
  const uint64_t limit = cache_size_limit();
  const fs::path space = scratch_space();
  require_own_folder(root_ / kind);
  const CacheLocks builder(root_);
  if (!builder.take(fmt::format("build {}/{}", kind, key))) throw unwritable_cache(root_);
  if (auto found = find(kind, key)) return *found;

  const TempDir scratch(space);
  const fs::path fresh = scratch / "entry";
  if (mkdir(fresh.c_str(), kFolderMode) != 0) throw unwritable_cache(root_);
  build(fresh);
  seal(fresh);
  fs::path entry = root_ / kind / key;
  if (fs::exists(fs::symlink_status(entry))) fs::rename(entry, scratch / "damaged");
  fs::rename(fresh, entry);
  make_room_for(root_, entry, limit, scratch.path());
  return entry;
}

void Cache::require_usable() const { require_own_folder(root_); }

fs::path Cache::scratch_space() const {
  require_usable();
  require_own_folder(root_ / kBuildFolder);
  return root_ / kBuildFolder;
}

}  // namespace verilane
