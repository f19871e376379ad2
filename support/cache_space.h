// What the runs that share a cache must agree on: its locks and its size.
#pragma once
#include <cstdint>

#include "support/files.h"

namespace verilane {

/// Each entry has this file, and nothing else is ever removed to make room.
inline constexpr const char* kCacheManifest = ".checksums";

/// Named locks, all in one file. They last until the object dies or its process does, so a kill never blocks
/// later runs. Two objects exclude each other even within a process.
class CacheLocks {
 public:
  explicit CacheLocks(const fs::path& root);
  CacheLocks(const CacheLocks&) = delete;
  CacheLocks& operator=(const CacheLocks&) = delete;
  ~CacheLocks();

  /// Each returns whether it has the lock, and otherwise sets `errno`.
  [[nodiscard]] bool share(std::string_view name) const;
  [[nodiscard]] bool take(std::string_view name) const;
  [[nodiscard]] bool take_if_free(std::string_view name) const;

 private:
  [[nodiscard]] bool lock(std::string_view name, int command, short type) const;

  int descriptor_;
};

struct CacheUsage {
  uint64_t entries = 0;
  uint64_t bytes = 0;
};

/// `$VERILANE_CACHE_SIZE`, or the default.
[[nodiscard]] uint64_t cache_size_limit();
[[nodiscard]] CacheUsage measure_cache(const fs::path& root);

/// Counts a new entry. If the cache is then past `limit`, its least recently used entries are moved into
/// `bin`, but for those whose lock, named `KIND/KEY`, is shared.
void make_room_for(const fs::path& root, const fs::path& entry, uint64_t limit, const fs::path& bin);

}  // namespace verilane
