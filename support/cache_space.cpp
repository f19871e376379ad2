#include "support/cache_space.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "support/digest.h"
#include "support/memory.h"
#include "support/text.h"

namespace verilane {
namespace {

constexpr uint64_t kDefaultCacheBytes = uint64_t{5} << 30;

struct StoredEntry {
  fs::file_time_type used;
  fs::path name;
  uint64_t bytes = 0;
};

/// Nothing, if it is not a folder or has just been removed.
std::vector<fs::path> items_in(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), {}};
}

uint64_t bytes_on_disk(const fs::path& entry) {
  std::vector<fs::path> items = items_in(entry);
  items.push_back(entry);
  uint64_t bytes = 0;
  for (const fs::path& item : items)
    if (struct stat info{}; lstat(item.c_str(), &info) == 0) bytes += info.st_blocks * S_BLKSIZE;
  return bytes;
}

std::vector<StoredEntry> stored_entries(const fs::path& root) {
  std::vector<StoredEntry> entries;
  std::error_code ignored;
  for (const fs::path& kind : items_in(root))
    for (const fs::path& entry : items_in(kind))
      if (fs::exists(entry / kCacheManifest, ignored))
        entries.push_back(
            {fs::last_write_time(entry, ignored), kind.filename() / entry.filename(), bytes_on_disk(entry)});
  return entries;
}

/// Returns the bytes that are left.
uint64_t trim_cache(const fs::path& root, uint64_t limit, const CacheLocks& locks, const fs::path& bin) {
  std::vector<StoredEntry> entries = stored_entries(root);
  uint64_t bytes = 0;
  for (const StoredEntry& entry : entries) bytes += entry.bytes;
  if (bytes <= limit) return bytes;

  std::ranges::sort(entries, {}, &StoredEntry::used);
  const uint64_t goal = limit - limit / 5;  // Leaves room for many builds before the next look.
  for (size_t i = 0; i < entries.size() && bytes > goal; ++i) {
    if (!locks.take_if_free(entries[i].name.native())) continue;
    std::error_code stuck;
    fs::rename(root / entries[i].name, bin / std::to_string(i), stuck);
    if (!stuck) bytes -= entries[i].bytes;
  }
  return bytes;
}

}  // namespace

CacheLocks::CacheLocks(const fs::path& root)
    : descriptor_(open((root / ".locks").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600)) {}

CacheLocks::~CacheLocks() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool CacheLocks::share(std::string_view name) const { return lock(name, F_OFD_SETLKW, F_RDLCK); }
bool CacheLocks::take(std::string_view name) const { return lock(name, F_OFD_SETLKW, F_WRLCK); }
bool CacheLocks::take_if_free(std::string_view name) const { return lock(name, F_OFD_SETLK, F_WRLCK); }

/// A lock is a byte of the file, far past its end.
bool CacheLocks::lock(std::string_view name, int command, short type) const {
  const off_t byte = std::stoll(digest_of(name).substr(17), nullptr, 16);
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return descriptor_ >= 0 && TEMP_FAILURE_RETRY(fcntl(descriptor_, command, &range)) == 0;
}

uint64_t cache_size_limit() { return size_setting("VERILANE_CACHE_SIZE", kDefaultCacheBytes); }

CacheUsage measure_cache(const fs::path& root) {
  CacheUsage usage;
  for (const StoredEntry& entry : stored_entries(root))
    usage = {usage.entries + 1, usage.bytes + entry.bytes};
  return usage;
}

// A running total spares most builds a look at every entry.
void make_room_for(const fs::path& root, const fs::path& entry, uint64_t limit, const fs::path& bin) {
  const CacheLocks locks(root);
  if (!locks.take("size")) return;
  const fs::path total = root / ".size";
  const std::optional<uint64_t> before =
      fs::is_regular_file(total) ? parse_decimal(read_file(total)) : std::nullopt;
  uint64_t bytes = before.value_or(0) + bytes_on_disk(entry);
  if (!before || bytes > limit) bytes = trim_cache(root, limit, locks, bin);
  write_file(total, std::to_string(bytes));
}

}  // namespace verilane
