#include "support/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "support/diagnostic.h"
#include "support/digest.h"

namespace verilane {
namespace {

constexpr const char* kManifest = ".checksums";

std::string checksums(const fs::path& folder) {
  std::string text;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {}))
    if (file.filename() != kManifest)
      text += fmt::format("{} {}\n", digest_of(read_file(file)), file.filename().string());
  return text;
}

/// The kernel drops the lock when its holder dies, so a kill never blocks later runs.
class FileLock {
 public:
  explicit FileLock(const fs::path& path) {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    descriptor_ = open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor_ < 0 || TEMP_FAILURE_RETRY(flock(descriptor_, LOCK_EX)) != 0)
      throw environment_error("cache-unwritable",
                              fmt::format("cannot write to the cache '{}': {}", path.parent_path().string(),
                                          std::strerror(errno)),
                              "set VERILANE_CACHE to a writable folder");
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { close(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

fs::path Cache::default_root() {
  for (const auto& [name, below] : {std::pair{"VERILANE_CACHE", ""}, std::pair{"XDG_CACHE_HOME", "verilane"},
                                    std::pair{"HOME", ".cache/verilane"}})
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0')
      return fs::path(value) / below;
  return fs::temp_directory_path() / fmt::format("verilane-{}", getuid());
}

std::optional<fs::path> Cache::find(std::string_view kind, std::string_view key) const {
  fs::path entry = root_ / kind / key;
  try {
    if (fs::exists(entry / kManifest) && read_file(entry / kManifest) == checksums(entry)) return entry;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Unreadable, or being replaced right now: the same as damaged.
  }
  return std::nullopt;
}

fs::path Cache::obtain(std::string_view kind, std::string_view key,
                       const std::function<void(const fs::path&)>& build) const {
  if (auto found = find(kind, key)) return *found;
  fs::path entry = root_ / kind / key;
  const FileLock lock(entry.string() + ".lock");
  if (auto found = find(kind, key)) return *found;

  // A killed run's orphans may still write to their own folder, so each attempt gets a new one.
  const fs::path attempts = entry.string() + ".building";
  std::error_code ignored;
  fs::remove_all(attempts, ignored);
  fs::create_directory(attempts);
  const TempDir folder(attempts);
  build(folder.path());
  for (const fs::path& item : std::set<fs::path>(fs::directory_iterator(folder.path()), {}))
    if (!fs::is_regular_file(fs::symlink_status(item))) fs::remove_all(item);
  write_file(folder / kManifest, checksums(folder.path()));
  fs::permissions(
      folder.path(),
      fs::perms::group_read | fs::perms::group_exec | fs::perms::others_read | fs::perms::others_exec,
      fs::perm_options::add);
  fs::remove_all(entry);
  fs::rename(folder.path(), entry);
  fs::remove_all(attempts, ignored);
  return entry;
}

}  // namespace verilane
